import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, onTestFinished, test } from 'vitest';
import { pinnedClaude } from '../../../supervisor/agents/claude/program.ts';
import { API_KEY } from '../../support/claude-home.ts';
import { fetchedCodex } from '../../support/codex.ts';
import { temporaryFolder, TestRepository } from '../../support/git.ts';
import { COMMIT_AND_PUSH, gate, TestHome } from '../../support/home.ts';
import { call, startModel } from '../../support/model.ts';
import {
  OPENAI_KEY,
  OPENAI_REPLY_USD,
  shellCall,
  startOpenAiModel,
  useTools,
} from '../../support/openai-model.ts';
import { signalIfAlive } from '../../support/processes.ts';

/** For a request's body, `next` gives a command, a status, or nothing to end the turn. */
const MODELS = {
  async claude(next: (body: object) => string | number | undefined) {
    const model = await startModel(({ body }) => {
      const step = next(body);
      if (typeof step === 'number') return { status: step };
      return step ? call('Bash', { command: step }) : { text: 'Done.' };
    });
    onTestFinished(() => model.close());
    return { ...model, key: API_KEY, replyUsd: 0.001, settings: { model: 'claude-haiku-4-5' } };
  },
  async codex(next: (body: object) => string | number | undefined) {
    const model = await startOpenAiModel(({ body }) => {
      const step = next(body);
      if (typeof step === 'number') return { status: step };
      return step ? useTools(shellCall(step)) : { text: 'Done.' };
    });
    return {
      ...model,
      key: OPENAI_KEY,
      replyUsd: OPENAI_REPLY_USD,
      settings: { executable: await fetchedCodex() },
    };
  },
};

async function startHosts(agent: keyof typeof MODELS) {
  const steps: string[] = [];
  const refused: string[] = [];
  const model = await MODELS[agent]((body) =>
    refused.some((text) => JSON.stringify(body).includes(text)) ? 400 : steps.shift(),
  );
  const home = new TestHome({ control: { hostLostMinutes: 0.1 } });
  await home.dev('--no-runner');
  const addHost = async () => {
    const own = { credentialFile: 'credential', baseUrl: model.url, ...model.settings };
    const host = await home.otherHost({
      runner: { isolation: 'builtin:bubblewrap', checkpointSeconds: 1, agent, [agent]: own },
    });
    host.write('credential', model.key);
    return { host, runner: await host.runner() };
  };
  const repository = TestRepository.bare();
  const item = await home.item(repository, { automations: true });
  await home.json('automation', 'off', 'code-review');
  /** The body of the request with this index. */
  const sent = (at: number) => JSON.stringify(model.requests.at(at)!.body);
  const expectEachReplyCountedOnce = async (replies = model.requests.length) => {
    const { cost, sessions } = await home.show(item);
    expect(cost).toEqual({ usd: expect.closeTo(replies * model.replyUsd, 6), complete: true });
    expect(sessions.reduce((sum, { turns }) => sum + turns, 0)).toBe(replies);
  };
  return { home, model, steps, refused, addHost, repository, item, sent, expectEachReplyCountedOnce };
}

describe.each(['claude', 'codex'] as const)('with the real %s', (agent) => {
  test('a comment reaches the next request, and the session outlasts its host and goes on in an amend', async () => {
    const { home, model, steps, addHost, repository, item, sent, expectEachReplyCountedOnce } =
      await startHosts(agent);
    const first = await addHost();
    steps.push(
      gate('steered'),
      `echo 1 > one; git add -A; git commit -qm First; echo 2 > two; ${gate('never')}`,
    );
    await home.build(item);
    await expect.poll(() => model.requests.length).toBe(1);
    await home.json('work', 'comment', '--item', item, 'Use the colour teal.');
    await first.host.printed('Sent the agent 1 comment', 'runner.log');
    first.host.openGate('steered');
    await expect.poll(() => model.requests.length).toBe(2);
    expect(sent(1)).toContain('Use the colour teal.');
    await expect
      .poll(() => home.json('work', 'threads', '--item', item))
      .toMatchObject([{ delivery: { state: 'delivered' } }]);
    await expect
      .poll(() => home.show(item))
      .toMatchObject({ patches: [{ checkpoint: { commits: 1, files: 1 } }], sessions: [{ turns: 2 }] });

    await first.runner.stop('SIGKILL');
    for (const { pid } of first.host.processes()) signalIfAlive(pid, 'SIGKILL');
    await expect.poll(() => first.host.processes()).toEqual([]);
    rmSync(first.host.path, { recursive: true });
    steps.push(`git log --format=%s; git status --porcelain; ${COMMIT_AND_PUSH}`);
    await addHost();

    expect((await home.ended(item, 2)).claims).toMatchObject([
      { code: 'host_lost' },
      { status: 'succeeded', agent },
    ]);
    expect(sent(2)).toMatch(/at steered.*git commit -qm First.*Since you last worked/);
    expect(sent(3)).toMatch(/First\\+nStart\\+n\?\? two/);
    expect(repository.git('log', '--format=%s', `outerlayer/local/${item}`)).toBe('Build\nFirst\nStart');

    await home.json('work', 'comment', '--item', item, 'Now a darker teal.');
    const { sessions, claims } = await home.ended(item, 3);
    expect(sent(4)).toMatch(/git commit -qm First.*git status --porcelain;.*Now a darker teal/);
    expect(sessions.map(({ claim }) => claim)).toEqual(claims.map(({ id }) => id));
    await expectEachReplyCountedOnce();
  });
});

