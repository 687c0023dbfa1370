import {
  CompiledQuery,
  PostgresAdapter,
  PostgresDialect,
  PostgresDriver,
  PostgresQueryCompiler,
} from 'kysely';
import type pg from 'pg';
import { names } from './snake-case.ts';

type Connection = Parameters<PostgresDriver['rollbackTransaction']>[0];

/** Frees the locks of a control plane that froze, or lost its network, in a transaction. */
const LIMIT_IDLING = "set local idle_in_transaction_session_timeout = '60s'";
/** The number is that of Kysely's own lock. */
const LOCK_MIGRATIONS = 'select pg_advisory_xact_lock(3853314791062309107)';

/**
 * Keeps no setting and no lock on a connection, since a pooler such as PgBouncer may give each transaction another.
 * They are made anew at the start of each transaction, and end with it.
 */
export function poolableDialect(pool: pg.Pool): PostgresDialect {
  let preamble = LIMIT_IDLING;

  class Driver extends PostgresDriver {
    override async beginTransaction(on: Connection): Promise<void> {
      await on.executeQuery(CompiledQuery.raw(`begin; ${preamble}`)).catch(async (error: unknown) => {
        await this.rollbackTransaction(on).catch(() => {});
        throw error;
      });
    }
  }

  /** Kysely runs all migrations in one transaction, between these two calls. */
  class Adapter extends PostgresAdapter {
    override async acquireMigrationLock(): Promise<void> {
      preamble = `${LIMIT_IDLING}; ${LOCK_MIGRATIONS}`;
    }

    override async releaseMigrationLock(): Promise<void> {
      preamble = LIMIT_IDLING;
    }
  }

  return Object.assign(new PostgresDialect({ pool }), {
    createDriver: () => new Driver({ pool }),
    createAdapter: () => new Adapter(),
    createQueryCompiler: () => new Compiler(),
  });
}

class Compiler extends PostgresQueryCompiler {
  protected override sanitizeIdentifier(name: string): string {
    return super.sanitizeIdentifier(names.snakeCase(name));
  }

  /** PostgreSQL refuses text that holds U+0000, so that character is stored as U+FFFD. */
  protected override addParameter(value: unknown): void {
    super.addParameter(typeof value === 'string' ? value.replaceAll('\0', '\uFFFD') : value);
  }
}
