import { expect, test } from 'vitest';
import { statesOf } from '../../support/home.ts';
import { startBacklog, type Backlog } from './harness.ts';

const commentsOf = async ({ member }: Backlog, item: number) =>
  (await member.call('GET /v1/items/:item/comments', { params: { item } })).entries;

test('an edit is recorded with the old text, and is found by its new text', async () => {
  const backlog = await startBacklog();
  const { create, edit, list } = backlog;
  const item = await create({ title: 'Add drak mode', body: 'Stays\n```\nGoes' });
  const criteria = [{ id: 'AC-1', text: 'It is dark' }];
  expect(
    await edit(item, { title: 'Add dark mode', body: 'Stays\n````', criteria, priority: 'low' }),
  ).toMatchObject({
    title: 'Add dark mode',
    criteria,
    priority: 'low',
  });
  await edit(item, { title: 'Add dark mode', criteria, after: [] });

  const [record, ...others] = await commentsOf(backlog, item);
  expect([record!.author, record!.delivery, others]).toEqual(['admin', undefined, []]);
  expect(record!.body.split('\n\n')).toEqual([
    "Edited the item's title:",
    '```text\n- Add drak mode\n+ Add dark mode\n```',
    "Edited the item's description:",
    '`````text\n- ```\n- Goes\n+ ````\n`````',
    "Edited the item's criteria:",
    '```text\n+ AC-1: It is dark\n```',
    'Set the priority to low.',
  ]);
  expect([await list({ search: 'drak' }), await list({ search: 'dark' })]).toMatchObject([[], [{ item }]]);
});

test('an edit outdates the checks and the proof of a changed criterion, and a claim with no agent renews them', async () => {
  const { member, create, edit, read, build, start } = await startBacklog();
  const criteria = ['AC-1', 'AC-2'].map((id) => ({ id, text: `${id} shows`, proof: 'log' }));
  const item = await create({ criteria, build: true });
  await build(item);
  const prove = (id: string) =>
    member.call('POST /v1/items/:item/artifacts', {
      params: { item },
      query: { name: 'a.log', kind: 'log', for: id },
      body: Buffer.from('x'),
    });
  for (const { id } of criteria) await prove(id);
  expect((await edit(item, { priority: 'urgent' })).verdict).toBe('pass');

  const edited = await edit(item, {
    criteria: [criteria[0], { ...criteria[1], text: 'Something else shows' }],
  });
  expect(edited.verdict).toBe('flag');
  expect(edited.rows.map(({ id, state }) => [id, state])).toEqual([
    ['unit', 'fail'],
    ['proof:AC-1', 'pass'],
    ['proof:AC-2', 'fail'],
    ['build:requests', 'not_checkable'],
  ]);
  expect(edited.artifacts.map(({ current }) => current)).toEqual([true, false]);

  await (await start(item)).finish();
  await prove('AC-2');
  expect(await read(item)).toMatchObject({
    verdict: 'pass',
    claims: [{}, { queue: 'amend', requestedBy: 'record-proofs-again' }],
  });
});

test('a running agent is told of an edit, and one that has not read it is followed by an amend', async () => {
  const { runner, create, edit, read, start } = await startBacklog();
  const item = await create({ build: true });
  const claim = await start(item);
  await edit(item, { body: 'Use EUR' });
  const { messages } = await runner.call('GET /v1/claims/:claim/inbox', claim);
  expect(messages).toMatchObject([{ author: 'admin', text: expect.stringContaining('+ Use EUR') }]);
  claim.push();
  await claim.finish();
  expect((await read(item)).claims).toMatchObject([{}, { queue: 'amend', requestedBy: 'admin' }]);
  expect(statesOf(await read(item))).toMatchObject({ 'build:requests': 'waiting' });
});

test('a closed item, a blank title and the key of a build are refused', async () => {
  const { member, create, edit, start } = await startBacklog();
  const item = await create({ build: true });
  await expect(edit(item, { title: 'Easier' }, await (await start(item)).key())).rejects.toMatchObject({
    code: 'forbidden',
  });
  await expect(edit(item, { title: ' ' })).rejects.toMatchObject({ code: 'bad_request' });
  await member.call('POST /v1/items/:item/close', { params: { item } });
  await expect(edit(item, { title: 'Late' })).rejects.toMatchObject({ code: 'item_closed' });
});

test("a corrected title reaches the pull request on plain git, and leaves a merged item's verdict alone", async () => {
  const { create, edit, build, merge, read } = await startBacklog();
  const item = await create({ title: 'Add drak mode', build: true, automations: false });
  await build(item);
  expect(await edit(item, { title: 'Add dark mode' })).toMatchObject({
    pullRequests: [{ title: 'Add dark mode' }],
  });

  const other = await create({ build: true });
  await build(other);
  await merge(other);
  await edit(other, { title: 'A better title' });
  expect(await read(other)).toMatchObject({ state: 'merged', verdict: 'pass' });
});
