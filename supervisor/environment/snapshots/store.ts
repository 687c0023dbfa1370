import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, statSync, utimesSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { Isolation, type RunnerSettings } from '../../../shared/schemas/settings.ts';
import type { RunnerFolder } from '../../job/runner-folder.ts';
import { backEndOf } from '../../sandboxes/registry.ts';
import { removeFolder } from '../../sandboxes/remove-folder.ts';
import type { SnapshotLocation } from '../../sandboxes/sandbox.ts';
import { looksWhole, readContents } from './contents.ts';
import { lockFile, tryLockFile, type FileLock } from './file-lock.ts';
import { isExpired, manifestFile, readManifest, type Manifest } from './manifest.ts';

/** The key, the back end and a random part. It names the folder, so even half a snapshot can be removed in full. */
const ID = /^([0-9a-f]{24})-([a-z]+)-[0-9a-f]{8}$/;

export interface Snapshot extends SnapshotLocation {
  isolation: Isolation;
  manifest: Manifest;
}

/** A snapshot that nothing removes until it is released, or this process ends. */
export interface HeldSnapshot extends Snapshot {
  release(): void;
}

type Limits = RunnerSettings['prepare'];

/** `runner/snapshots/`, which the runner, every supervisor and `outerlayer check` use at once. */
export class SnapshotStore {
  readonly #folder: string;

  constructor(runnerFolder: RunnerFolder) {
    this.#folder = runnerFolder.subfolder('snapshots');
  }

  /** The whole snapshots, last used first. */
  list(): (Snapshot & { lastUsedAt: string })[] {
    const whole = this.#entries().flatMap((entry) => {
      const manifest = readManifest(entry);
      const lastUsed = statSync(manifestFile(entry).path, { throwIfNoEntry: false })?.mtime;
      return manifest && lastUsed ? [{ ...entry, manifest, lastUsedAt: lastUsed.toISOString() }] : [];
    });
    return whole.sort((a, b) => b.lastUsedAt.localeCompare(a.lastUsedAt));
  }

  /** Holds a sound snapshot with this key that `fits`, or says why there is none. */
  async find(
    key: string,
    limits: Limits,
    fits: (manifest: Manifest) => Promise<boolean> = async () => true,
  ): Promise<HeldSnapshot | { missing: string }> {
    let missing = 'there was none for this step and these inputs';
    for (const entry of this.#entries().filter(({ id }) => id.startsWith(`${key}-`))) {
      // A lock on an unfinished one would keep an eviction from removing it.
      if (!existsSync(manifestFile(entry).path)) continue;
      const lock = await lockFile(this.#lockPath(entry.id), 'shared');
      const manifest = readManifest(entry);
      if (manifest && !(await fits(manifest))) {
        lock.release();
        continue;
      }
      if (manifest && isExpired(manifest, limits))
        missing = 'the last one was older than runner.prepare.maxAgeHours';
      else if (manifest && (await isSound({ ...entry, manifest }))) {
        utimesSync(manifestFile(entry).path, new Date(), new Date());
        return { ...entry, manifest, release: () => lock.release() };
      } else if (existsSync(manifestFile(entry).path)) {
        missing = 'the last one was damaged';
        await this.withdraw(entry);
      }
      lock.release();
    }
    return { missing };
  }

  /** Only the holder of this lock makes the key's snapshot. `onWait` is called if another process has it now. */
  async lockKey(key: string, signal: AbortSignal, onWait: () => void): Promise<FileLock> {
    const lock = await tryLockFile(this.#lockPath(key));
    if (lock) return lock;
    onWait();
    return lockFile(this.#lockPath(key), 'exclusive', signal);
  }

  /** Adds the snapshot that `fill` saves, and holds it. If that throws, nothing is left. */
  async add(
    key: string,
    isolation: Isolation,
    fill: (location: SnapshotLocation) => Promise<Omit<Manifest, 'createdAt' | 'sample'>>,
  ): Promise<HeldSnapshot> {
    const id = `${key}-${shortName(isolation)}-${randomBytes(4).toString('hex')}`;
    const entry = { id, isolation, folder: join(this.#folder, id) };
    const lock = await lockFile(this.#lockPath(id), 'shared');
    try {
      await mkdir(entry.folder);
      const filled = await fill(entry);
      const { bytes, sample } = await readContents(entry.folder);
      const manifest = {
        ...filled,
        bytes: filled.bytes + bytes,
        sample,
        createdAt: new Date().toISOString(),
      };
      // After a power cut, a manifest must not stand for files that never reached the disk.
      if (sample.length > 0) await execa('sync', ['-f', entry.folder]);
      manifestFile(entry).write(manifest);
      return { ...entry, manifest, release: () => lock.release() };
    } catch (error) {
      lock.release();
      // Whatever cannot be removed now has no manifest, so the next eviction takes it.
      await this.#removeUnlessHeld(entry).catch(() => {});
      throw error;
    }
  }

  /** No claim finds it from now on. Those that hold it keep it, and it is evicted after them. */
  withdraw(snapshot: SnapshotLocation): Promise<void> {
    return rm(manifestFile(snapshot).path, { force: true });
  }

  /** Removes unfinished and expired snapshots, and then the least recently used until the rest fit. None that is held. */
  async evict(limits: Limits): Promise<void> {
    const whole = this.list();
    let bytes = whole.reduce((sum, { manifest }) => sum + manifest.bytes, 0);
    const expired = whole.filter(({ manifest }) => isExpired(manifest, limits));
    for (const snapshot of new Set([...expired, ...whole.toReversed()])) {
      if (!expired.includes(snapshot) && bytes <= limits.maxGb * 2 ** 30) break;
      if (await this.#removeUnlessHeld(snapshot)) bytes -= snapshot.manifest.bytes;
    }
    for (const entry of this.#entries()) {
      // It may be finished by the time that its maker lets go of it.
      if (!readManifest(entry)) await this.#removeUnlessHeld(entry, () => readManifest(entry) !== undefined);
    }
    for (const name of readdirSync(this.#folder).filter((one) => one.endsWith('.lock'))) {
      const path = join(this.#folder, name);
      if (!existsSync(path.slice(0, -'.lock'.length))) (await tryLockFile(path))?.remove();
    }
  }

  async #removeUnlessHeld(
    entry: Omit<Snapshot, 'manifest'>,
    isWanted = (): boolean => false,
  ): Promise<boolean> {
    const lock = await tryLockFile(this.#lockPath(entry.id));
    if (!lock) return false;
    try {
      if (isWanted()) return false;
      await this.withdraw(entry);
      const { snapshots } = backEndOf(entry);
      // An engine that is down keeps its image, and the folder stays as the record of it.
      if (snapshots && !(await snapshots.remove(entry).catch(() => false))) return false;
      await removeFolder(entry.folder);
      return true;
    } finally {
      lock.remove();
    }
  }

  #entries(): Omit<Snapshot, 'manifest'>[] {
    return readdirSync(this.#folder).flatMap((id) => {
      const isolation = Isolation.options.find((one) => shortName(one) === ID.exec(id)?.[2]);
      return isolation ? [{ id, isolation, folder: join(this.#folder, id) }] : [];
    });
  }

  #lockPath(name: string): string {
    return join(this.#folder, `${name}.lock`);
  }
}

function shortName(isolation: Isolation): string {
  return isolation.replace('builtin:', '');
}

async function isSound(snapshot: Snapshot): Promise<boolean> {
  if (snapshot.manifest.result === null) return true;
  return (
    looksWhole(snapshot.folder, snapshot.manifest) &&
    (await backEndOf(snapshot).snapshots?.isPresent(snapshot)) === true
  );
}
