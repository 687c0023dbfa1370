import { hash } from 'node:crypto';
import type { Mirror } from '../../../shared/git/mirror.ts';
import { git } from '../../../shared/git/run.ts';
import type { Mutant } from '../../../shared/schemas/evidence.ts';
import { cut, printable } from '../../../shared/text.ts';
import { languageOf, searchSyntax, type Span } from '../../syntax/search.ts';
import type { ChangedFile } from '../tests/changed-files.ts';
import { ABSENT } from '../tests/mixed-commit.ts';
import { faultsOf, type Fault } from './faults.ts';
import { RULES } from './rules.ts';

const MAX_MUTANTS = 10;
const MAX_FILES = 40;
const MAX_LINE_LENGTH = 400;
const MAX_SHOWN_LENGTH = 500;

export interface Mutated extends Mutant {
  mode: string;
  /** The whole file with the fault. */
  text(): string;
}

/** At most one for each changed line, and the same ones for the same change. `removed` is the text of the deleted files. */
export async function chooseMutants(
  mirror: Mirror,
  changed: ChangedFile[],
  removed: string[],
): Promise<Mutated[]> {
  const files = sample(changed, MAX_FILES, ({ path }) => path);
  const found = await searchSyntax(
    files.map(({ path, after }) => ({ path, text: after.source?.text ?? '' })),
    RULES,
  );
  const moved = new Set(removed.flatMap((text) => text.split('\n').map((line) => line.trim())));
  const all: Mutated[][] = [];
  for (const [at, file] of files.entries()) {
    const [language, { source }, matches] = [languageOf(file.path), file.after, found[at]];
    if (!language || !source || !matches) continue;
    const arid = [...(matches.arid ?? []).map(({ node }) => node), ...source.testSections];
    const mutants = onLines(
      file,
      faultsOf(language, source.text, matches),
      arid,
      await changedLines(mirror, file),
    );
    all.push(mutants.filter(({ before }) => !moved.has(before)));
  }
  return sample(all.flat(), MAX_MUTANTS, ({ path, before }) => `${path}\n${before}`);
}

/** As if drawn by lot, and in their own order. */
function sample<One>(all: One[], count: number, keyOf: (one: One) => string): One[] {
  const lots = all.map((one) => ({ one, lot: hash('sha256', keyOf(one)) }));
  const drawn = new Set(
    lots.toSorted((a, b) => Number(a.lot > b.lot) - Number(a.lot < b.lot)).slice(0, count),
  );
  return lots.filter((entry) => drawn.has(entry)).map(({ one }) => one);
}

/** The numbers of the lines that are new in more than their spacing. Undefined for all. */
async function changedLines(
  { folder }: Mirror,
  { before, after }: ChangedFile,
): Promise<Set<number> | undefined> {
  if (before.entry.mode === ABSENT) return undefined;
  const diff = await git(folder, ['diff', '--text', '-w', '-U0', before.entry.object, after.entry.object]);
  const hunks = Array.from(diff.toString().matchAll(/^@@ \S+ \+(\d+)(?:,(\d+))? @@/gm));
  return new Set(
    hunks.flatMap(([, first, count = '1']) =>
      Array.from({ length: Number(count) }, (_, at) => Number(first) + at),
    ),
  );
}

function onLines(
  { path, after }: ChangedFile,
  faults: Fault[],
  arid: Span[],
  wanted: Set<number> | undefined,
): Mutated[] {
  const text = after.source?.text ?? '';
  const isArid = new Uint8Array(text.length);
  let filled = 0;
  for (const [start, end] of arid.toSorted(([a], [b]) => a - b)) {
    isArid.fill(1, Math.max(start, filled), end);
    filled = Math.max(filled, end);
  }
  const starts = [0, ...Array.from(text.matchAll(/\n/g), ({ index }) => index + 1), text.length + 1];
  const lineAt = new Uint32Array(text.length);
  for (const [at, start] of starts.entries()) lineAt.fill(at + 1, start, starts[at + 1]);

  const byLine = new Map<number, Mutated>();
  for (const { span, replacement } of faults) {
    const [from, to] = span;
    const line = lineAt[from] ?? 0;
    const [start = 0, next = 0] = [starts[line - 1], starts[line]];
    const isFree = !byLine.has(line) && (wanted?.has(line) ?? true) && !isArid[from];
    if (!isFree || to >= next || next - start > MAX_LINE_LENGTH) continue;
    byLine.set(line, {
      path,
      line,
      before: shown(text.slice(start, next - 1)),
      after: shown(text.slice(start, from) + replacement + text.slice(to, next - 1)),
      mode: after.entry.mode,
      text: () => text.slice(0, from) + replacement + text.slice(to),
    });
  }
  return [...byLine.values()].toSorted((a, b) => a.line - b.line);
}

function shown(line: string): string {
  return cut(printable(line.trim()), MAX_SHOWN_LENGTH);
}
