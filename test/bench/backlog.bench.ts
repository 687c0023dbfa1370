import { sql } from 'kysely';
import { expect, onTestFinished, test } from 'vitest';
import { startTestPlane } from '../support/control-plane.ts';
import { TestRepository } from '../support/git.ts';
import { TestHome } from '../support/home.ts';
import { hasPostgres, startTestPostgres } from '../support/postgres.ts';
import { atMost, inTurns, show, timed } from './measure.ts';

async function planeOn(store: string) {
  const postgres = store === 'PostgreSQL' ? await startTestPostgres() : undefined;
  onTestFinished(() => postgres?.stop());
  return async () => {
    const plane = await startTestPlane({ databaseUrl: await postgres?.database() });
    onTestFinished(plane.stop);
    return { ...plane, db: plane.plane.services.db };
  };
}

/** Inserts the rows in parts that both databases take. */
async function insert(db, table: string, rows: object[]) {
  for (let at = 0; at < rows.length; at += 500)
    await db
      .insertInto(table)
      .values(rows.slice(at, at + 500))
      .execute();
}

for (const store of ['SQLite', 'PostgreSQL']) {
  const isMissing = store === 'PostgreSQL' && !hasPostgres();

  test.skipIf(isMissing)(`making a batch on ${store}`, async () => {
    const startPlane = await planeOn(store);
    async function batchOf(count: number) {
      const { member, db, newItem, plane } = await startPlane();
      await plane.services.outbox.close();
      await newItem();
      const linked = await db.selectFrom('repositories').selectAll().executeTakeFirstOrThrow();
      const names = Array.from({ length: count }, (_, at) => `acme/app-${at}`);
      await insert(
        db,
        'repositories',
        names.map((name) => ({ ...linked, id: `local/${name}`, name, url: `${linked.url}#${name}` })),
      );
      const body = {
        each: 'acme/*',
        title: 'Update the licence',
        body: 'As described. '.repeat(50),
        build: true,
      };
      return () =>
        timed(async () =>
          expect((await member.call('POST /v1/batches', { body })).items).toHaveLength(count),
        );
    }
    const ms = await inTurns(9, { few: await batchOf(50), many: await batchOf(500) });
    show(`${store}, a batch of 50`, ms.few, 'ms');
    show(`${store}, a batch of 500`, ms.many, 'ms');
    atMost(10, `${store}, a batch of 500 / 50`, ms.many / ms.few, 'times');
  });

  test.skipIf(isMissing)(`the report on ${store}`, async () => {
    const startPlane = await planeOn(store);
    /** Copies of one built item, over 30 days. Each has a claim and a result. Of five, four are merged and one failed. */
    async function reportOf(count: number) {
      const { member, db, newItem } = await startPlane();
      await (await (await newItem()).start()).succeed();
      const [item, claim] = [
        await db.selectFrom('items').selectAll().executeTakeFirst(),
        await db.selectFrom('claims').selectAll().executeTakeFirst(),
      ];
      const copies = Array.from({ length: count - 1 }, (_, at) => {
        const time = new Date(Date.now() - ((count - at) / count) * 29 * 24 * 3_600_000).toISOString();
        return { id: `local/${at + 2}`, number: at + 2, time, result: at % 5 === 0 ? 'fail' : 'pass' };
      });
      await insert(
        db,
        'items',
        copies.map(({ id, number, time, result }) => ({
          ...item,
          id,
          number,
          createdAt: time,
          mergedAt: result === 'pass' ? time : null,
        })),
      );
      await insert(
        db,
        'claims',
        copies.map(({ id, time }) => ({
          ...claim,
          id,
          item: id,
          workflowId: id,
          costUsd: 0.5,
          spentAt: time,
        })),
      );
      const common = { name: 'tests:pass', recorder: 'runner', subject: 'x', subjectHash: 'x', revision: 1 };
      const reportFor = (number: number, result: string) =>
        JSON.stringify({ result, items: [{ id: `test ${number % 997}`, result }] });
      await insert(
        db,
        'results',
        copies.map(({ id, number, time, result }) => ({
          ...common,
          item: id,
          report: reportFor(number, result),
          createdAt: time,
        })),
      );
      await db.updateTable('factories').set({ lastItem: count }).execute();
      // Autovacuum does this within a minute of so many writes.
      if (store === 'PostgreSQL') await sql`vacuum analyze`.execute(db);
      return () =>
        timed(async () =>
          expect(await member.call('GET /v1/report', { query: { since: '30d' } })).toMatchObject({
            items: count,
          }),
        );
    }
    const ms = await inTurns(7, { few: await reportOf(10_000), many: await reportOf(100_000) });
    show(`${store}, the report on 10,000 items`, ms.few, 'ms');
    show(`${store}, the report on 100,000 items`, ms.many, 'ms');
    atMost(12, `${store}, the report on 100,000 / 10,000 items`, ms.many / ms.few, 'times');
  });
}

test('an urgent item behind 500', async () => {
  const home = new TestHome({
    runner: { command: 'echo at work; until [ -e ../../go ]; do sleep 0.1; done', slots: 1 },
  });
  await home.dev();
  const api = home.api();
  const { name: repository } = await api.call('POST /v1/repositories', {
    body: { url: TestRepository.create().folder },
  });
  const create = async (priority: 'normal' | 'urgent') =>
    (await api.call('POST /v1/items', { body: { repository, title: 'A change', priority, build: true } }))
      .item;
  const temporal = await home.temporal();
  const waiting = async () =>
    (await temporal.workflow.count('WorkflowType = "claim" AND Stage = "assign"')).count;
  for (let made = 0; made <= 500; made++) await create('normal');
  await expect.poll(waiting).toBe(500);
  const urgent = await create('urgent');
  await expect.poll(waiting).toBe(501);

  const started = async () => (await api.call('GET /v1/item-counts', {}))['needs-person'];
  await home.printed('at work');
  home.openGate('go');
  await expect.poll(async () => (await home.show(urgent)).claims[0]!.status).toBe('running');
  atMost(0, 'Of 500 waiting builds, those that start before an urgent one', (await started()) - 1, 'builds');
});
