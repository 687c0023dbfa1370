import { createHash } from 'node:crypto';
import { sql, type Kysely } from 'kysely';
import { addColumns } from './add-columns.ts';

/** `criterion` is a criterion's id, or a row of the tests and the hash of a test's name, which is empty for the row. */
interface OldAcceptance {
  criterion: string;
  text: string;
  member: string;
  reason: string;
}

interface Report {
  result: string;
  code?: string;
  reason?: string;
  items?: { id: string; result: string; title?: string; reason?: string }[];
}

interface Result {
  name: string;
  subject: string;
  report: Report;
}

interface Failure {
  row: string;
  name: string;
  title?: string | undefined;
  message?: string | undefined;
  fingerprint?: string | undefined;
}

/** Acceptances of criteria, tests and builds go into one table, each with its failure. It can run again. */
export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`create table if not exists accepted_failures (
    item text not null references items, id text not null, acceptance text not null, primary key (item, id))`.execute(
    db,
  );
  await sql`create table if not exists shown_heads (
    item text not null references items, member text not null, heads text not null, primary key (item, member))`.execute(
    db,
  );
  await addColumns(db, [['items', 'accepted', 'integer']]);
  const tables = await db.introspection.getTables();
  if (tables.some(({ name }) => name === 'acceptances')) {
    const { rows } = await sql<{ item: string }>`
      select item from acceptances union select item from claims where acceptance is not null`.execute(db);
    for (const { item } of rows) await moveAcceptances(db, item);
    await sql`drop table acceptances`.execute(db);
  }
  if (
    tables.some(({ name, columns }) => name === 'claims' && columns.some((one) => one.name === 'acceptance'))
  )
    await sql`alter table claims drop column acceptance`.execute(db);
}

async function moveAcceptances(db: Kysely<unknown>, item: string): Promise<void> {
  const old = await sql<OldAcceptance>`select * from acceptances where item = ${item}`.execute(db);
  const builds = await sql<{ id: string; acceptance: string }>`
    select id, acceptance from claims where item = ${item} and acceptance is not null`.execute(db);
  const stored = await sql<{ name: string; subject: string; report: string }>`
    select name, subject, report from results where item = ${item} and recorder = 'runner' order by revision desc`.execute(
    db,
  );
  const results = stored.rows.map((row) => ({ ...row, report: JSON.parse(row.report) as Report }));
  const moved = [
    ...old.rows.flatMap((one) =>
      failuresOf(one, results).map((failure) => ({ ...failure, by: one.member, reason: one.reason })),
    ),
    ...builds.rows.map(({ id, acceptance }) => ({
      row: 'build:outcome',
      name: 'build:outcome',
      fingerprint: id,
      ...(JSON.parse(acceptance) as object),
    })),
  ];
  for (const acceptance of moved.map((one) => JSON.stringify(one)))
    await sql`insert into accepted_failures values (${item}, ${sha256(acceptance)}, ${acceptance})
      on conflict do nothing`.execute(db);
  // For the list, until the item is next evaluated.
  const count = new Set(moved.map(({ name }) => name)).size;
  await sql`update items set accepted = ${count || null} where id = ${item}`.execute(db);

  const criteria = new Set(old.rows.map(({ criterion }) => criterion));
  for (const { name, subject, report } of results) {
    const honest = withoutAcceptedPasses(report, criteria);
    if (honest)
      await sql`update results set report = ${JSON.stringify(honest)}
        where item = ${item} and recorder = 'runner' and name = ${name} and subject = ${subject}`.execute(db);
  }
}

/** No failure was stored with an acceptance, so it is taken to be the newest one that it covered. */
function failuresOf({ criterion, text }: OldAcceptance, newestFirst: Result[]): Failure[] {
  const [row = '', hash] = criterion.split(' ');
  if (hash === undefined) return [{ row: '', name: criterion, fingerprint: sha256(text) }];
  const isOf = (name: string): boolean => sha256(name).startsWith(hash);
  const results = newestFirst.filter(({ name }) => name === row);
  // All of `tests:kept` was accepted for one set of heads, which `text` names.
  if (text !== '' && results[0]?.subject !== text) return [];
  const covered = results.map(({ subject, report: { result, code, reason, items = [] } }): Failure[] => {
    if (result !== 'fail') return [];
    if (code === 'tests_failed')
      return items
        .filter((one) => one.result === 'fail' && (isOf('') || isOf(one.id)))
        .map((one) => ({ row, name: one.id, title: one.title, message: one.reason }));
    const fingerprint = row === 'tests:kept' ? sha256(`${code} ${subject}`) : undefined;
    return isOf('') ? [{ row, name: row, message: reason, fingerprint }] : [];
  });
  return covered.find((failures) => failures.length > 0) ?? [];
}

/** A judge's result held each criterion that was accepted before its run as a pass. */
function withoutAcceptedPasses(report: Report, criteria: Set<string>): Report | undefined {
  const accepted = report.items?.filter(
    ({ id, title }) => criteria.has(id) && title?.startsWith('Accepted by '),
  );
  if (!accepted?.length) return undefined;
  const reason = 'It has no proof.';
  const items = report.items?.map((one) =>
    accepted.includes(one) ? { id: one.id, result: 'fail', reason } : one,
  );
  const failure = { code: 'criteria_failed', reason: 'Not every criterion is proven.' };
  return { ...report, ...(report.result === 'pass' && failure), result: 'fail', items };
}

function sha256(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}
