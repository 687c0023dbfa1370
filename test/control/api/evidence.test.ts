import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import type { Client } from '../../../shared/client/client.ts';
import { hostCheck, startTestPlane, type TestItem } from '../../support/control-plane.ts';

const { activities, member, runner, newItem, newKey, stop } = await startTestPlane();
afterAll(stop);
const ci = await newKey('ci');

const CI_CHECK = {
  '.outerlayer/validators/e2e.yaml':
    'id: e2e\nkind: validation\nrow: E2E passes\nrun: { where: ci, emit: e2e }\n',
};
const OUT_OF_DATE = { state: 'fail', reason: expect.stringContaining('out of date') };

const emit = (by: Client, { params }: TestItem, name: string, result: 'pass' | 'fail', commit?: string) =>
  by.call('POST /v1/items/:item/results', { params, body: { name, result, commit } });

/** Pushes, and passes every planned check. */
async function build({ start, push }: TestItem, changes?: Record<string, string>) {
  const claim = await start();
  const head = push(changes);
  const { checks } = await activities.fixHeads(claim.ref);
  for (const name of checks) await claim.record(name, 'pass');
  await claim.succeed();
  return { head, checks };
}

describe("a runner's result", () => {
  test('is out of date once the head moves', async () => {
    const work = await newItem(hostCheck('unit'));
    await build(work);
    expect(await work.read()).toMatchObject({ verdict: 'pass', claims: [{ reason: 'Every check passes.' }] });
    const head = work.push();
    await emit(ci, work, 'other', 'pass', head);
    expect(await work.read()).toMatchObject({ rows: [OUT_OF_DATE], pullRequests: [{ head }] });
  });

  test('is out of date, and keeps its row, when a commit that it never saw was merged', async () => {
    const work = await newItem(hostCheck('unit', 'true', 'when: { paths: ["*.txt"] }'));
    await build(work);
    const head = work.push();
    work.origin.git('merge', work.branch);
    await emit(member, work, 'other', 'pass');
    expect(await work.read()).toMatchObject({
      rows: [OUT_OF_DATE],
      pullRequests: [{ head, state: 'merged' }],
    });
  });

  test("is out of date once the check's command changes, and not when only its level does", async () => {
    const work = await newItem(hostCheck('unit'));
    await build(work);
    const rowsAfter = async (files: ReturnType<typeof hostCheck>) => {
      work.origin.commit(files);
      await member.call('POST /v1/repositories', { body: { url: work.origin.folder, alone: true } });
      return (await work.read()).rows;
    };
    expect(await rowsAfter(hostCheck('unit', 'true', 'level: info'))).toMatchObject([
      { state: 'pass', level: 'info' },
    ]);
    expect(await rowsAfter(hostCheck('unit', 'false'))).toMatchObject([OUT_OF_DATE]);
  });

  test('is taken only for a planned check, and cannot come from the build', async () => {
    const work = await newItem(hostCheck('unit'));
    const claim = await work.start();
    await expect(claim.record('unit', 'pass')).rejects.toMatchObject({ code: 'heads_not_fixed' });
    await emit(claim.build, work, 'unit', 'pass', work.push());
    await activities.fixHeads(claim.ref);
    await expect(claim.record('other', 'pass')).rejects.toMatchObject({ code: 'check_not_planned' });
    await claim.succeed();
    expect((await work.read()).verdict).toBe('flag');
  });
});

describe('the plan', () => {
  test('comes from the governing commit, whatever the build or the default branch changed since', async () => {
    const work = await newItem(hostCheck('unit', 'npm test'));
    const claim = await work.start();
    work.push(hostCheck('unit', 'true'));
    work.origin.commit(hostCheck('late'));
    await activities.fixHeads(claim.ref);
    const { checks } = await runner.call('GET /v1/claims/:claim/plan', { params: claim.params });
    expect(checks).toEqual([{ name: 'unit', command: 'npm test' }]);
  });

  test('leaves out a check whose paths did not change, and its row outlasts the merge', async () => {
    const scoped = (id: string) => hostCheck(id, 'true', `when: { paths: ["${id}/**"] }`);
    const work = await newItem({ ...scoped('web'), ...scoped('api') });
    expect((await build(work, { 'web/a.ts': 'a' })).checks).toEqual(['web']);
    expect(await member.call('GET /v1/items/:item/changes', { params: work.params })).toEqual({
      changes: [{ repository: work.repository, paths: ['web/a.ts'] }],
    });
    work.origin.git('merge', work.branch);
    await emit(member, work, 'other', 'pass');
    expect(await work.read()).toMatchObject({
      rows: [{ id: 'web', state: 'pass' }],
      pullRequests: [{ state: 'merged' }],
    });
  });
});

