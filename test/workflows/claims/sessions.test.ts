import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { TestRepository } from '../../support/git.ts';
import { COMMIT_AND_PUSH, gate, hostCheck, statesOf, TestHome } from '../../support/home.ts';
import { shareStack } from '../../support/shared-stack.ts';

const fixture = (name: string) =>
  readFileSync(new URL(`../../supervisor/agents/claude/transcripts/${name}.jsonl`, import.meta.url), 'utf8');
const [MAIN, SUBAGENT] = [fixture('main'), fixture('subagent')];
const SECRET = `ghp_${'aB3dE6gH9'.repeat(4)}`;
const PROJECT = '~/.claude/projects/p';
const CUT_OFF = `{"type":"user","message":{"content":"${SECRET.slice(0, 30)}\n`;

const FILES = {
  'main.jsonl': CUT_OFF + MAIN.replace('Looking.', `The token is ${SECRET}`),
  'subagent.jsonl': SUBAGENT,
  '.outerlayer/validators/ran.yaml':
    'id: ran\nkind: validation\nrow: Git ran\nrequire:\n  session.ran: { command: git status }\n',
  ...hostCheck(
    'input',
    'cd "$OUTERLAYER_EVAL_INPUT" && cat activity.json && echo && find sessions -type f -exec cat {} +',
  ),
};

const plant = (id: string) =>
  `mkdir -p ${PROJECT}/${id}/subagents && cp main.jsonl ${PROJECT}/${id}.jsonl && cp subagent.jsonl ${PROJECT}/${id}/subagents/agent-a.jsonl`;

const stack = shareStack();

async function stackWith(command: string) {
  const { home } = await stack();
  const item = await home.item(TestRepository.create(FILES), { overrides: { command } });
  const transcript = async (id: string) =>
    text(await home.api().call('GET /v1/items/:item/sessions/:id/transcript', { params: { item, id } }));
  const input = async () => {
    const { stdout } = await home.cli('work', 'logs', '--item', item, '--name', 'checks/input.log');
    const [activity, ...lines] = stdout.split('\n');
    return { activity: JSON.parse(activity!), lines };
  };
  return { home, item, transcript, input };
}

test('a session shows while its build runs, and its rest reaches the rule and the check', async () => {
  const start = `mkdir -p ${PROJECT} && { head -n 5 main.jsonl; sed -n 6p main.jsonl | head -c 90; } > ${PROJECT}/s.jsonl`;
  const { home, item, transcript, input } = await stackWith(
    `${start}; ${gate('go')}; ${plant('s')}; ${COMMIT_AND_PUSH}`,
  );
  await home.build(item);

  await expect
    .poll(() => home.show(item))
    .toMatchObject({ sessions: [{ traceId: 's', turns: 1 }], claims: [{ status: 'running' }] });
  home.openGate('go');
  const shown = await home.ended(item);

  expect(shown.sessions).toMatchObject([
    { traceId: 's', subagent: false, turns: 6, tokens: { 'claude-sonnet-4-6': { output: 120 } } },
    { traceId: 's_agent-a', subagent: true, turns: 2 },
  ]);
  expect(shown.cost).toEqual({ usd: 0.024, complete: true });
  expect(shown.rows).toContainEqual(
    expect.objectContaining({ id: 'ran', state: 'pass', reportedByBuild: true }),
  );
  const kept = `{"type":"unreadable"}\n${MAIN.replace('Looking.', 'The token is [REDACTED]')}`;
  expect(await transcript('s')).toBe(kept);
  expect(home.jobFile('sessions/s.jsonl')).toBe(kept);
  const { activity, lines } = await input();
  expect(lines.sort()).toEqual((kept + SUBAGENT).trim().split('\n').sort());
  expect(activity).toEqual({
    schemaVersion: 1,
    sessions: [
      { traceId: 's', subagent: false, status: 'copied', file: 'sessions/s.jsonl' },
      { traceId: 's_agent-a', subagent: true, status: 'copied', file: 'sessions/s_agent-a.jsonl' },
    ],
    commands: [
      { seq: 1, traceId: 's', turn: 1, command: 'git init -q', kind: 'vcs', status: 'ok' },
      { seq: 1, traceId: 's', turn: 1, command: 'git status --short', kind: 'vcs', status: 'ok' },
      { seq: 3, traceId: 's_agent-a', turn: 1, command: 'git log', kind: 'vcs', status: 'error' },
      { seq: 5, traceId: 's', turn: 5, command: 'rm -rf build', kind: 'other', status: 'rejected' },
    ],
    edits: [
      { seq: 2, traceId: 's', turn: 2, file: 'a.txt', status: 'ok' },
      { seq: 4, traceId: 's', turn: 4, file: 'a.txt', status: 'ok' },
    ],
    recorded: { commands: true, edits: true },
    diff: {
      status: 'written',
      base: expect.any(String),
      head: shown.pullRequests[0]!.head,
      baseSource: 'claim',
    },
    workItem: { status: 'written' },
  });
  const { stdout } = await home.cli('work', 'show', '--item', item);
  expect(stdout).toContain('s_agent-a (subagent): 2 turns, 7040 tokens, $0.01\n  Total: $0.02');
});

test("a cancelled build keeps its sessions, and the next claim's rule and check see them", async () => {
  const { home, item, input } = await stackWith(
    `if [ -e built.txt ]; then ${COMMIT_AND_PUSH}; else ${COMMIT_AND_PUSH}; ${plant('first')}; ${gate('never')}; fi`,
  );
  await home.build(item);
  await home.printed('at never');
  await home.cli('work', 'cancel', '--item', item);
  expect(await home.ended(item)).toMatchObject({
    claims: [{ status: 'cancelled' }],
    sessions: [{ turns: expect.any(Number) }, { turns: expect.any(Number) }],
  });

  await home.build(item);

  expect(statesOf(await home.ended(item, 2))).toEqual({ input: 'pass', ran: 'pass' });
  expect((await input()).activity.commands[1]).toMatchObject({
    traceId: 'first',
    command: 'git status --short',
  });
});

