import { hasCode, messageOf } from '../../shared/errors.ts';

/**
 * PostgreSQL's codes for: shutting down, crashed, starting, out of connections, and a transaction that idled for
 * too long.
 */
const SERVER_CODES = ['57P01', '57P02', '57P03', '53300', '25P03'];
const SOCKET_CODES = [
  'ECONNREFUSED',
  'ECONNRESET',
  'EPIPE',
  'ETIMEDOUT',
  'EHOSTUNREACH',
  'ENOTFOUND',
  'EAI_AGAIN',
];
/** The driver gives these no code. */
const DRIVER_MESSAGES =
  /^(Connection terminated|Client has encountered a connection error|timeout exceeded when)/;

/** Whether PostgreSQL is unavailable, so that the same request may succeed later. */
export function isOutage(error: unknown): boolean {
  return (
    hasCode(error, ...SERVER_CODES, ...SOCKET_CODES) ||
    DRIVER_MESSAGES.test(messageOf(error)) ||
    isFromPooler(error)
  );
}

/**
 * PgBouncer has one code for a database that is away and a pool that is full. Where PostgreSQL gives that code, for a
 * malformed request, it also names a routine of its source.
 */
function isFromPooler(error: unknown): boolean {
  return hasCode(error, '08P01') && (error as { routine?: string }).routine === undefined;
}

/** Whether PostgreSQL rolled the transaction back to break a deadlock. */
export function isDeadlock(error: unknown): boolean {
  return hasCode(error, '40P01');
}

/** Whether the disk under the records or the mirrors has no room. SQLite gives an I/O error when it cannot grow its index of the log. */
export function isDiskFull(error: unknown): boolean {
  return (
    hasCode(error, 'SQLITE_FULL', 'SQLITE_IOERR_SHMSIZE', 'ENOSPC', '53100') ||
    /No space left on device/.test(messageOf(error))
  );
}