describe('a recorded result', () => {
  test('from CI must name its commit, and counts only at the head', async () => {
    const work = await newItem(CI_CHECK);
    const { head } = await build(work);
    await expect(emit(ci, work, 'e2e', 'pass')).rejects.toMatchObject({ code: 'commit_required' });
    await emit(ci, work, 'e2e', 'pass', work.origin.head());
    expect((await work.read()).rows).toMatchObject([OUT_OF_DATE]);
    await emit(ci, work, 'e2e', 'pass', head);
    expect((await work.read()).verdict).toBe('pass');
    await emit(ci, work, 'e2e', 'fail', head);
    expect((await work.read()).rows).toMatchObject([
      { state: 'fail', reason: 'Recorded as a fail by CI (ci).' },
    ]);
  });

  test('from a person belongs to the head that the forge has at that time', async () => {
    const work = await newItem(CI_CHECK);
    await build(work);
    const head = work.push();
    await emit(member, work, 'e2e', 'pass');
    expect(await work.read()).toMatchObject({ verdict: 'pass', pullRequests: [{ head }] });
  });

  test('cannot have a reserved name', async () => {
    await expect(emit(member, await newItem(), 'criteria', 'pass')).rejects.toMatchObject({
      code: 'reserved_name',
    });
  });
});

test('a build records criteria only while there are none, and findings under its own name', async () => {
  const { params, start, read } = await newItem();
  const { build: agent } = await start();
  const put = (by: Client, text: string) =>
    by.call('PUT /v1/items/:item/criteria', { params, body: { criteria: [{ id: 'AC-1', text }] } });
  await put(agent, 'first');
  await expect(put(agent, 'easier')).rejects.toMatchObject({ code: 'criteria_exist' });
  const finding = { title: 'Slow', severity: 'low' };
  await agent.call('POST /v1/items/:item/findings', { params, body: { findings: [finding] } });
  expect(await read()).toMatchObject({
    criteria: [{ text: 'first' }],
    criteriaByAgent: true,
    findings: [{ ...finding, recorder: 'item' }],
  });
  await put(member, 'second');
  expect(await read()).toMatchObject({ criteria: [{ text: 'second' }], criteriaByAgent: false });
});

test('open-pr refuses until there is a claim, a branch and a commit, and then edits what it opened', async () => {
  const { origin, params, branch, start, push, read } = await newItem();
  const open = (by: Client, body = {}) => by.call('PUT /v1/items/:item/pull-request', { params, body });
  await expect(open(member)).rejects.toMatchObject({ code: 'no_live_claim' });
  const { build: agent, ref } = await start();
  await expect(open(agent)).rejects.toMatchObject({ code: 'branch_not_pushed' });
  origin.git('branch', branch);
  await expect(open(agent)).rejects.toMatchObject({ code: 'no_commits' });
  push();
  await expect(open(agent, { repository: 'a/b' })).rejects.toMatchObject({ code: 'repository_not_in_claim' });
  renameSync(origin.folder, `${origin.folder}-gone`);
  await expect(open(agent)).rejects.toMatchObject({ code: 'forge_refused' });
  renameSync(`${origin.folder}-gone`, origin.folder);

  expect(await open(agent, { title: 'Mine' })).toMatchObject({ number: 1, title: 'Mine' });
  await open(agent, { body: 'Why' });
  const head = push();
  await activities.fixHeads(ref);
  expect((await read()).pullRequests).toMatchObject([{ number: 1, title: 'Mine', head }]);
});

test('a read needs no origin, and a row says so while the validators cannot be read at all', async () => {
  let plane = await startTestPlane();
  const { folder, keys: known } = plane;
  const { origin, params } = await plane.newItem(CI_CHECK);
  const firstRow = async () => (await plane.member.call('GET /v1/items/:item', { params })).rows[0];
  const restart = async () => {
    await plane.stop();
    plane = await startTestPlane({ folder, known });
  };
  renameSync(origin.folder, `${origin.folder}-gone`);
  await restart();
  expect(await firstRow()).toMatchObject({ text: expect.not.stringContaining('validators'), state: 'fail' });
  rmSync(join(folder, 'mirrors'), { recursive: true });
  await restart();
  expect(await firstRow()).toMatchObject({ id: 'policy:error', code: 'unreadable', state: 'fail' });
  renameSync(`${origin.folder}-gone`, origin.folder);
  expect(await firstRow()).toMatchObject({ text: expect.not.stringContaining('validators'), state: 'fail' });
  await plane.stop();
});
