import { sql } from 'kysely';
import { candidateKey, candidateOf } from '../../shared/claims/candidate.ts';
import { Refusal } from '../../shared/errors.ts';
import type { Candidate } from '../../shared/schemas/claims.ts';
import type { Finding, Recorder } from '../../shared/schemas/evidence.ts';
import type { ResultFact } from '../../shared/schemas/facts.ts';
import type { Item } from '../../shared/schemas/items.ts';
import type { Db, Tx } from './database.ts';
import { headsOfItem } from './heads.ts';
import { findRow, upsert, rowsIn } from './rows.ts';
import type { ArtifactRow, ClaimRow, ItemRow, ResultRow } from './tables.ts';
import { now, sha256 } from './values.ts';
import { commitUploadOrThrow } from './uploads.ts';

/**
 * The limit for each of results, artifacts and findings. An item's records are read all at once, so they must be
 * bounded.
 */
export const MAX_RECORDS_PER_ITEM = 5000;
/** Likewise for the text of the results, and of the findings. What a runner records does not count. */
const MAX_TEXT_PER_ITEM = 16 * 1024 * 1024;
/** Of a runner's results of one name, besides the one at the heads. An older one is unlikely to count again. */
const KEPT_RUNNER_RESULTS = 10;

export type Report = Omit<ResultFact, 'name' | 'recorder' | 'current'> & {
  /** Of `tests:pass` alone: see `TestResults`. */
  passedFiles?: string[];
  /** Of a result from `emit`: the other repository of the item whose head it was recorded at. */
  repository?: string | undefined;
  /** What a claim checked. */
  candidate?: Candidate;
};

export type NewResult = Pick<ResultRow, 'name' | 'recorder' | 'subject' | 'definition'> & { report: Report };

/** Replaces the same recorder's earlier result for the same subject, which could never count again. */
export async function saveResult(tx: Tx, item: ItemRow, result: NewResult): Promise<void> {
  if (result.recorder !== 'runner') await checkRecordLimit(tx, 'results', item, 1);
  const row = {
    ...result,
    item: item.id,
    subjectHash: sha256(result.subject),
    report: JSON.stringify(result.report),
    revision: item.revision,
    createdAt: now(),
  };
  await upsert(tx, 'results', ['item', 'name', 'recorder', 'subjectHash'], row);
  if (result.recorder === 'runner') await dropOldRunnerResults(tx, item, result.name);
  else await checkTextLimit(tx, 'results', item);
}

/** Records what a claim found of its candidate. */
export function saveClaimResult(
  tx: Tx,
  item: ItemRow,
  claim: ClaimRow,
  { candidate, report, ...result }: Omit<NewResult, 'recorder' | 'subject'> & { candidate: Candidate },
): Promise<void> {
  return saveResult(tx, item, {
    ...result,
    recorder: 'runner',
    subject: candidateKey(candidate),
    report: { ...report, by: claim.host ?? undefined, claim: claim.id, candidate },
  });
}

async function dropOldRunnerResults(tx: Tx, item: ItemRow, name: string): Promise<void> {
  const same = { item: item.id, name, recorder: 'runner' as const };
  const newest = tx
    .selectFrom('results')
    .select('subjectHash')
    .where((row) => row.and(same))
    .orderBy('revision', 'desc')
    .limit(KEPT_RUNNER_RESULTS);
  await tx
    .deleteFrom('results')
    .where((row) => row.and(same))
    .where('subjectHash', 'not in', newest)
    .where('subject', '!=', candidateKey(candidateOf(await headsOfItem(tx, item.id))))
    .execute();
}

/** Oldest first. */
export function resultsOfItem(db: Db, item: string): Promise<ResultRow[]> {
  return db.selectFrom('results').selectAll().where('item', '=', item).orderBy('revision').execute();
}

/** Records the upload with the same id as an artifact. */
export async function insertArtifact(
  tx: Tx,
  item: ItemRow,
  artifact: Omit<ArtifactRow, 'item' | 'revision' | 'createdAt' | 'removedAt' | 'outdated'>,
): Promise<ArtifactRow> {
  await checkRecordLimit(tx, 'artifacts', item, 1);
  const row = {
    ...artifact,
    item: item.id,
    revision: item.revision,
    createdAt: now(),
    removedAt: null,
    outdated: null,
  };
  await commitUploadOrThrow(tx, row.id);
  await tx.insertInto('artifacts').values(row).execute();
  return row;
}

export function findArtifact(db: Db, item: string, id: string): Promise<ArtifactRow | undefined> {
  return findRow(db, 'artifacts', { item, id });
}

export function artifactsOfItem(db: Db, item: string): Promise<ArtifactRow[]> {
  return db.selectFrom('artifacts').selectAll().where('item', '=', item).orderBy('revision').execute();
}

export async function insertFindings(
  tx: Tx,
  item: ItemRow,
  findings: Finding[],
  recorder: Recorder,
): Promise<void> {
  await checkRecordLimit(tx, 'findings', item, findings.length);
  const { last } = await rowsIn(tx, 'findings', { item: item.id })
    .select((row) => row.fn.max<number | null>('ordinal').as('last'))
    .executeTakeFirstOrThrow();
  const rows = findings.map((finding, index) => {
    return { item: item.id, ordinal: (last ?? 0) + 1 + index, finding: JSON.stringify(finding), recorder };
  });
  await tx.insertInto('findings').values(rows).execute();
  if (recorder !== 'runner') await checkTextLimit(tx, 'findings', item);
}

/** Each code review covers the whole change, so it replaces the one before. */
export async function replaceRunnerFindings(tx: Tx, item: ItemRow, findings: Finding[]): Promise<void> {
  await tx.deleteFrom('findings').where('item', '=', item.id).where('recorder', '=', 'runner').execute();
  if (findings.length > 0) await insertFindings(tx, item, findings, 'runner');
}

export async function findingsOfItem(db: Db, item: string): Promise<Item['findings']> {
  const rows = await rowsIn(db, 'findings', { item }).selectAll().orderBy('ordinal').execute();
  return rows.map(({ finding, recorder }) => ({ ...(JSON.parse(finding) as Finding), recorder }));
}

async function checkRecordLimit(
  tx: Tx,
  table: 'results' | 'artifacts' | 'findings',
  item: ItemRow,
  adding: number,
): Promise<void> {
  const { count } = await tx
    .selectFrom(table)
    .select((row) => row.fn.countAll().as('count'))
    .where('item', '=', item.id)
    .executeTakeFirstOrThrow();
  if (Number(count) + adding <= MAX_RECORDS_PER_ITEM) return;
  throw new Refusal(
    409,
    'item_full',
    `An item holds at most ${MAX_RECORDS_PER_ITEM} ${table}. Continue in a new item.`,
  );
}

/** Call it after the write, which the refusal undoes. */
async function checkTextLimit(tx: Tx, table: 'results' | 'findings', item: ItemRow): Promise<void> {
  const { length } = await tx
    .selectFrom(table)
    .select(
      sql<number | string>`sum(length(${sql.ref(table === 'results' ? 'report' : 'finding')}))`.as('length'),
    )
    .where('item', '=', item.id)
    .where('recorder', '!=', 'runner')
    .executeTakeFirstOrThrow();
  if (Number(length) <= MAX_TEXT_PER_ITEM) return;
  throw new Refusal(
    409,
    'item_full',
    `An item holds at most ${MAX_TEXT_PER_ITEM / 2 ** 20} MiB of ${table}. Record less, or continue in a new item.`,
  );
}
