import { execFileSync } from 'node:child_process';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { afterAll, expect, test, vi } from 'vitest';
import { prunePatches } from '../../../control/store/retention.ts';
import { discardedBlobs } from '../../../control/store/uploads.ts';
import { now } from '../../../control/store/values.ts';
import { Unreachable } from '../../../shared/client/client.ts';
import { Refusal } from '../../../shared/errors.ts';
import { Checkpoints } from '../../../supervisor/checkpoints/checkpoints.ts';
import { unsentFile } from '../../../supervisor/checkpoints/outbox.ts';
import { JobFolder } from '../../../supervisor/job/job-folder.ts';
import { startTestPlane, type TestItem } from '../../support/control-plane.ts';
import { temporaryFolder, type Files } from '../../support/git.ts';

const { plane, member, runner, newKey, newItem, stop } = await startTestPlane();
afterAll(stop);

let clock = Date.now();

/** A running claim, and a clone that plays its checkout. */
async function building(item: TestItem) {
  const claim = await item.start();
  const clone = item.origin.clone();
  const from = clone.git('rev-parse', 'HEAD');
  function checkpoint(files: Files, after?: string) {
    const commit = clone.git('commit-tree', '-p', from, '-m', 'Edits', `${clone.commit(files)}^{tree}`);
    const input = [commit, `^${from}`, ...(after ? [`^${after}`] : []), ''].join('\n');
    const body = execFileSync('git', ['pack-objects', '-q', '--revs', '--thin', '--shallow', '--stdout'], {
      cwd: clone.folder,
      input,
    });
    const query = { commit, from, after, savedAt: new Date(++clock).toISOString() };
    return {
      commit,
      send: (by = runner) =>
        by.call('PUT /v1/claims/:claim/checkpoint', { params: claim.params, query, body }),
    };
  }
  const patch = async () =>
    text(
      await member.call('GET /v1/items/:item/claims/:claim/patch', {
        params: { ...item.params, ...claim.params },
      }),
    );
  return { ...claim, checkpoint, patch };
}

test("a dead supervisor's unsent checkpoint is delivered when no newer one could be taken", async () => {
  const item = await newItem();
  const { params } = await item.start();
  const folder = new JobFolder(temporaryFolder());
  const query = { repository: item.repository, savedAt: now(), leftOut: 3 };
  unsentFile(folder, item.repository).write({ query });
  await new Checkpoints({ api: runner, ...params, folder }, []).deliver();
  expect((await item.read()).patches).toMatchObject([{ leftOut: 3 }]);
});

test('increments add up, one that comes twice or late changes nothing, and one with a gap is refused', async () => {
  const claim = await building(await newItem());
  const first = claim.checkpoint({ 'a.txt': 'one\n' });
  const second = claim.checkpoint({ 'b.txt': 'two\n' }, first.commit);
  await expect(second.send()).rejects.toMatchObject({ code: 'checkpoint_gap' });
  for (const one of [first, second, second, first]) await one.send();
  expect((await claim.patch()).match(/^\+\w+/gm)).toEqual(['+one', '+two']);
});

test('a checkpoint is read once the bucket is back, and not taken for damaged', async () => {
  const claim = await building(await newItem());
  await claim.checkpoint({ 'a.txt': 'one\n' }).send();
  const away = () =>
    new Readable({
      read() {
        this.destroy(new Refusal(503, 'blobs_away', 'The bucket is away.'));
      },
    });
  const read = vi.spyOn(plane.services.blobs, 'read').mockImplementation(away);
  await expect(claim.patch().finally(() => read.mockRestore())).rejects.toBeInstanceOf(Unreachable);
  expect(await claim.patch()).toContain('+one');
});

test("only its own host delivers an ended claim's checkpoint, which never replaces a later claim's", async () => {
  const item = await newItem();
  const lost = await building(item);
  await lost.succeed();
  const next = await building(item);
  await next.checkpoint({ 'a.txt': 'newer\n' }).send();
  const late = lost.checkpoint({ 'a.txt': 'older\n' });

  await expect(late.send(await newKey('runner', 'other'))).rejects.toMatchObject({
    code: 'not_claim_holder',
  });
  await late.send();

  expect((await item.read()).patches).toMatchObject([
    { claim: lost.ref.claim, current: false },
    { claim: next.ref.claim, current: true },
  ]);
  expect(await lost.patch()).toContain('+older');
  const digest = { turns: 1, tokens: {}, costUsd: null, commands: [], edits: [] };
  const session = { params: { ...lost.params, id: 'late' }, body: { subagent: false, digest } };
  await expect(runner.call('PUT /v1/claims/:claim/sessions/:id', session)).rejects.toMatchObject({
    code: 'claim_ended',
  });
});

test('the patch applies to the branch after a person has pushed to the lines beside it', async () => {
  const item = await newItem({ 'a.txt': 'one\ntwo\nthree\n' });
  const claim = await building(item);
  await claim.checkpoint({ 'a.txt': 'one\ntwo\nTHREE\n' }).send();
  item.push({ 'a.txt': 'ONE\ntwo\nthree\n' });
  await claim.succeed();
  expect(await claim.patch()).toContain(' ONE\n two\n-three\n+THREE\n');
});

test('the packs of a checkpoint that is replaced or past its time are discarded', async () => {
  const item = await newItem();
  const claim = await building(item);
  const discarded = async () => (await discardedBlobs(plane.services.db)).length;
  const first = claim.checkpoint({ 'a.txt': 'one\n' });
  await first.send();
  await claim.checkpoint({ 'b.txt': 'two\n' }, first.commit).send();
  expect(await discarded()).toBe(0);
  await claim.checkpoint({ 'c.txt': 'three\n' }).send();
  expect(await discarded()).toBe(2);

  await claim.succeed();
  await member.call('POST /v1/items/:item/close', { params: item.params });
  await prunePatches(plane.services.db, now(1000));
  expect((await item.read()).patches).toBeUndefined();
  expect(await discarded()).toBeGreaterThanOrEqual(3);
});
