import { chmodSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Failure, hasCode } from '../errors.ts';
import type { TreeFile } from './files.ts';
import type { Mirror } from './mirror.ts';

export interface TreeLimits {
  files: number;
  bytes: number;
  /** A larger file is left out. */
  fileBytes: number;
}

/** How an exported tree differs from its commit, or from what a search of it shows. Paths are the commit's. */
export interface TreeNotes {
  renamed: { path: string; shownAs: string }[];
  /** Each is a plain file that holds its target's name. */
  links: string[];
  /** They hold a NUL byte, so ripgrep passes over them. */
  binary: string[];
  leftOut: { path: string; reason: string }[];
}

const MB = 1024 * 1024;
const LIMITS: TreeLimits = { files: 200_000, bytes: 1024 * MB, fileBytes: 16 * MB };
const BATCH = { files: 1000, bytes: 16 * MB };
const MAX_PATH_BYTES = 2048;
const LINK_MODE = '120000';

/** The names that ripgrep obeys or skips. Each gains a `~`, as do its look-alikes, so that no two collide. */
const HIDING_NAME = /(?<=^|\/)(\.(?:gitignore|ignore|rgignore|git|svn|hg|bzr|jj|sl)~*)(?=\/|$)/g;

/**
 * Writes a commit's files into a new folder that any user can read. They come straight from the blobs, so no
 * attribute or filter applies, and nothing is a link or a program. Throws a `Failure` past the limits.
 */
export async function exportTree(
  mirror: Mirror,
  commit: string,
  folder: string,
  { limits = LIMITS, signal }: { limits?: TreeLimits; signal?: AbortSignal } = {},
): Promise<TreeNotes> {
  const notes: TreeNotes = { renamed: [], links: [], binary: [], leftOut: [] };
  const files: TreeFile[] = [];
  for (const file of await mirror.listFiles(commit)) {
    const reason = reasonToLeaveOut(file, limits);
    if (reason) notes.leftOut.push({ path: file.path, reason });
    else files.push(file);
  }
  checkSize(files, limits);
  const write = fileWriter(folder);
  for (const batch of batchesOf(files)) {
    signal?.throwIfAborted();
    const paths = batch.map(({ path }) => path);
    const contents = await mirror.readFiles(commit, paths, limits.fileBytes);
    for (const { path, mode } of batch) {
      const content = contents.get(path);
      const shownAs = path.replace(HIDING_NAME, '$1~');
      if (!content || !write(shownAs, content)) {
        notes.leftOut.push({ path, reason: 'its name is not UTF-8, is too long, or is taken' });
        continue;
      }
      if (shownAs !== path) notes.renamed.push({ path, shownAs });
      if (mode === LINK_MODE) notes.links.push(path);
      if (content.includes(0)) notes.binary.push(path);
    }
  }
  return notes;
}

/** The commit's path for a path in the exported tree. */
export function committedPath(shown: string): string {
  return shown.replace(HIDING_NAME, (name) => name.replace(/~$/, ''));
}

/** In runs that are small enough to hold in memory. */
export function* batchesOf(files: TreeFile[]): Generator<TreeFile[]> {
  let batch: TreeFile[] = [];
  let bytes = 0;
  for (const file of files) {
    batch.push(file);
    bytes += file.bytes;
    if (batch.length < BATCH.files && bytes < BATCH.bytes) continue;
    yield batch;
    [batch, bytes] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}

function reasonToLeaveOut({ path, bytes }: TreeFile, limits: TreeLimits): string | undefined {
  if (path.split('/').some((name) => ['', '.', '..'].includes(name))) return 'no checkout can have its path';
  if (Buffer.byteLength(path) > MAX_PATH_BYTES) return `its path is longer than ${MAX_PATH_BYTES} bytes`;
  return bytes > limits.fileBytes ? `it is larger than ${limits.fileBytes / MB} MB` : undefined;
}

/** A part of the tree would not do, since padding could then push any file out of it. */
function checkSize(files: TreeFile[], limits: TreeLimits): void {
  const bytes = files.reduce((sum, file) => sum + file.bytes, 0);
  if (files.length <= limits.files && bytes <= limits.bytes) return;
  throw new Failure(
    `The commit has ${files.length} files and ${Math.ceil(bytes / MB)} MB, and at most ${limits.files} files and ${Math.ceil(limits.bytes / MB)} MB can be copied. Take generated files and data out of it.`,
  );
}

/** The writer returns false for a name that the file system refuses. Modes are set whatever our umask is. */
function fileWriter(root: string): (path: string, content: Buffer) => boolean {
  const made = new Set<string>();
  const makeFolder = (folder: string): string => {
    if (made.has(folder)) return folder;
    mkdirSync(folder);
    chmodSync(folder, 0o755);
    made.add(folder);
    return folder;
  };
  makeFolder(root);
  return (path, content) => {
    try {
      let folder = root;
      for (const name of path.split('/').slice(0, -1)) folder = makeFolder(join(folder, name));
      writeFileSync(join(root, path), content, { flag: 'wx' });
      chmodSync(join(root, path), 0o644);
      return true;
    } catch (error) {
      if (hasCode(error, 'EEXIST', 'ENAMETOOLONG')) return false;
      throw error;
    }
  };
}
