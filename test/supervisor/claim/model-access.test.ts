import { expect, test } from 'vitest';
import type { Item } from '../../../shared/schemas/items.ts';
import { API_KEY, homeWithModel } from '../../support/claude-home.ts';
import { TestRepository } from '../../support/git.ts';
import { COMMIT_AND_PUSH, gate, hostCheck } from '../../support/home.ts';
import { answer, criteria, JUDGE, judgeCheck, pass } from '../../support/judge.ts';
import { call, inTurns } from '../../support/model.ts';
import { shareStack } from '../../support/shared-stack.ts';

// At these prices, a reply with DOLLAR costs $1.
const stack = shareStack({ maxUsd: 10, prices: { 'own-model': { input: 0, output: 1000 } } });
const DOLLAR = {
  input_tokens: 0,
  cache_read_input_tokens: 0,
  cache_creation_input_tokens: 0,
  output_tokens: 1000,
};
const bash = (command: string) => ({ ...call('Bash', { command }), usage: DOLLAR });
const repository = () => TestRepository.create(hostCheck('built', 'test -f built.txt'));

test('at its limit a claim ends with that reason, and its work and cost are kept', async () => {
  const { home, model } = await stack(({ turn }) =>
    bash(`echo turn ${turn} >> built.txt; rm -rf ~/.claude/projects`),
  );
  const item = await home.item(repository());

  const { claims, cost } = await home.json(
    'work',
    'build',
    '--item',
    item,
    '--model',
    'own-model',
    '--max-usd',
    2.5,
    '--wait',
  );

  expect(claims).toMatchObject([
    { status: 'failed', code: 'spend_limit', choices: { model: 'own-model', maxUsd: 2.5 } },
  ]);
  expect(claims[0].reason).toContain('spending limit of $2.5, having spent $3.00');
  expect(model.requests.map(({ body }) => body.model)).toEqual(['own-model', 'own-model', 'own-model']);
  expect(cost).toEqual({ usd: 3, complete: true });
  expect((await home.cli('work', 'patch', '--item', item)).stdout).toContain('+turn 1\n+turn 2\n+turn 3');
});

test('with default settings, a command that calls the model in a loop is stopped, and is no pass', async () => {
  const { home, model } = await homeWithModel(() => ({
    text: 'More.',
    usage: { ...DOLLAR, output_tokens: 200_000 },
  }));
  const body = JSON.stringify({ model: 'claude-opus-5', max_tokens: 200_000, messages: [] });
  const loop = `for n in $(seq 40); do curl -s -o /dev/null "$ANTHROPIC_BASE_URL/v1/messages" -d '${body}' & done; wait`;
  const command = `${COMMIT_AND_PUSH}; ${loop}`;

  const item = await home.json('run', repository().folder, '--title', 'Loop', '--command', command);

  expect(item).toMatchObject({ verdict: 'flag', claims: [{ code: 'spend_limit' }], cost: { usd: 50 } });
  expect(item.claims[0].reason).toContain('runner.maxUsd');
  expect(model.requests).toHaveLength(10);
});

test('what a build spent on compaction counts against its judge, which is stopped and is no pass', async () => {
  // On the Opus that Claude Code picks, 50,000 tokens of output cost $1.
  const compacted = (usd: number) => ({
    ...DOLLAR,
    output_tokens: 0,
    iterations: [{ ...DOLLAR, type: 'compaction', output_tokens: usd * 50_000 }],
  });
  const build = inTurns(call('Bash', { command: COMMIT_AND_PUSH }));
  const judge = inTurns(call('Glob', { pattern: '*', path: JUDGE }), answer(pass('C1', 'a.test.js')));
  const { home } = await stack(async (request) => ({
    ...(await (request.tools.includes('StructuredOutput') ? judge : build)(request)),
    usage: compacted(4),
  }));
  const judged = TestRepository.create({ ...judgeCheck('judge'), 'a.test.js': '' });
  const number = await home.item(judged, { criteria: criteria(1) });

  await home.build(number);
  const item = await home.ended(number);

  expect(item.rows.find(({ id }) => id === 'judge')).toMatchObject({ state: 'fail', code: 'spend_limit' });
  expect(item).toMatchObject({ verdict: 'flag', cost: { usd: 12 }, sessions: [{ cost: { usd: 8 } }] });
  expect(Object.values(item.judging.tokens)).toMatchObject([{ output: 200_000 }]);
});

test("a claim cannot raise the runner's limit", async () => {
  const { home } = await stack(() => ({
    ...call('Bash', { command: 'true' }),
    usage: { ...DOLLAR, output_tokens: 6000 },
  }));
  const item = await home.item(repository());

  const { claims } = await home.json(
    'work',
    'build',
    '--item',
    item,
    '--model',
    'own-model',
    '--max-usd',
    500,
    '--wait',
  );

  expect(claims[0].reason).toContain('spending limit of $10, having spent $12.00');
});

