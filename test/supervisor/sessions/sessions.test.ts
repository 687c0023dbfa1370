import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { afterAll, expect, test } from 'vitest';
import type { ReadMode } from '../../../supervisor/sessions/options.ts';
import { storeOfItem } from '../../../supervisor/sessions/store.ts';
import { BuildSessions } from '../../../supervisor/sessions/build-sessions.ts';
import { Transcripts } from '../../../supervisor/sessions/transcripts.ts';
import { SecretSearch } from '../../../supervisor/secrets/search.ts';
import { bubblewrap, defaultAgent, start, temporaryFolder } from '../sandboxes/harness.ts';
import { startTestPlane } from '../../support/control-plane.ts';
import { sync } from './sync.ts';

const { member, newItem, newKey, stop } = await startTestPlane();
afterAll(stop);

const MAIN = readFileSync(new URL('../agents/claude/transcripts/main.jsonl', import.meta.url), 'utf8');
const MIB = 2 ** 20;

async function stored(item: number, id: string) {
  return text(await member.call('GET /v1/items/:item/sessions/:id/transcript', { params: { item, id } }));
}

test('the stored transcript follows a file that grows, shrinks, is rewritten or is synced by its build', async () => {
  const { item, start: startClaim, read } = await newItem();
  const { build: api } = await startClaim();
  const sandbox = await start(bubblewrap);
  const root = `${sandbox.paths.home}/projects`;
  const options = {
    sandbox,
    agent: defaultAgent,
    store: storeOfItem(api, item),
    builder: {},
    folder: temporaryFolder(),
    secrets: new SecretSearch([]),
    note: (line: string) => expect.fail(line),
  };
  const transcripts = new Transcripts(options, root);
  const after = async (content: string, mode: ReadMode = 'new lines') => {
    await sandbox.put(`${root}/p/s.jsonl`, content);
    await transcripts.read(await sandbox.list(root, 10), mode, new AbortController().signal);
    await transcripts.upload();
    return stored(item, 's');
  };
  const head = `${MAIN.split('\n').slice(0, 3).join('\n')}\n`;

  expect(await after(MAIN.slice(0, head.length + 20))).toBe(head);
  expect(await after(MAIN)).toBe(MAIN);
  expect(await after(head)).toBe(head);
  expect((await read()).sessions).toMatchObject([{ turns: 1 }]);
  await sync(api, item, 's', '{}\n');
  expect(await after(MAIN)).toBe(MAIN);
  const changedEarly = MAIN.replace('Looking.', 'Reading.');
  expect(await after(changedEarly, 'whole files')).toBe(changedEarly);
});

test('a transcript whose last reading fails is marked, with its cost, until one reaches its end', async () => {
  const { item, start: startClaim, read } = await newItem();
  const { build: api } = await startClaim();
  const sandbox = await start(bubblewrap);
  await sandbox.put(`${sandbox.paths.home}/.claude/projects/p/s.jsonl`, MAIN);
  let isBroken = true;
  const sessions = new BuildSessions({
    sandbox: {
      ...sandbox,
      get: (...args) => (isBroken ? Promise.reject(new Error('Gone')) : sandbox.get(...args)),
    },
    agents: [defaultAgent],
    store: storeOfItem(api, item),
    folder: temporaryFolder(),
    secrets: new SecretSearch([]),
    note: () => {},
  });
  const after = async () => {
    await sessions.finishReading();
    await sessions.upload();
    return (await read()).sessions;
  };

  expect(await after()).toMatchObject([
    { incomplete: 'The runner failed at reading it: Gone', cost: { complete: false } },
  ]);
  isBroken = false;
  const [whole] = await after();
  expect([whole!.incomplete, whole!.cost]).toEqual([undefined, { usd: 0.018, complete: true }]);
});

test("past an item's room for commands, a session keeps its cost and is marked", async () => {
  const { item, read } = await newItem();
  const command = { command: 'x'.repeat(100_000), status: 'ok', turn: 1, index: 0, at: 0 } as const;
  const commands = Array.from({ length: 120 }, () => command);
  const digest = { turns: 1, tokens: {}, costUsd: 1, commands, edits: [] };

  for (const id of ['a', 'b', 'c'])
    await member.call('PUT /v1/items/:item/sessions/:id', {
      params: { item, id },
      body: { subagent: false, digest },
    });

  const { sessions, cost } = await read();
  expect(sessions.map(({ incomplete }) => incomplete)).toEqual([
    undefined,
    undefined,
    expect.stringContaining('32 MiB'),
  ]);
  expect(cost).toEqual({ usd: 3, complete: true });
});

test('a piece that is sent twice is stored once, and a gap or a large piece is refused', async () => {
  const { item, read } = await newItem();
  await sync(member, item, 's', '');
  const send = (offset: number, piece: string) =>
    member.call('PUT /v1/items/:item/sessions/:id/transcript', {
      params: { item, id: 's' },
      query: { copy: 'a', offset },
      body: Buffer.from(piece),
    });

  await send(0, 'ab');
  await send(2, 'cd');
  await send(0, 'ab');
  await expect(send(5, 'f')).rejects.toMatchObject({ code: 'transcript_gap' });
  await expect(send(4, 'x'.repeat(MIB + 1))).rejects.toMatchObject({ code: 'too_large' });

  expect(await stored(item, 's')).toBe('abcd');
  expect((await read()).cost).toEqual({ usd: 0, complete: false });
});

test("CI syncs nothing, and a build leaves a member's session alone", async () => {
  const { item, start: startClaim } = await newItem();
  await sync(member, item, 's', '{}\n');

  await expect(sync(await newKey('ci'), item, 't', '')).rejects.toMatchObject({ code: 'forbidden' });
  await expect(sync((await startClaim()).build, item, 's', '')).rejects.toMatchObject({
    code: 'session_of_member',
  });
});
