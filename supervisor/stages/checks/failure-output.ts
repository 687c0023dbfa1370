import { createHash } from 'node:crypto';
import type { Writable } from 'node:stream';
import { essenceOf } from '../../../shared/evidence/same-message.ts';
import { tellsOfFailure } from '../../../shared/log-excerpt.ts';
import { withoutColours } from '../../../shared/text.ts';
import { CapturedOutput } from '../../logs/captured-output.ts';

const MAX_OUTPUT_BYTES = 2 * 1024 * 1024;
const MAX_LINE_LENGTH = 500;

/** What linters print: a warning, a place in a file, or a file's name alone. Also the shell's word for a missing tool. */
const FINDING = /\bwarn(ing)?\b|\w\.[a-z]+[:(]\d|^[\w./-]+\.[a-z]+$|not found$/i;
/** The change's own tests alter such a line. */
const TALLY = /\b\d+ (passed|failed|passing|failing|tests?)\b|^[#ℹ] fail \d+$|Tests run:/;
/** What make or a package manager says after any failure of the command that it ran. */
const WRAPPER = /^g?make(\[\d+\])?: \*\*\* \[|^npm (error|ERR!) |ELIFECYCLE|^error Command failed/;

/** What a failing command printed, as hashes of its lines, so that it holds no secret and can be kept. */
export interface FailureOutput {
  /** Whether the lines are those that tell of a failure. Where none does, they are all. */
  namesFailure: boolean;
  lines: string[];
}

/** Passes a step's output on to its log, and holds it for a comparison with the base's. */
export class ComparedOutput extends CapturedOutput {
  readonly #log: Writable;

  constructor(log: Writable, maxBytes = MAX_OUTPUT_BYTES) {
    super(maxBytes);
    this.#log = log;
    // The writer gets the error, and the log reports it.
    this.on('error', () => {});
  }

  override _write(chunk: Buffer, encoding: string, done: (error?: Error | null) => void): void {
    super._write(chunk, encoding, () => this.#log.write(chunk, done));
  }

  /** Undefined when there was too much to compare. */
  failure(): FailureOutput | undefined {
    const text = this.text();
    return this.isCut || text.length > MAX_OUTPUT_BYTES ? undefined : failureOutputOf(text);
  }
}

export function failureOutputOf(text: string): FailureOutput {
  const all = withoutColours(text)
    .split(/[\r\n]+/)
    .flatMap((line) => line.trim().slice(0, MAX_LINE_LENGTH) || []);
  const failures = all.filter(
    (line) => tellsOfFailure(line, FINDING) && !TALLY.test(line) && !WRAPPER.test(line),
  );
  const namesFailure = failures.length > 0;
  return { namesFailure, lines: (namesFailure ? failures : all).map(hashOf) };
}

/** Whether the base printed each of the head's lines, and at least as often. */
export function addsNoFailure(head: FailureOutput | undefined, base: FailureOutput | undefined): boolean {
  if (!head || head.namesFailure !== base?.namesFailure) return false;
  const left = new Map<string, number>();
  for (const line of base.lines) left.set(line, (left.get(line) ?? 0) + 1);
  for (const line of head.lines) left.set(line, (left.get(line) ?? 0) - 1);
  return [...left.values()].every((count) => count >= 0);
}

/** Numbers are left out, since times, counts and places in a file differ between two runs of one failure. */
function hashOf(line: string): string {
  const essence = essenceOf(line)
    .replace(/\d+(\.\d+)?/g, '0')
    .replace(/\s+/g, ' ');
  return createHash('sha256').update(essence).digest('base64').slice(0, 12);
}