test('under a limit, a model with no price is refused before anything runs', async () => {
  const { home, model } = await stack();
  const item = await home.item(repository());

  const { claims } = await home.json('work', 'build', '--item', item, '--model', 'unheard-of', '--wait');

  expect(claims).toMatchObject([{ status: 'failed', code: 'unknown_price', ranAgent: false }]);
  expect(claims[0].reason).toMatch(/"unheard-of" has no known price.*runner\.prices/);
  expect(model.requests).toEqual([]);
});

test('a busy model is waited out in the same run of the agent, and the wait shows', async () => {
  let status: number | undefined = 429;
  const work = inTurns(
    bash('echo once >> built.txt'),
    bash(`${gate('done')}; git add -A; git commit -qm Build`),
  );
  const { home } = await stack((request) => (request.turn === 2 && status ? { status } : work(request)));
  const item = await home.item(repository());
  const waitingFor = async () => (await home.show(item)).claims[0]?.waitingFor;

  await home.build(item);
  await expect.poll(waitingFor).toMatch(/^The model, until .* It answered 429 \(Scripted failure\.\)/);
  expect((await home.cli('work', 'show', '--item', item)).stdout).toContain('It answered 429');
  status = 529;
  await expect.poll(waitingFor).toContain('It answered 529');
  status = undefined;
  await home.printed('at done');
  await expect.poll(waitingFor).toBeUndefined();
  home.openGate('done');

  expect(await home.ended(item)).toMatchObject({
    verdict: 'pass',
    claims: [{ status: 'succeeded' }],
    sessions: [{ turns: 3 }],
  });
});

test("a judge's wait in mid-session ends in time for the claim to finish", async () => {
  const script = inTurns(call('Glob', { pattern: '*', path: JUDGE }), { status: 503 });
  const { home } = await homeWithModel(script, { control: { keyMinutes: 10 } });
  const { folder } = TestRepository.create(judgeCheck('judge', 'Judge.', 'none'));

  const item: Item = await home.json('run', folder, '--title', 'Build', '--command', COMMIT_AND_PUSH);

  expect(item.claims).toMatchObject([{ status: 'succeeded' }]);
  expect(item.rows.find(({ id }) => id === 'judge')).toMatchObject({
    code: 'model_error',
    reason: expect.stringMatching(/ran out of time to wait.*503/),
  });
});

test('a refused credential ends the claim at once, names its file, and keeps the work', async () => {
  const { home, model } = await stack(inTurns(bash('echo begun > built.txt'), { status: 401 }));
  const item = await home.item(repository());

  const { claims } = await home.json('work', 'build', '--item', item, '--wait');

  expect(claims).toMatchObject([{ status: 'failed', code: 'bad_credential' }]);
  expect(claims[0].reason).toContain(`${home.path}/credential (runner.claude.credentialFile) was refused`);
  expect(JSON.stringify(claims)).not.toContain(API_KEY);
  expect(model.requests).toHaveLength(2);
  expect((await home.cli('work', 'patch', '--item', item)).stdout).toContain('+begun');
});

test("a repository's defaults hold unless the claim chooses, and an amend keeps its build's", async () => {
  const { home, model } = await stack(
    inTurns(bash('echo more >> built.txt; git add -A; git commit -qm Build')),
  );
  const item = await home.item(repository());
  const { repository: name } = await home.show(item);
  await home.json('repo', 'set', name, '--model', 'own-model');
  expect(await home.json('repo', 'set', name, '--max-usd', 8)).toEqual({ model: 'own-model', maxUsd: 8 });

  await home.json('work', 'build', '--item', item, '--max-usd', 4, '--wait');
  const { claims } = await home.json('work', 'rerun', '--item', item, '--stage', 'checks', '--wait');

  expect(claims.map(({ choices }) => choices)).toEqual(Array(2).fill({ model: 'own-model', maxUsd: 4 }));
  expect(new Set(model.requests.map(({ body }) => body.model))).toEqual(new Set(['own-model']));
  expect(await home.json('repo', 'set', name, '--reset')).toEqual({});
});

test.each([
  ['--max-usd', '12,50', 'Give a number above 0'],
  ['--max-usd', '0', 'Give a number above 0'],
  ['--agent', 'nobody', 'claude'],
  ['--model', '--help; id', 'expected the name of a model'],
])('%s %s is refused', async (flag, value, message) => {
  const { home } = await stack();
  const item = await home.item(repository());

  const { exitCode, stderr } = await home.cli('work', 'build', '--item', item, `${flag}=${value}`);

  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(message)]);
  expect((await home.show(item)).claims).toEqual([]);
});
