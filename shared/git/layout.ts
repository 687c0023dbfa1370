import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { hasCode } from '../errors.ts';
import { replaceFile } from '../system/replace-file.ts';
import { git } from './run.ts';

/** Git holds a lock only while it writes a ref, so one this old was left by a process that died. */
export const STALE_LOCK_MS = 10_000;
/** Longer than any claim lives. */
const ABANDONED_MS = 48 * 3_600_000;
const INDEX_BYTES = { fixed: 1072, perObject: 28 };

/** Makes an empty bare repository unless there is one. It appears atomically, even if another process is making it too. */
export async function ensureRepository(folder: string): Promise<void> {
  if (existsSync(join(folder, 'HEAD'))) return migrateRefs(folder);
  await mkdir(dirname(folder), { recursive: true, mode: 0o700 });
  const draft = await mkdtemp(`${folder}.new-`);
  try {
    for (const name of ['objects/pack', 'refs/heads', 'refs/tags', 'info']) {
      await mkdir(join(draft, name), { recursive: true });
    }
    await writeFile(join(draft, 'HEAD'), 'ref: refs/heads/main\n');
    await writeFile(join(draft, 'packed-refs'), '');
    await writeFile(join(draft, 'config'), '[core]\n\trepositoryformatversion = 0\n\tbare = true\n');
    // This file outranks every .gitattributes, which some versions of git read in a bare repository too.
    await writeFile(join(draft, 'info/attributes'), '* !diff !merge !filter\n');
    await rename(draft, folder);
  } catch (error) {
    await rm(draft, { recursive: true, force: true });
    if (!hasCode(error, 'ENOTEMPTY', 'EEXIST')) throw error;
  }
}

/** The first format had a file for each ref. A mirror may hold commits that its origin no longer has, so it is kept. */
async function migrateRefs(folder: string): Promise<void> {
  // One that git cannot read still lacks the file, and is made again as damaged.
  if (!existsSync(join(folder, 'packed-refs'))) await git(folder, ['pack-refs', '--all']).catch(() => {});
}

/** Sets the branch that a clone checks out. */
export async function pointHeadAt(folder: string, branch: string): Promise<void> {
  const file = join(folder, 'HEAD');
  const content = `ref: refs/heads/${branch}\n`;
  if ((await readFile(file, 'utf8')) !== content) await replaceFile(file, content);
}

export async function removeStaleLocks(folder: string): Promise<void> {
  const refs = await readdir(join(folder, 'refs'), { recursive: true }).catch(unlessGone);
  const names = [...(await readdir(folder)), ...(refs ?? []).map((name) => join('refs', name))];
  const locks = names.filter((name) => name.endsWith('.lock') || name === 'packed-refs.new');
  await removeOlderThan(STALE_LOCK_MS, folder, locks);
}

/** A new path inside the repository. What a killed process leaves there is removed in time. */
export function temporaryPath(folder: string, purpose: string): string {
  return join(folder, 'objects', `tmp_${purpose}-${crypto.randomUUID()}`);
}

/** Removes the half-received packs of processes that were killed. */
export async function removeAbandonedObjects(folder: string): Promise<void> {
  for (const parent of [join(folder, 'objects'), join(folder, 'objects/pack')]) {
    const drafts = (await readdir(parent)).filter((name) => /^\.?tmp[_-]/.test(name));
    await removeOlderThan(ABANDONED_MS, parent, drafts);
  }
}

/** Estimated from the sizes of the pack indexes, which saves running git. */
export async function countPackedObjects(folder: string): Promise<number> {
  const indexes = await Promise.all((await packIndexes(folder)).map((path) => stat(path).catch(unlessGone)));
  return indexes.reduce(
    (sum, index) => sum + (index ? Math.floor((index.size - INDEX_BYTES.fixed) / INDEX_BYTES.perObject) : 0),
    0,
  );
}

export async function packIndexes(folder: string): Promise<string[]> {
  const packs = join(folder, 'objects/pack');
  return (await readdir(packs)).filter((name) => name.endsWith('.idx')).map((name) => join(packs, name));
}

async function removeOlderThan(ageMs: number, folder: string, names: string[]): Promise<void> {
  for (const path of names.map((name) => join(folder, name))) {
    const found = await stat(path).catch(unlessGone);
    if (found && Date.now() - found.mtimeMs > ageMs) await rm(path, { recursive: true, force: true });
  }
}

function unlessGone(error: unknown): undefined {
  if (!hasCode(error, 'ENOENT')) throw error;
}
