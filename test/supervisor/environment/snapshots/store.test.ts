import { readdirSync, rmSync, truncateSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { manifestFile } from '../../../../supervisor/environment/snapshots/manifest.ts';
import { SnapshotStore, type HeldSnapshot } from '../../../../supervisor/environment/snapshots/store.ts';
import { RunnerFolder } from '../../../../supervisor/job/runner-folder.ts';
import { temporaryFolder } from '../../../support/git.ts';

const MIB = 2 ** 20;
const LIMITS = { maxAgeHours: 24, maxGb: 20 };
const keyOf = (letter: string) => letter.repeat(24);

function newStore() {
  const runner = new RunnerFolder(temporaryFolder());
  const store = new SnapshotStore(runner);
  const add = (letter: string, meanwhile: () => unknown = () => {}) =>
    store.add(keyOf(letter), 'builtin:bubblewrap', async ({ folder }) => {
      writeFileSync(join(folder, 'file'), Buffer.alloc(MIB, 1));
      await meanwhile();
      return {
        factory: 'local',
        repository: letter,
        commit: '',
        bytes: 0,
        result: { exports: [] },
        found: { patterns: [], digest: '' },
      };
    });
  const names = () =>
    store
      .list()
      .map(({ manifest }) => manifest.repository)
      .sort();
  return { store, add, names, files: () => readdirSync(runner.subfolder('snapshots')) };
}

function age(snapshot: HeldSnapshot, hours: number) {
  manifestFile(snapshot).write({
    ...snapshot.manifest,
    createdAt: new Date(Date.now() - hours * 3_600_000).toISOString(),
  });
}

test('a snapshot past its age is not found, and is evicted once nobody holds it', async () => {
  const { store, add, names, files } = newStore();
  const snapshot = await add('a');
  age(snapshot, 25);
  expect(await store.find(keyOf('a'), LIMITS)).toEqual({ missing: expect.stringContaining('maxAgeHours') });
  await store.evict(LIMITS);
  expect(names()).toEqual(['a']);
  snapshot.release();
  await store.evict(LIMITS);
  expect(files()).toEqual([]);
});

test('past the size limit, the least recently used that nobody holds go first', async () => {
  const { store, add, names } = newStore();
  for (const [index, letter] of ['a', 'b', 'c', 'd'].entries()) {
    const snapshot = await add(letter);
    utimesSync(manifestFile(snapshot).path, index, index);
    if (letter !== 'a') snapshot.release();
  }
  ((await store.find(keyOf('b'), LIMITS)) as HeldSnapshot).release();
  await store.evict({ ...LIMITS, maxGb: 3.5 / 1024 });
  expect(names()).toEqual(['a', 'b', 'd']);
  await store.evict({ ...LIMITS, maxGb: 0.5 / 1024 });
  expect(names()).toEqual(['a']);
});

test('one that is being made is neither found nor evicted, and a failure leaves nothing', async () => {
  const { store, add, names, files } = newStore();
  const failing = add('a', async () => {
    await store.evict(LIMITS);
    expect(files()).toHaveLength(2);
    expect(await store.find(keyOf('a'), LIMITS)).toHaveProperty('missing');
    expect(names()).toEqual([]);
    throw new Error('ENOSPC');
  });
  await expect(failing).rejects.toThrow('ENOSPC');
  expect(files()).toEqual([]);
});

test.for<[string, (folder: string) => void]>([
  ['a file is gone', (folder) => rmSync(join(folder, 'file'))],
  ['a file is cut short', (folder) => truncateSync(join(folder, 'file'))],
  ['its manifest is cut short', (folder) => truncateSync(join(folder, 'snapshot.json'), 20)],
])('a snapshot is damaged when %s', async ([, damage]) => {
  const { store, add, files } = newStore();
  const snapshot = await add('a');
  snapshot.release();
  damage(snapshot.folder);
  expect(await store.find(keyOf('a'), LIMITS)).toEqual({ missing: 'the last one was damaged' });
  await store.evict(LIMITS);
  expect(files()).toEqual([]);
});

test("a key's lock has one holder, and a wait for it can be given up", async () => {
  const { store } = newStore();
  const [onWait, stopping, never] = [vi.fn(), new AbortController(), new AbortController().signal];
  const first = await store.lockKey(keyOf('a'), never, onWait);
  const given = store.lockKey(keyOf('a'), stopping.signal, onWait);
  const second = store.lockKey(keyOf('a'), never, onWait);
  await expect.poll(() => onWait.mock.calls.length).toBe(2);
  stopping.abort(new Error('cancelled'));
  await expect(given).rejects.toThrow('cancelled');
  first.remove();
  const held = await second;
  const third = store.lockKey(keyOf('a'), never, onWait);
  await expect.poll(() => onWait.mock.calls.length).toBe(3);
  held.remove();
  (await third).remove();
});
