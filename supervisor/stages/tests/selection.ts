/** Decides where a run of the changed test files alone shows all that a run of the whole suite would. */
import { posix } from 'node:path';
import type { Mirror } from '../../../shared/git/mirror.ts';
import { tryGit } from '../../../shared/git/run.ts';
import { isTestFile } from '../../../shared/judge/test-files.ts';
import type { TestSuite } from '../../../shared/policy/tests-file.ts';
import type { ChangedFile } from './changed-files.ts';
import { ABSENT } from './mixed-commit.ts';

const MAX_FILES = 200;
/** A tool loads these for other files' tests too. */
const LOADED_FOR_OTHERS = /(^|\/)(conftest|__init__|index|mod|main|\w*[sS]etup\w*)\.\w+$/;
/** A line that could change what another file's tests see, where a tool runs all in one process or folder. */
const MAY_REACH_OTHERS = new RegExp(
  [
    String.raw`(?<![\w$.])(?!self\b|this\b)[\w$]+(\.[\w$]+|\[[^\]]*\]|\([^)]*\))+\s*[-+|&?]*=(?![=>])`,
    String.raw`\b(setattr|delattr|defineProperty|Object\.assign|Reflect\.set|__dict__|sys\.(modules|path)|pytest_\w+)\b`,
    String.raw`\b(chdir|environ|writeFile\w*|write_(text|bytes)|WriteFile|stub|mock\.method|setProperty)\b|\.start\(\)`,
    String.raw`^(before|after)\w*\(|\bscope\s*=`,
  ].join('|'),
);
const MAX_LINE_LENGTH = 2000;
const EXTENSION = /\.\w+$/;
const JAVASCRIPT = /\.[cm]?[jt]sx?$/;

/** The changed test files, as the base has them and as the head does. */
export type ChangedTests = Record<'base' | 'head', string[]>;

/** Undefined where the change to the tests could alter the result of a test in another file. */
export async function findChangedTests(
  mirror: Mirror,
  head: string,
  files: ChangedFile[],
): Promise<ChangedTests | undefined> {
  const paths = files.map(({ path }) => path);
  if (files.length > MAX_FILES || !files.every(standsAlone)) return undefined;
  if (files.length > 0 && (await isAnyMentioned(mirror, head, paths))) return undefined;
  const having = (side: 'before' | 'after'): string[] =>
    files.flatMap(({ path, [side]: { entry } }) => (entry.mode === ABSENT ? [] : path));
  return { base: having('before'), head: having('after') };
}

/** Those of the files that lie in the suite's folder, named from there. */
export function filesOf({ dir = '.' }: TestSuite, paths: string[]): string[] {
  return paths.map((path) => posix.relative(`/${dir}`, `/${path}`)).filter((path) => !path.startsWith('../'));
}

function standsAlone({ path, kind, before, after }: ChangedFile): boolean {
  if (kind !== 'tests' || !isTestFile(path, []) || LOADED_FOR_OTHERS.test(path)) return false;
  if ([before, after].some(({ entry, source }) => entry.mode !== ABSENT && !source?.tests.length))
    return false;
  const [old = [], current = []] = [before, after].map(({ source }) => source?.code.split('\n'));
  const onlyIn = (lines: string[], others: Set<string>): string[] =>
    lines.filter((line) => !others.has(line));
  return [...onlyIn(old, new Set(current)), ...onlyIn(current, new Set(old))].every(
    (line) => line.length <= MAX_LINE_LENGTH && !MAY_REACH_OTHERS.test(line),
  );
}

/** Whether a file besides these, and besides documents, names one of them, as to import it. */
async function isAnyMentioned({ folder }: Mirror, commit: string, paths: string[]): Promise<boolean> {
  const stems = paths.map((path) => posix.basename(path).replace(EXTENSION, ''));
  const patterns = stems.flatMap((stem) => [
    '-e',
    `[[:alnum:]_./-]*${stem.replace(/[^\w-]/g, '.')}[[:alnum:]_.-]*`,
  ]);
  const others = [...paths.map((path) => `:!/${path}`), ':!*.md', ':!*.rst', ':!*.txt', ':!.git*'];
  const { exitCode, stdout } = await tryGit(folder, ['grep', '-EIoz', ...patterns, commit, '--', ...others]);
  if (exitCode !== 0) return exitCode !== 1;
  return Array.from(stdout.toString().matchAll(/^\w+:([^\0]*)\0(.*)/gm)).some(([, file = '', word = '']) =>
    paths.some((path) => names(word, file, path)),
  );
}

function names(word: string, file: string, path: string): boolean {
  const module = path.replace(EXTENSION, '');
  if (!JAVASCRIPT.test(path)) return word.split(/[./]/).includes(posix.basename(module));
  const target = word.replace(JAVASCRIPT, '');
  if (target.startsWith('.')) return posix.join(posix.dirname(file), target) === module;
  // A bare word such as `cart.total` is no path, but `cart.js` and `test/cart` are.
  return (word !== target || word.includes('/')) && `/${module}`.endsWith(`/${target.replace(/^\//, '')}`);
}
