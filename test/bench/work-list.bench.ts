import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { insertClaim, updateClaim } from '../../control/store/claims.ts';
import { insertItem } from '../../control/store/new-items.ts';
import { startTestPlane } from '../support/control-plane.ts';
import { hasPostgres, startTestPostgres } from '../support/postgres.ts';
import { atMost, inTurns, show, timed } from './measure.ts';

const BODY = 'A description of the change that is wanted, and why. '.repeat(10);
const REQUEST = { queue: 'build', runsAgent: true, requestedBy: 'admin', requester: null } as const;

/** Every second item needs a person, so that a filtered page is full at both sizes. */
async function listOf(count: number, databaseUrl?: string) {
  const { plane, url, keys, stop } = await startTestPlane({ databaseUrl });
  onTestFinished(stop);
  await plane.services.db.transaction().execute(async (tx) => {
    for (let number = 1; number <= count; number++) {
      const text = {
        repository: 'acme/app',
        title: number === 7 ? 'A needle' : `Change ${number}`,
        body: BODY,
      };
      const item = await insertItem(tx, 'local', {
        ...text,
        criteria: [],
        automations: false,
        alone: true,
        overrides: {},
      });
      if (number % 2 === 1) continue;
      const { id } = await insertClaim(tx, item, { ...REQUEST, automations: [] });
      await updateClaim(tx, id, { status: 'failed', endedAt: item.createdAt });
    }
  });
  const body = new URLSearchParams({ key: keys.member });
  const login = await fetch(`${url}/login`, { method: 'POST', body, redirect: 'manual' });
  const headers = { cookie: login.headers.getSetCookie()[0]!.split(';')[0]! };
  return async (query: string) => (await fetch(`${url}/factories/local${query}`, { headers })).text();
}

for (const store of ['SQLite', 'PostgreSQL']) {
  test.skipIf(store === 'PostgreSQL' && !hasPostgres())(`the work list's page on ${store}`, async () => {
    const postgres = store === 'PostgreSQL' ? await startTestPostgres() : undefined;
    onTestFinished(() => postgres?.stop());
    const urls = [await postgres?.database(), await postgres?.database()];
    const [few, many] = [await listOf(100, urls[0]), await listOf(10_000, urls[1])];
    // Autovacuum does this within a minute of so many writes.
    if (postgres) for (const url of urls) await execa(postgres.program('vacuumdb'), ['--analyze', url!]);

    async function measure(name: string, query: string, rows: number, rounds: number) {
      for (const read of [few, many]) expect((await read(query)).match(/id="item-/g)).toHaveLength(rows);
      const ms = await inTurns(rounds, {
        few: () => timed(() => few(query)),
        many: () => timed(() => many(query)),
      });
      show(`${store}, ${name}, 100 items`, ms.few, 'ms');
      show(`${store}, ${name}, 10,000 items`, ms.many, 'ms');
      return ms.many / ms.few;
    }
    for (const [name, query] of Object.entries({ 'the list': '', 'a filter': '?state=needs-person' }))
      atMost(2, `${store}, ${name}, 10,000 / 100 items`, await measure(name, query, 50, 200), 'times');
    await measure('a search', '?search=needle', 1, 20);
  });
}
