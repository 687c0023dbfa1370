import { Failure } from '../errors.ts';
import type { Access } from '../schemas/claims.ts';
import { cut, oneLine, printable } from '../text.ts';

const MAX_MESSAGE_LENGTH = 500;
const NOISE =
  /^(hint: |From |To |Done$| [*+=!t-] +\S+.* -> |(remote: )?([A-Z][a-z ]+: +\d+(%|, done|$)|Total \d+ |Delta compression|$))/;

/** Git failed. The message is one bounded line that holds no credential. */
export class GitFailure extends Failure {
  /** Absent when git did not exit by itself. */
  readonly exitCode: number | undefined;

  constructor(message: string, exitCode?: number) {
    super(cut(oneLine(printable(message)), MAX_MESSAGE_LENGTH));
    this.exitCode = exitCode;
  }
}

/** The origin's server did not answer, or failed. */
export class GitOutage extends GitFailure {
  readonly isOriginAway = true;
}

/** What git printed on standard error, without progress and hints. */
export function withoutProgress(stderr: string): string {
  return stderr
    .split(/[\r\n]+/)
    .map((line) => line.trimEnd())
    .filter((line) => !NOISE.test(line))
    .join('\n');
}

/** An origin can echo the header that it was sent, and a URL can hold a password. */
export function withoutCredentials(text: string, access: Access | undefined): string {
  const secret = access?.authorization?.trim().split(' ').at(-1);
  return (secret ? text.replaceAll(secret, '***') : text).replace(/(https?:\/\/)[^\s/]+@/g, '$1');
}
