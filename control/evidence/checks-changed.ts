import { LRUCache } from 'lru-cache';
import { changedParts } from '../../shared/check-changes/compare.ts';
import { candidateKey, candidateOf } from '../../shared/claims/candidate.ts';
import { CHECKS_CHANGED } from '../../shared/evidence/acceptance.ts';
import type { Policy } from '../../shared/policy/policy.ts';
import type { ChangedPart, Row } from '../../shared/schemas/evidence.ts';
import type { Facts } from '../../shared/schemas/facts.ts';
import { cut } from '../../shared/text.ts';
import type { Services } from '../services.ts';
import type { Tx } from '../store/database.ts';
import { resultsOfItem, saveResult } from '../store/evidence.ts';
import { headsOfItem } from '../store/heads.ts';
import { readRepository } from '../store/repositories.ts';
import type { ItemRow } from '../store/tables.ts';
import { checkInputsOf, subjectOfChecking } from './checking.ts';
import { claimFact } from './facts.ts';
import type { ItemRecords } from './item-records.ts';
import { fromMirror } from './sources.ts';

/** By commits and commands, which decide the result. */
const traced = new LRUCache<string, ChangedPart[]>({ max: 2000 });

/** What the item's heads alter of how they are checked. A head with no pull request counts, since a claim continues it. */
export async function readCheckChanges(
  services: Services,
  { item, heads }: ItemRecords,
  policy: Policy,
  facts: Facts,
): Promise<ChangedPart[]> {
  const changes = heads.map(async ({ repository: name, base, head }) => {
    const isOwn = name === item.repository;
    const checking = checkInputsOf(policy, facts, isOwn ? undefined : name);
    const key = JSON.stringify([base, head, checking]);
    let parts = traced.get(key);
    if (!parts) {
      const repository = await readRepository(services.db, item.factory, name);
      const mirror = await services.mirrors.of(repository);
      const trace = (): Promise<ChangedPart[]> =>
        changedParts(mirror, base, head, subjectOfChecking(checking));
      parts = await fromMirror(services, repository, trace);
      traced.set(key, parts);
    }
    return isOwn ? parts : parts.map((part) => ({ ...part, id: `${name}: ${part.id}` }));
  });
  return (await Promise.all(changes)).flat();
}

/** The row that keeps a change from quietly altering its own checks. `changes` is null when they cannot be read. */
export function checksChangedRows(records: ItemRecords, changes: ChangedPart[] | null): Row[] {
  const row = {
    id: CHECKS_CHANGED,
    level: 'warn',
    text: 'The change leaves its own checks as they are',
  } as const;
  if (!changes) {
    const state = claimFact(records) === 'live' ? 'waiting' : 'fail';
    const reason = 'A repository of the item does not answer, so what the change touches is unknown.';
    return [{ ...row, state, code: 'unreadable', reason }];
  }
  const items = failingItems([...offeredAt(records), ...changes]);
  if (items.length === 0) return [];
  const reason = `It alters what its checks run through: ${cut(items.map(({ id }) => id).join(', '), 200)}`;
  return [{ ...row, state: 'fail', reason, items }];
}

/** Adds to the row the changes for which a set-up at the item's heads went without `setupSecrets`, and failed. */
export async function offerForAcceptance(tx: Tx, item: ItemRow, changes: ChangedPart[]): Promise<void> {
  const candidate = candidateOf(await headsOfItem(tx, item.id));
  const offered = offeredAt({ results: await resultsOfItem(tx, item.id), candidate });
  const subject = candidateKey(candidate);
  const report = { result: 'fail', items: failingItems([...offered, ...changes]) } as const;
  await saveResult(tx, item, { name: CHECKS_CHANGED, recorder: 'runner', subject, definition: null, report });
}

function offeredAt({ results, candidate }: Pick<ItemRecords, 'results' | 'candidate'>): ChangedPart[] {
  const subject = candidateKey(candidate);
  const result = results.find((one) => one.name === CHECKS_CHANGED && one.subject === subject);
  return result ? (JSON.parse(result.report) as { items: ChangedPart[] }).items : [];
}

function failingItems(parts: ChangedPart[]): (ChangedPart & { result: 'fail' })[] {
  const distinct = new Map(parts.map((part) => [part.fingerprint, part]));
  return Array.from(distinct.values(), (part) => ({ ...part, result: 'fail' }));
}
