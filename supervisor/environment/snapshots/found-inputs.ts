// The inputs that a prepare step shows by running. They are patterns, since a new file can change its result too.
import { posix } from 'node:path';
import picomatch from 'picomatch';
import type { Mirror } from '../../../shared/git/mirror.ts';
import type { PrepareFile } from '../../../shared/prepare/prepare-file.ts';
import { wordsOf } from './inputs.ts';
import type { SnapshotPlan } from './plan.ts';

const MAX_SCRIPT_BYTES = 1024 * 1024;
/** Shell scripts and make files, most of which have no extension. */
const SCRIPT = /(^|\/)[^./]+$|\.(sh|bash|zsh|mk)$/;

interface Observed {
  /** The commit's tracked files. */
  paths: string[];
  /** Those that the step read. Undefined when that is not known. */
  read: string[] | undefined;
}

/** What a step depends on, as patterns for `foundMatcher`. */
export async function findInputs(
  mirror: Mirror,
  commit: string,
  { paths, read }: Observed,
  { commands, file, isInput }: Pick<SnapshotPlan, 'commands' | 'file' | 'isInput'>,
): Promise<string[]> {
  if (!read) return file?.inputs ? [] : ['**'];
  const isRebuilt = rebuiltMatcher(file);
  const used = new Set(read.filter((path) => !isRebuilt(path)));
  // A tool asks for a manifest by its name, so `requirements.txt` says nothing of the root's other `*.txt`.
  const patterns = new Set(
    [...used].flatMap((path) => patternsOf(path).filter((one) => !(one.startsWith('*.') && isInput(path)))),
  );
  // Where a step read all files of a kind, it may have listed them, and would read a new one too.
  for (const path of paths) if (!used.has(path)) for (const one of patternsOf(path)) patterns.delete(one);
  const scripts = await mirror.readFiles(
    commit,
    [...used].filter((path) => SCRIPT.test(path)),
    MAX_SCRIPT_BYTES,
  );
  return [...new Set([...patterns, ...[...commands, ...scripts.values()].map(String).flatMap(namedIn)])];
}

export function foundMatcher(patterns: string[], file: PrepareFile | undefined): (path: string) => boolean {
  const [found, isRebuilt] = [new Set(patterns), rebuiltMatcher(file)];
  return (path) => patternsOf(path).some((one) => found.has(one)) && !isRebuilt(path);
}

/** The path, and each kind that it is of: by its name, by a folder above it, and by its extension in such a folder. */
function patternsOf(path: string): string[] {
  const extension = posix.extname(path);
  const folders = Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index));
  return [
    path,
    '**',
    `**/${posix.basename(path)}`,
    ...folders.map((folder) => `${folder}/**`),
    ...(folders.length > 0 ? folders.map((folder) => `${folder}/**/*${extension}`) : [`*${extension}`]),
  ];
}

/** A script also uses files without reading them: it asks whether one exists, or `cp` shares its blocks. */
function namedIn(script: string): string[] {
  return script
    .replace(/^[ \t]*#.*/gm, '')
    .split('\n')
    .flatMap((line) => {
      const copies = /\bcp\s/.test(line);
      return wordsOf(line).flatMap((word) => {
        const path = word.replace(/^\.\/|\/\.?$/g, '');
        const [, globbed] = /^([^*]+)\/[^/]*\*/.exec(path) ?? [];
        if (path.includes('*'))
          return globbed === undefined ? (/^\*\.\w+$/.exec(path) ?? []) : `${globbed}/**`;
        // It may run in another folder, or name the folder through a variable.
        const isSpecific = /[./]/.test(path);
        return [isSpecific ? `**/${posix.basename(path)}` : path, ...(copies ? [`${path}/**`] : [])];
      });
    });
}

export function rebuiltMatcher(file: PrepareFile | undefined): (path: string) => boolean {
  const globs = file?.rebuilt ?? [];
  const ignore = globs.filter((glob) => glob.startsWith('!')).map((glob) => glob.slice(1));
  return picomatch(
    globs.filter((glob) => !glob.startsWith('!')),
    { ignore },
  );
}
