import { cut, oneLine, printable } from '../text.ts';

/** Past this many in one file, more problems tell its author nothing new. */
export const MAX_PROBLEMS = 100;

/** What is wrong in a user's file. Lines count from 1, and the message is one printable line. */
export interface Problem {
  line: number;
  message: string;
}

export interface Problems {
  problems: Problem[];
}

export type KeyPath = readonly PropertyKey[];

export function problemAt(line: number, message: string): Problems {
  return { problems: [{ line, message }] };
}

/** A message about one key, which it names as in `require.any[1].emitted`. */
export function aboutKey(path: KeyPath, message: string): string {
  return path.length === 0 ? message : `${dotted(path)}: ${message}`;
}

export function dotted(path: KeyPath): string {
  const steps = path.map((key) => (typeof key === 'number' ? `[${key}]` : `.${excerpt(String(key))}`));
  return steps.join('').replace(/^\./, '');
}

/** A piece of a user's text that is fit to stand inside a one-line message. */
export function excerpt(text: string, limit: number = 80): string {
  return oneLine(printable(cut(text, limit)));
}
