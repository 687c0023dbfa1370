import type Database from 'better-sqlite3';
import {
  Kysely,
  Migrator,
  SqliteDialect,
  SqliteQueryCompiler,
  type SqliteDatabase,
  type Transaction,
} from 'kysely';
import { LRUCache } from 'lru-cache';
import { Failure, messageOf } from '../../shared/errors.ts';
import { openSqliteFile } from '../../shared/system/sqlite.ts';
import * as first from './migrations/001-first.ts';
import * as patchesAndScope from './migrations/002-patches-and-scope.ts';
import * as buildOutcome from './migrations/003-build-outcome.ts';
import * as transcriptBlobs from './migrations/004-transcript-blobs.ts';
import * as agentChoices from './migrations/005-agent-choices.ts';
import * as reviews from './migrations/006-reviews.ts';
import * as workList from './migrations/007-work-list.ts';
import * as notifications from './migrations/008-notifications.ts';
import * as issuesAndGitea from './migrations/009-issues-and-gitea.ts';
import * as growingLogsAndPolls from './migrations/010-growing-logs-and-polls.ts';
import * as acceptedFailures from './migrations/011-accepted-failures.ts';
import * as forgeIds from './migrations/012-forge-ids.ts';
import * as oneOutbox from './migrations/013-one-outbox.ts';
import * as candidates from './migrations/014-candidates.ts';
import * as plainNames from './migrations/015-plain-names.ts';
import * as oneQueueForAnyAgent from './migrations/016-one-queue-for-any-agent.ts';
import * as mergeQueue from './migrations/017-merge-queue.ts';
import * as checkpointsAndQuestions from './migrations/018-checkpoints-and-questions.ts';
import * as setUpFailures from './migrations/019-set-up-failures.ts';
import * as refactorings from './migrations/020-refactorings.ts';
import * as backlog from './migrations/021-backlog.ts';
import * as traces from './migrations/022-traces.ts';
import * as hostWrites from './migrations/023-host-writes.ts';
import { names } from './snake-case.ts';
import type { Tables } from './tables.ts';

export type Db = Kysely<Tables>;

/**
 * A write transaction. It locks the row of its item or factory before it reads, so that it needs no more
 * than read-committed isolation, and it never waits for git or the network.
 */
export type Tx = Transaction<Tables>;

const MIGRATIONS = {
  '001-first': first,
  '002-patches-and-scope': patchesAndScope,
  '003-build-outcome': buildOutcome,
  '004-transcript-blobs': transcriptBlobs,
  '005-agent-choices': agentChoices,
  '006-reviews': reviews,
  '007-work-list': workList,
  '008-notifications': notifications,
  '009-issues-and-gitea': issuesAndGitea,
  '010-growing-logs-and-polls': growingLogsAndPolls,
  '011-accepted-failures': acceptedFailures,
  '012-forge-ids': forgeIds,
  '013-one-outbox': oneOutbox,
  '014-candidates': candidates,
  '015-plain-names': plainNames,
  '016-one-queue-for-any-agent': oneQueueForAnyAgent,
  '017-merge-queue': mergeQueue,
  '018-checkpoints-and-questions': checkpointsAndQuestions,
  '019-set-up-failures': setUpFailures,
  '020-refactorings': refactorings,
  '021-backlog': backlog,
  '022-traces': traces,
  '023-host-writes': hostWrites,
};

export async function openSqlite(file: string): Promise<Db> {
  const database = openSqliteFile(file);
  try {
    database.pragma('journal_mode = WAL');
    const db = new Kysely<Tables>({
      dialect: Object.assign(new SqliteDialect({ database: keepingStatements(database) }), {
        createQueryCompiler: () => new Compiler(),
      }),
      plugins: [names],
    });
    await migrate(db);
    // An acknowledged request must also outlive a power cut. A migration that is cut off runs again.
    database.pragma('synchronous = FULL');
    return db;
  } catch (error) {
    database.close();
    throw new Failure(
      `The records in ${file} cannot be opened (${messageOf(error)}). Restore a backup, or use the version that wrote them.`,
    );
  }
}

class Compiler extends SqliteQueryCompiler {
  protected override sanitizeIdentifier(name: string): string {
    return super.sanitizeIdentifier(names.snakeCase(name));
  }
}

/** Preparing a statement costs more than running most of ours. */
function keepingStatements(database: Database.Database): SqliteDatabase {
  const statements = new LRUCache<string, Database.Statement>({
    max: 500,
    memoMethod: (sql) => database.prepare(sql),
  });
  // On a full disk SQLite rolls back by itself. A second rollback would fail, and hide that cause.
  const isDone = (sql: string): boolean => sql === 'rollback' && !database.inTransaction;
  return { prepare: (sql) => statements.memo(isDone(sql) ? 'select 1' : sql), close: () => database.close() };
}

export async function migrate(db: Db): Promise<void> {
  const provider = { getMigrations: () => Promise.resolve(MIGRATIONS) };
  const { error } = await new Migrator({ db, provider }).migrateToLatest();
  if (error !== undefined) throw error;
}
