import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { hasCode } from '../errors.ts';

/** Git holds a lock for the moment that it takes to write a ref. One this old has lost its process. */
export const STALE_LOCK_MS = 10_000;

/** Makes an empty bare repository unless there is one. It appears whole, whoever else is making it. */
export async function ensureRepository(folder: string): Promise<void> {
  if (existsSync(join(folder, 'HEAD'))) return;
  await mkdir(dirname(folder), { recursive: true, mode: 0o700 });
  const draft = await mkdtemp(`${folder}.new-`);
  try {
    for (const name of ['objects/pack', 'refs/heads', 'refs/tags', 'info']) {
      await mkdir(join(draft, name), { recursive: true });
    }
    await writeFile(join(draft, 'HEAD'), 'ref: refs/heads/main\n');
    await writeFile(join(draft, 'config'), '[core]\n\trepositoryformatversion = 0\n\tbare = true\n');
    // This file outranks every .gitattributes, which some versions of git read in a bare repository too.
    await writeFile(join(draft, 'info/attributes'), '* !diff !merge !filter\n');
    await rename(draft, folder);
  } catch (error) {
    await rm(draft, { recursive: true, force: true });
    if (!hasCode(error, 'ENOTEMPTY', 'EEXIST')) throw error;
  }
}

/** Sets the branch that a clone checks out. */
export async function pointHeadAt(folder: string, branch: string): Promise<void> {
  const file = join(folder, 'HEAD');
  const content = `ref: refs/heads/${branch}\n`;
  if ((await readFile(file, 'utf8')) === content) return;
  const draft = `${file}.${crypto.randomUUID()}`;
  await writeFile(draft, content);
  await rename(draft, file);
}

export async function removeStaleLocks(folder: string): Promise<void> {
  const refs = await readdir(join(folder, 'refs'), { recursive: true }).catch(unlessGone);
  const names = [...(await readdir(folder)), ...(refs ?? []).map((name) => join('refs', name))];
  for (const name of names.filter((name) => name.endsWith('.lock') || name === 'packed-refs.new')) {
    const lock = await stat(join(folder, name)).catch(unlessGone);
    if (lock && Date.now() - lock.mtimeMs > STALE_LOCK_MS) await rm(join(folder, name), { force: true });
  }
}

export async function countPacks(folder: string): Promise<number> {
  return (await readdir(join(folder, 'objects/pack'))).filter((name) => name.endsWith('.idx')).length;
}

function unlessGone(error: unknown): undefined {
  if (!hasCode(error, 'ENOENT')) throw error;
}
