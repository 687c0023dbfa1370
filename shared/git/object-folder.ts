import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { Failure } from '../errors.ts';
import { temporaryPath } from './layout.ts';
import type { Mirror } from './mirror.ts';
import { git, tryGit, type GitOptions } from './run.ts';

export class PackTooLarge extends Failure {
  constructor(maxBytes: number) {
    super(`The pack is over the limit of ${maxBytes / 2 ** 20} MiB.`);
  }
}

/**
 * Git objects that a sandbox made, seen together with a mirror's. They never enter the mirror, which other claims
 * share and which holds only what the origin has.
 */
export class ObjectFolder {
  /** The variables under which git, run in the mirror, sees them. */
  readonly variables: { GIT_OBJECT_DIRECTORY: string };
  readonly mirror: Mirror;

  private constructor(mirror: Mirror, path: string) {
    this.mirror = mirror;
    this.variables = { GIT_OBJECT_DIRECTORY: path };
  }

  /** By default it lies inside the mirror, which in time removes one that a killed process left. */
  static async make(mirror: Mirror, path = temporaryPath(mirror.folder, 'objects')): Promise<ObjectFolder> {
    for (const name of ['pack', 'info']) await mkdir(join(path, name), { recursive: true, mode: 0o700 });
    await writeFile(join(path, 'info/alternates'), `${join(mirror.folder, 'objects')}\n`);
    return new ObjectFolder(mirror, path);
  }

  /** Checks each object of the pack, and that all which it refers to is here. */
  async add(pack: Readable, maxBytes: number, signal?: AbortSignal): Promise<void> {
    const args = ['index-pack', '--stdin', '--strict', '--fix-thin', `--max-input-size=${maxBytes}`];
    const options = { input: pack, variables: this.variables, signal };
    const { exitCode, errorOutput } = await tryGit(this.mirror.folder, args, options);
    if (errorOutput.includes('exceeds maximum allowed size')) throw new PackTooLarge(maxBytes);
    if (exitCode !== 0) throw new Failure(`The pack holds objects that git does not accept: ${errorOutput}`);
  }

  git(args: string[], options: GitOptions = {}): Promise<Buffer> {
    return git(this.mirror.folder, args, { ...options, variables: this.variables });
  }

  async line(...args: string[]): Promise<string> {
    return (await this.git(args)).toString().trim();
  }

  async packedBytes(): Promise<number> {
    return 1024 * Number(/size-pack: (\d+)/.exec(await this.line('count-objects', '-v'))?.[1]);
  }

  remove(): Promise<void> {
    return rm(this.variables.GIT_OBJECT_DIRECTORY, { recursive: true, force: true });
  }
}