test('a session that the model refuses gives a new one that says so, and `--fresh` asks for one', async () => {
  const { home, steps, refused, addHost, item, sent } = await startHosts('claude');
  const { host } = await addHost();
  steps.push(
    `${COMMIT_AND_PUSH}; echo 'Chose a hash.' > /tmp/body; outerlayer work open-pr --body-file /tmp/body`,
  );
  await home.build(item);
  await home.ended(item);
  await home.json('work', 'comment', '--item', item, '--no-amend', 'Trees are neat.');

  refused.push('/tmp/body');
  await home.build(item);
  expect((await home.ended(item, 2)).claims[1]).toMatchObject({ status: 'succeeded' });
  expect(sent(-1)).toMatch(/You do not have its session.*Chose a hash.*Trees are neat/);
  expect(sent(-1)).not.toContain('/tmp/body');
  expect(host.jobFile('command.log')).toContain('cannot be resumed');

  await home.json('work', 'build', '--item', item, '--fresh', '--wait');
  expect(sent(-1)).toContain('a member asked for a new one');
  expect(sent(-1)).not.toContain('could not load it');
});

test('a person takes a task over with its work and session, and hands it back', async () => {
  const { home, model, steps, addHost, repository, item, sent, expectEachReplyCountedOnce } =
    await startHosts('claude');
  const { host } = await addHost();
  steps.push(`echo 1 > one; git add -A; git commit -qm First; echo draft > two; ${gate('never')}`);
  await home.build(item);
  await expect.poll(async () => (await home.show(item)).patches?.[0]?.checkpoint?.files).toBe(1);
  expect((await home.cli('work', 'pause', '--item', item)).stdout).toContain('Its claim goes on');
  await home.json('work', 'cancel', '--item', item);
  await home.ended(item);

  const folder = join(temporaryFolder(), 'my clone');
  const { session, branch } = await home.json('work', 'checkout', folder, '--item', item);
  const env = {
    ...home.env,
    ANTHROPIC_API_KEY: API_KEY,
    ANTHROPIC_BASE_URL: model.url,
    ANTHROPIC_MODEL: 'claude-haiku-4-5',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  };
  const inClone = (program: string, ...args: string[]) =>
    execa(program, args, { cwd: folder, env, extendEnv: false, stdin: 'ignore' });
  const sync = () => inClone(process.execPath, home.program, 'work', 'sync', '--item', String(item));
  expect((await inClone('sh', '-c', 'git log --format=%s; git status --porcelain')).stdout).toBe(
    'First\nStart\n?? two',
  );
  expect(session.command).toBe(`claude --resume ${session.id}`);
  await inClone(pinnedClaude()!, '--resume', session.id, '-p', 'I will call it final.');
  expect(sent(-1)).toContain('git commit -qm First');
  expect((await sync()).stderr).toContain('not pushed');
  expect((await home.show(item)).patches).toMatchObject([{ current: true }]);

  await inClone(
    'sh',
    '-c',
    'echo final > two; git add -A; git -c user.name=Ana -c user.email=ana@example.com commit -qm Mine; git push -q',
  );
  expect((await sync()).stdout).toContain('The next agent starts from the branch');
  expect((await home.cli('work', 'comment', '--item', item, 'Finish it.')).stderr).toContain(
    'the item is paused',
  );
  steps.push('git status --porcelain --branch; git branch');
  await home.json('work', 'resume', '--item', item);

  expect((await home.ended(item, 2)).claims[1]).toMatchObject({ queue: 'amend', status: 'succeeded' });
  expect(sent(-2)).toMatch(/git commit -qm First.*I will call it final.*Ana: Mine.*Finish it/);
  expect(sent(-2)).not.toContain('Work that was not pushed');
  expect(repository.git('show', `${branch}:two`)).toBe('final');
  expect(host.jobFile('runner.log')).toContain(`goes on with the session ${session.id}`);
  await expectEachReplyCountedOnce();
});

test("`work checkout` changes none of a person's files", async () => {
  const home = new TestHome({ runner: { isolation: 'builtin:bubblewrap' } });
  await home.dev();
  const repository = TestRepository.bare({ 'README.md': 'text\n' });
  const item = await home.item(repository, { overrides: { command: 'echo agent > .env' } });
  await home.build(item);
  await home.ended(item);
  const clone = repository.clone();
  const refusal = async (folder: string) =>
    (await home.cli('work', 'checkout', folder, '--item', item)).stderr;

  expect(await refusal(TestRepository.create().folder)).toContain('is not a clone of');
  await execa('sh', ['-c', 'echo .env >> .git/info/exclude; echo mine | tee .env >> README.md'], {
    cwd: clone.folder,
  });
  expect(await refusal(clone.folder)).toContain('changes that are not committed');
  clone.git('checkout', 'README.md');
  expect(await refusal(clone.folder)).toContain('would replace your .env');
  expect(readFileSync(join(clone.folder, '.env'), 'utf8')).toBe('mine\n');
});
