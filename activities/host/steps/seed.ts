import { mkdirSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Mirror } from '../../../shared/git/mirror.ts';
import type { Sandbox, SandboxSpec } from '../sandbox/sandbox.ts';

/** Below this many git objects, a plain clone costs no more than a seed, or than catching up with a push. */
const LARGE_REPOSITORY = 5000;
const INPUT = '.seeds';

/**
 * A bare repository of one commit's history, packed and indexed. Git hashes every object that it fetches, so a
 * sandbox that starts from a copy of this is spared about half of a clone.
 */
export class Seed {
  readonly #mirror: Mirror;
  readonly #commit: string;
  readonly #folder: string;
  #made: Promise<void> | undefined;

  constructor(mirror: Mirror, commit: string, folder: string) {
    this.#mirror = mirror;
    this.#commit = commit;
    this.#folder = folder;
  }

  /** Makes the folder once, unless it would not pay or git could not borrow from it. */
  make(): Promise<void> {
    return (this.#made ??= this.#write().catch(async (error: unknown) => {
      await rm(this.#folder, { recursive: true, force: true });
      this.#made = undefined;
      throw error;
    }));
  }

  async #write(): Promise<void> {
    if (this.#mirror.isShallow() || !(await isLarge(this.#mirror))) return;
    if (!(await this.#mirror.hasCommits([this.#commit]))) return;
    await mkdir(join(this.#folder, 'refs/heads'), { recursive: true });
    await Promise.all([
      this.#mirror.writePack(this.#commit, join(this.#folder, 'objects')),
      writeFile(join(this.#folder, 'HEAD'), 'ref: refs/heads/seed\n'),
      writeFile(join(this.#folder, 'refs/heads/seed'), `${this.#commit}\n`),
    ]);
  }
}

/** Shows a sandbox the folder that holds, or will hold, a seed under each repository's name. */
export function seedsInput(folder: string): SandboxSpec['inputs'][number] {
  mkdirSync(folder, { recursive: true });
  return { source: folder, name: INPUT };
}

export function seedPath(sandbox: Sandbox, repository: string): string {
  return `${sandbox.paths.inputs}/${INPUT}/${repository}`;
}

export async function isLarge(mirror: Mirror): Promise<boolean> {
  return (await mirror.countObjects()) >= LARGE_REPOSITORY;
}
