import { sql } from 'kysely';
import { pino } from 'pino';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { isOutage } from '../../../control/store/outages.ts';
import { openPostgres } from '../../../control/store/postgres.ts';
import { startTestPlane } from '../../support/control-plane.ts';
import { hasPgBouncer, startPgBouncer } from '../../support/pgbouncer.ts';
import { hasPostgres, startTestPostgres } from '../../support/postgres.ts';

const postgres = hasPostgres() && hasPgBouncer() ? await startTestPostgres() : undefined;
afterAll(() => postgres?.stop());

async function open(url: string) {
  const db = await openPostgres(url, pino({ level: 'silent' }));
  onTestFinished(() => db.destroy());
  return db;
}

describe.skipIf(!postgres).each(['session', 'transaction'] as const)(
  'behind PgBouncer in %s mode',
  (mode) => {
    const pooled = async () => startPgBouncer(await postgres!.database(), mode);

    test('control planes that start at once migrate once, and leave no lock behind', async () => {
      const url = await pooled();
      const [db] = await Promise.all([open(url), open(url), open(url), open(url)]);
      expect(await db.selectFrom('factories').selectAll().execute()).toEqual([]);
      expect(await postgres!.ask("select pid from pg_locks where locktype = 'advisory'")).toEqual([]);
    });

    test('items that are made at once get a number each, and a claim runs', async () => {
      const { member, newItem, stop } = await startTestPlane({ databaseUrl: await pooled() });
      onTestFinished(stop);
      const { repository, start, read } = await newItem();
      const create = () => member.call('POST /v1/items', { body: { repository, title: 'Another' } });
      const made = await Promise.all(Array.from({ length: 8 }, create));
      expect(made.map(({ item }) => item).toSorted((a, b) => a - b)).toEqual([2, 3, 4, 5, 6, 7, 8, 9]);
      await (await start()).succeed();
      expect(await read()).toMatchObject({ claims: [{ status: 'succeeded' }] });
    });

    test("each transaction has its limit on idling, which stays off the pool's other clients", async () => {
      const db = await open(await pooled());
      const limit = sql`select current_setting('idle_in_transaction_session_timeout') as limit`;
      const inside = () => db.transaction().execute(async (tx) => (await limit.execute(tx)).rows);
      expect(await Promise.all([inside(), inside()])).toEqual([[{ limit: '1min' }], [{ limit: '1min' }]]);
      expect((await limit.execute(db)).rows).toEqual([{ limit: '0' }]);
    });

    test('a database that dies is an outage, and the store goes on once it is back', async () => {
      const db = await open(await pooled());
      const read = () => db.selectFrom('factories').selectAll().execute();
      const slow = sql`select pg_sleep(8)`.execute(db).catch((error: unknown) => error);
      const running = "select from pg_stat_activity where wait_event = 'PgSleep'";
      await expect.poll(() => postgres!.ask(running)).toHaveLength(1);
      postgres!.signal('SIGKILL');
      await postgres!.kill();
      const error = await slow;
      await postgres!.start();
      expect(isOutage(error), String(error)).toBe(true);
      await expect.poll(read).toEqual([]);
      const malformed = await sql`select $2::text, ${'one'}::text`
        .execute(db)
        .catch((refusal: unknown) => refusal);
      expect([malformed, isOutage(malformed)]).toMatchObject([{ code: '08P01' }, false]);
    });
  },
);
