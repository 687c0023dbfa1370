/** Git tells why it failed only in words. These are curl's, OpenSSH's, git-lfs's and its own. */
import type { Access } from '../schemas/claims.ts';
import { localPathOf } from './repository-url.ts';

/** How long a claim waits for a forge or an origin that is away. */
export const ORIGIN_PATIENCE_MINUTES = 30;

const OUTAGE = new RegExp(
  [
    '(returned error:|HTTP) (408|429|5\\d\\d)',
    'Server error',
    'Could not resolve|unable to look up|no such host',
    "(Failed to|Couldn't) connect|Network is unreachable|No route to host",
    'Connection (refused|reset|closed|timed out)|Operation timed out|i/o timeout',
    'Empty reply from server|RPC failed; curl',
    'non-properly terminated|SSL_ERROR_SYSCALL',
  ].join('|'),
  'i',
);
const UNKNOWN_TOKEN = /\b40[134]\b|could not read Username|authenticat|authoriz|not found/i;

/** Whether git's command talks to a server, which can be away for a while. */
export function isOverNetwork(access: Access | undefined): boolean {
  return access !== undefined && localPathOf(access.url) === undefined;
}

export function tellsOfOutage(errorOutput: string): boolean {
  return OUTAGE.test(errorOutput);
}

export function tellsOfUnknownToken(errorOutput: string): boolean {
  return UNKNOWN_TOKEN.test(errorOutput);
}
