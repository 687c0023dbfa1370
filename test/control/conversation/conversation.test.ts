import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { failed } from '../../../shared/claims/failed.ts';
import { renderComment } from '../../../shared/evidence/comment.ts';
import { hostCheck, startTestPlane, type TestItem } from '../../support/control-plane.ts';

const { member, runner, activities, newKey, newItem, stop } = await startTestPlane();
afterAll(stop);

const UNANSWERED = failed('awaiting_answer', 'It asked.');

async function asking(item: TestItem, text = 'EUR or USD?') {
  const claim = await item.start();
  const ask = (text: string) =>
    claim.build.call('POST /v1/items/:item/question', { params: item.params, body: { text } });
  return { ...claim, ask, question: await ask(text) };
}

const answer = ({ params }: TestItem, body: object = {}, by = member) =>
  by.call('POST /v1/items/:item/answer', { params, body: { text: 'EUR', ...body } });
const advance = ({ item }: TestItem) => activities.advanceItem({ factory: 'local', item });
const endings = async (item: TestItem) =>
  (await item.read()).claims.map(({ status, code }) => code ?? status);

test('a question holds the verdict and the automations, whatever has failed, and stays text in the comment', async () => {
  const item = await newItem(hostCheck('unit'), { automations: true });
  const claim = await item.start();
  item.push();
  await activities.fixHeads(claim.ref);
  await claim.record('unit', 'fail', 'exit_status');
  await claim.succeed();
  await member.call('POST /v1/items/:item/cancel', { params: item.params });
  await activities.release((await asking(item, '```\n@team Which?')).ref, UNANSWERED);

  const shown = await item.read();

  expect([shown.verdict, shown.headline]).toEqual([
    'waiting',
    'Waiting: the agent has asked a question; 1 check failed',
  ]);
  expect(renderComment(shown)).toMatch(/````\w*\n +```\n +@team Which\?\n +````/);
  expect(await advance(item)).toEqual({ awaitsAnswer: true, itemUrl: expect.any(String) });
});

test.each([
  ['after the claim has given up its slot', false],
  ['just before that', true],
])('an answer %s starts an amend, also with the automations off', async (_name, isEarly) => {
  const item = await newItem();
  const { ref } = await asking(item);
  if (isEarly) await answer(item);
  await activities.release(ref, UNANSWERED);
  if (!isEarly) await answer(item);
  expect(await advance(item)).toMatchObject({ queue: 'amend' });
  expect(await endings(item)).toEqual(['awaiting_answer', 'waiting']);
});

test('only a member answers, and only the question that they read', async () => {
  const item = await newItem();
  const { build, ask, question } = await asking(item);
  expect(await ask('EUR or USD?')).toEqual(question);
  const more = await ask('With tax?');
  expect(more.text).toBe('EUR or USD?\n\nWith tax?');

  await expect(answer(item, {}, build)).rejects.toMatchObject({ status: 403 });
  await expect(answer(item, {}, await newKey('ci'))).rejects.toMatchObject({ status: 403 });
  await expect(answer(item, { question: question.id })).rejects.toMatchObject({ code: 'question_changed' });
  await member.call('POST /v1/items/:item/comments', {
    params: item.params,
    body: { body: 'Hm.', amend: false },
  });
  expect((await item.read()).question).toEqual(more);
  await answer(item, { question: more.id });
  expect((await item.read()).question).toBeUndefined();
});

test("a host hears of what others write and not of its own writes, and asks again during the asker's turn", async () => {
  const item = await newItem();
  const { params } = await asking(item);
  const revision = async () => (await runner.call('GET /v1/claims/:claim/revision', { params })).revision;
  const inbox = () => runner.call('GET /v1/claims/:claim/inbox', { params });
  const before = await revision();
  await runner.call('PUT /v1/claims/:claim/model-use', { params, body: {} });
  expect(await revision()).toBe(before);

  const held = runner.call('GET /v1/claims/:claim/revision', { params, query: { after: before } });
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() });
  onTestFinished(() => void vi.useRealTimers());
  await answer(item);
  expect((await held).revision).toBeGreaterThan(before);
  expect(await inbox()).toMatchObject({ messages: [], isAskersTurn: true });
  vi.setSystemTime(Date.now() + 5000);
  expect(await inbox()).toMatchObject({
    messages: [{ text: expect.stringContaining('EUR') }],
    isAskersTurn: false,
  });
});

test('a host that is lost during a question is not replaced until the answer', async () => {
  const item = await newItem();
  await activities.release((await asking(item)).ref, failed('host_lost', 'Gone.'));
  expect([await endings(item), (await item.read()).verdict]).toEqual([['awaiting_answer'], 'waiting']);
});

test.each(['cancel', 'close'] as const)('a %s withdraws the question', async (action) => {
  const item = await newItem();
  await activities.release((await asking(item)).ref, UNANSWERED);
  await member.call(`POST /v1/items/:item/${action}`, { params: item.params });
  expect([await item.read(), await advance(item)]).toMatchObject([{ verdict: 'flag' }, null]);
});

test('a comment that comes after the command has ended is in no inbox', async () => {
  const item = await newItem(undefined, { automations: true });
  const claim = await item.start();
  item.push();
  await activities.fixHeads(claim.ref);
  await member.call('POST /v1/items/:item/comments', {
    params: item.params,
    body: { body: 'One more thing.' },
  });
  expect(
    await claim.build.call('POST /v1/items/:item/inbox', { params: item.params, body: {} }),
  ).toMatchObject({ messages: [] });
  expect(await runner.call('GET /v1/claims/:claim/inbox', { params: claim.params })).toMatchObject({
    messages: [],
  });
  await claim.succeed();
  expect(await endings(item)).toEqual(['succeeded', 'waiting']);
});

test('a paused item starts no claim by itself, not even for a lost host, until it is resumed', async () => {
  const item = await newItem(undefined, { automations: true });
  const claim = await item.start();
  await member.call('POST /v1/items/:item/pause', { params: item.params });
  await activities.release(claim.ref, failed('host_lost', 'Gone.'));
  expect([await advance(item), (await item.read()).paused?.by]).toEqual([null, expect.any(String)]);
  await member.call('POST /v1/items/:item/resume', { params: item.params });
  expect(await advance(item)).toMatchObject({ queue: 'build' });
});

test("an attachment's name leads nowhere else, and only a member attaches, within the limit", async () => {
  const item = await newItem();
  const attach = (name: string, body = Buffer.from('x'), by = member) =>
    by.call('POST /v1/items/:item/attachments', { params: item.params, query: { name }, body });
  const names = [
    '../../.ssh/id',
    'C:\\Users\\a\\Screen Shot 1.PNG',
    '..',
    '-rf $(x).log',
    '图.png',
    '图.png',
    `${'é'.repeat(200)}.txt`,
  ];
  const stored = [];
  for (const name of names) stored.push((await attach(name)).name);
  expect(stored).toEqual([
    'id',
    'Screen-Shot-1.PNG',
    'file',
    'rf-x-.log',
    '图.png',
    '图-2.png',
    `${'é'.repeat(48)}.txt`,
  ]);
  await expect(attach('a', Buffer.alloc(26 * 2 ** 20))).rejects.toMatchObject({ code: 'too_large' });
  await expect(attach('a', undefined, (await item.start()).build)).rejects.toMatchObject({ status: 403 });
});
