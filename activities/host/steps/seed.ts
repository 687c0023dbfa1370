import { createReadStream } from 'node:fs';
import { mkdir, mkdtemp } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { Mirror } from '../../../shared/git/mirror.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';

/** Below this many git objects, a plain clone costs no more than a seed, or than catching up with a push. */
const LARGE_REPOSITORY = 5000;

/**
 * A commit's history as a pack with its index. Git hashes every object that it fetches, so a sandbox that starts
 * from a copy of this is spared about half of a clone.
 */
export class Seed {
  readonly #mirror: Mirror;
  readonly #commit: string;
  readonly #parent: string;
  #packed: Promise<string[]> | undefined;

  /** The pack is made once, below `parent`. */
  constructor(mirror: Mirror, commit: string, parent: string) {
    this.#mirror = mirror;
    this.#commit = commit;
    this.#parent = parent;
  }

  /** Makes `path` a bare repository of the commit, unless it would not pay or git could not borrow from it. */
  async plant(sandbox: Sandbox, path: string): Promise<void> {
    if (this.#mirror.isShallow() || !(await isLarge(this.#mirror))) return;
    const files = await (this.#packed ??= this.#pack());
    await Promise.all([
      sandbox.put(`${path}/HEAD`, 'ref: refs/heads/seed\n'),
      sandbox.put(`${path}/refs/heads/seed`, `${this.#commit}\n`),
      ...files.map((file) => sandbox.put(`${path}/objects/pack/${basename(file)}`, createReadStream(file))),
    ]);
  }

  async #pack(): Promise<string[]> {
    try {
      await mkdir(this.#parent, { recursive: true });
      return await this.#mirror.writePack(this.#commit, await mkdtemp(join(this.#parent, 'seed-')));
    } catch (error) {
      this.#packed = undefined;
      throw error;
    }
  }
}

export async function isLarge(mirror: Mirror): Promise<boolean> {
  return (await mirror.countObjects()) >= LARGE_REPOSITORY;
}
