import type { Socket } from 'node:net';
import { Kysely } from 'kysely';
import pg from 'pg';
import type { Logger } from 'pino';
import { Failure, messageOf } from '../../shared/errors.ts';
import { migrate, type Db } from './database.ts';
import { poolableDialect } from './postgres-dialect.ts';
import { names } from './snake-case.ts';
import type { Tables } from './tables.ts';

const MAX_CONNECTIONS = 10;
/** For a connection, and for an answer. No transaction of ours waits for anything else. */
const PATIENCE_MS = 10_000;

/**
 * Several control planes can open one database at once: the migration takes a lock. `isPatient` is for
 * a command whose statements may be long.
 */
export async function openPostgres(url: string, log: Logger, { isPatient = false } = {}): Promise<Db> {
  const pool = new pg.Pool({
    connectionString: url,
    application_name: 'outerlayer',
    max: MAX_CONNECTIONS,
    keepAlive: true,
    connectionTimeoutMillis: PATIENCE_MS,
  });
  // Without a listener, a connection that drops between two queries would crash the process.
  pool.on('error', (error) => log.warn({ error: error.message }, 'A connection to PostgreSQL ended'));
  pool.on('connect', (client) => client.on('error', () => {}));
  const db = new Kysely<Tables>({
    dialect: poolableDialect(pool),
    plugins: [names],
  });
  try {
    await migrate(db);
    if (!isPatient) limitWaits(pool);
    return db;
  } catch (error) {
    await db.destroy();
    // The URL is left out, since it may hold a password.
    throw new Failure(
      `The records in PostgreSQL cannot be opened (${messageOf(error)}). Check OUTERLAYER_DATABASE_URL, and that no newer version wrote them.`,
    );
  }
}

/**
 * Closes a connection that is in use and silent. The driver's own `query_timeout` would put it back into the pool in
 * the middle of its transaction.
 */
function limitWaits(pool: pg.Pool): void {
  const socketOf = (client: pg.PoolClient): Socket =>
    (client as pg.PoolClient & pg.Client).connection.stream as Socket;
  pool.on('acquire', (client) => {
    const socket = socketOf(client).setTimeout(PATIENCE_MS);
    if (socket.listenerCount('timeout') === 0)
      socket.on('timeout', () =>
        socket.destroy(new Error(`Connection terminated after ${PATIENCE_MS / 1000} s of silence`)),
      );
  });
  pool.on('release', (_error, client) => socketOf(client).setTimeout(0));
}