test('a command that outlasts its time limit is stopped, and keeps its sessions', async () => {
  const home = new TestHome({ runner: { timeLimitMinutes: 0.05 } });

  const item = await home.json(
    'run',
    TestRepository.create(FILES).folder,
    '--command',
    `${plant('s')}; sleep 600`,
  );

  expect(item).toMatchObject({
    claims: [
      { status: 'failed', code: 'time_limit', reason: expect.stringContaining('runner.timeLimitMinutes') },
    ],
    cost: { usd: 0.024 },
  });
});

test('rows and cost come from all of a large transcript, in a build and in a sync', async () => {
  const filler = `{ printf '{'; head -c 1000000 /dev/zero | tr '\\0' ' '; echo '}'; }`;
  const write = `{ for n in $(seq 70); do ${filler}; done; cat main.jsonl; }`;
  for (const command of [
    `mkdir -p ${PROJECT} && ${write} > ${PROJECT}/s.jsonl`,
    `${write} > /tmp/s.jsonl && outerlayer work sync /tmp/s.jsonl`,
  ]) {
    const { home, item } = await stackWith(`${command} && ${COMMIT_AND_PUSH}`);
    await home.build(item);

    const shown = await home.ended(item);

    expect(statesOf(shown)).toEqual({ input: 'pass', ran: 'pass' });
    expect(shown.cost).toEqual({ usd: 0.018, complete: true });
    expect(shown.sessions[0]!.bytes).toBeGreaterThan(70 * 1_000_003 + MAIN.length);
  }
});

test('a transcript that is read only in part earns no pass, and its cost is not complete', async () => {
  const { home, item, input } = await stackWith(
    `mkdir -p ${PROJECT} && truncate -s 65M ${PROJECT}/s.jsonl && ${COMMIT_AND_PUSH}`,
  );
  await home.build(item);

  const shown = await home.ended(item);

  expect(shown).toMatchObject({ verdict: 'flag', cost: { complete: false } });
  expect(shown.rows).toContainEqual(
    expect.objectContaining({ id: 'ran', state: 'fail', reason: expect.stringContaining('16 MiB') }),
  );
  expect((await input()).activity).toMatchObject({ commands: null, recorded: { commands: false } });
});

test('a transcript past a limit is missing, a twin is counted, and the check still runs', async () => {
  const { home, item, input } = await stackWith(
    [
      `mkdir -p ${PROJECT} ${PROJECT}2`,
      `cp main.jsonl ${PROJECT}/twin.jsonl && head -n 3 main.jsonl > ${PROJECT}2/twin.jsonl`,
      `ln -s "$PWD/main.jsonl" ${PROJECT}/link.jsonl`,
      `{ cat subagent.jsonl; printf '{'; head -c 7340032 /dev/zero | tr '\\0' ' '; echo '}'; } > ${PROJECT}/long.jsonl`,
      COMMIT_AND_PUSH,
    ].join(' && '),
  );
  await home.build(item);

  expect(statesOf(await home.ended(item))).toEqual({ input: 'pass', ran: 'pass' });
  const { activity } = await input();
  expect(activity.sessions).toMatchObject([
    { traceId: 'long', status: 'missing', reason: 'It is larger than 7 MiB.' },
    { traceId: 'twin', status: 'copied', duplicates: 1 },
  ]);
  expect(activity.commands).toContainEqual(expect.objectContaining({ traceId: 'long', command: 'git log' }));
});

test('without a transcript nothing is recorded, until a member syncs a session', async () => {
  const { home, item, transcript, input } = await stackWith(COMMIT_AND_PUSH);
  await home.build(item);
  expect(statesOf(await home.ended(item)).ran).not.toMatch(/pass|fail/);
  expect((await input()).activity).toMatchObject({
    sessions: [],
    commands: null,
    edits: null,
    recorded: { commands: false, edits: false },
  });
  const project = join(home.path, '.claude/projects', process.cwd().replace(/[^A-Za-z0-9]/g, '-'));
  mkdirSync(join(project, 'mine/subagents'), { recursive: true });
  writeFileSync(
    join(project, 'mine.jsonl'),
    `\ufeff${MAIN.replace('Looking.', SECRET).trim().replaceAll('\n', '\r\n')}`,
  );
  writeFileSync(join(project, 'mine/subagents/agent-a.jsonl'), SUBAGENT);

  for (const session of [[], ['mine'], [join(project, 'mine.jsonl')]]) {
    expect(await home.json('work', 'sync', ...session, '--item', item)).toMatchObject({
      sessions: [{ traceId: 'mine', turns: 6 }, { traceId: 'mine_agent-a' }],
    });
  }

  const shown = await home.show(item);
  expect(shown).toMatchObject({ verdict: 'pass', cost: { usd: 0.024 } });
  expect(await transcript('mine')).toBe(MAIN.replace('Looking.', '[REDACTED]'));
  for (const session of ['absent', home.write('notes.jsonl', 'Some notes\n')])
    expect(await home.cli('work', 'sync', session, '--item', item)).toMatchObject({ exitCode: 2 });
});

test('a build syncs a transcript from any folder', async () => {
  const command = 'outerlayer work sync main.jsonl';

  const { home } = await stack();
  const item = await home.json('run', TestRepository.create(FILES).folder, '--command', command);

  expect(item.sessions).toMatchObject([{ traceId: 'main', recorder: 'item', turns: 6 }]);
});
