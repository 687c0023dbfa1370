/** The checks and the tests that fail or flake most. */
import { setImmediate } from 'node:timers/promises';
import { candidateKey } from '../../shared/claims/candidate.ts';
import { FLAKY } from '../../shared/evidence/test-rows.ts';
import { repositoryOf, unqualified } from '../../shared/qualified-name.ts';
import type { Report, Trouble } from '../../shared/schemas/report.ts';
import type { Db } from '../store/database.ts';
import type { Report as StoredResult } from '../store/evidence.ts';
import { readLastItem } from '../store/factories.ts';
import { itemsIn } from './items.ts';
import type { Scope } from './period.ts';

/** A result can be large, so few items' results are held at once. */
const ITEMS_AT_ONCE = 200;
const MAX_LISTED = 10;

export async function readTroubles(db: Db, scope: Scope): Promise<Pick<Report, 'checks' | 'tests'>> {
  const [checks, tests] = [new Troubles(), new Troubles()];
  const lastItem = await readLastItem(db, scope.factory);
  for (let after = 0; after < lastItem; after += ITEMS_AT_ONCE) {
    for (const { repository: own, name, report } of await troubledResults(db, scope, after)) {
      const repository = repositoryOf(name) ?? own;
      const { result, items = [] } = JSON.parse(report) as StoredResult;
      // The other rows of the tests list tests for other reasons than a failure at the head.
      const listed = unqualified(name) === 'tests:pass' ? items : [];
      const flaky = listed.filter(
        ({ result: outcome, reason }) => outcome === 'pass' && reason?.startsWith(FLAKY),
      );
      if (result === 'fail') checks.add(repository, unqualified(name), 'failures');
      if (flaky.length > 0) checks.add(repository, unqualified(name), 'flakes');
      for (const test of listed) if (test.result === 'fail') tests.add(repository, test.id, 'failures');
      for (const test of flaky) tests.add(repository, test.id, 'flakes');
    }
    await setImmediate();
  }
  return { checks: checks.worst(), tests: tests.worst() };
}

function troubledResults(
  db: Db,
  scope: Scope,
  after: number,
): Promise<{ repository: string; name: string; report: string }[]> {
  return (
    itemsIn(db, scope)
      .innerJoin('results', 'results.item', 'items.id')
      .select(['repository', 'name', 'report'])
      .where('number', '>', after)
      .where('number', '<=', after + ITEMS_AT_ONCE)
      .where('results.createdAt', '>=', scope.since)
      // Where nothing was pushed, a check fails for want of a change.
      .where('subject', '!=', candidateKey({}))
      .where('recorder', 'in', ['runner', 'ci'])
      .where((row) =>
        row.or([row('report', 'like', '%"result":"fail"%'), row('report', 'like', `%${FLAKY}%`)]),
      )
      .execute()
  );
}

class Troubles {
  readonly #all = new Map<string, Trouble>();

  add(repository: string, name: string, kind: 'failures' | 'flakes'): void {
    const key = `${repository} ${name}`;
    const trouble = this.#all.get(key) ?? { repository, name, failures: 0, flakes: 0 };
    trouble[kind]++;
    this.#all.set(key, trouble);
  }

  worst(): Trouble[] {
    const count = ({ failures, flakes }: Trouble): number => failures + flakes;
    return [...this.#all.values()]
      .sort((a, b) => count(b) - count(a) || (a.name < b.name ? -1 : 1))
      .slice(0, MAX_LISTED);
  }
}
