import { expect, onTestFinished, test } from 'vitest';
import { AGENTS } from '../../../../supervisor/agents/registry.ts';
import { readEntries } from '../../../../shared/transcripts/read.ts';
import { API_KEY } from '../../../support/claude-home.ts';
import { call, inTurns, startModel, type ModelScript } from '../../../support/model.ts';
import { shell } from '../../sandboxes/harness.ts';
import { agentRun, credentialFile } from '../agent-run.ts';

const WAIT = 'until [ -e go ]; do sleep 0.05; done';

async function ready(script: ModelScript) {
  const model = await startModel(script);
  onTestFinished(() => model.close());
  const claude = { baseUrl: model.url, credentialFile: credentialFile(API_KEY) };
  return { model, ...(await agentRun(AGENTS.claude, { claude })) };
}

test('a build waits for its background command, whose notice is no message of a user', async () => {
  const { sandbox, log, model, build, transcripts } = await ready(
    inTurns(call('Bash', { command: WAIT, run_in_background: true }), { text: 'Waiting.' }),
  );
  const building = build();
  await expect.poll(() => log.text).toContain('Waiting.');
  await shell(sandbox, 'touch go');

  expect(await building).toEqual({ status: 'succeeded' });
  expect(JSON.stringify(model.requests[2]!.body)).toContain('task-notification');
  const entries = (await transcripts())[0]!.content.split('\n').flatMap(readEntries);
  expect(entries.filter(({ kind }) => kind === 'user')).toHaveLength(1);
});

test('a build takes messages while it waits for a subagent, and in the turn after that', async () => {
  const helper = inTurns(call('Bash', { command: WAIT }));
  const own = inTurns(
    call('Agent', { description: 'Help', prompt: 'Be a helper.', run_in_background: true }),
    { text: 'Waiting.' },
    { text: 'Noted.' },
    call('Bash', { command: 'touch began; sleep 1' }),
  );
  const { sandbox, log, sessions, build } = await ready((request) =>
    request.prompt.includes('Write the greeting.') ? own(request) : helper(request),
  );
  const building = build();
  await expect.poll(() => log.text).toContain('Waiting.');
  expect(await sessions[0]!.steer('First.')).toBe(true);
  await expect.poll(() => log.text).toContain('Noted.');
  await shell(sandbox, 'touch go; until [ -e began ]; do sleep 0.05; done');
  expect(await sessions[0]!.steer('Second.')).toBe(true);
  expect(await building).toEqual({ status: 'succeeded' });
});

test.for([
  ['command', call('Bash', { command: WAIT, run_in_background: true })],
  ['subagent', call('Agent', { description: 'Help', prompt: 'Be a helper.', run_in_background: true })],
] as const)('a session that lost a background %s takes messages when it goes on', async ([, start]) => {
  const first = await ready((request) =>
    request.prompt.includes('Write the greeting.')
      ? inTurns(start, { text: 'Waiting.' })(request)
      : inTurns(call('Bash', { command: WAIT }))(request),
  );
  const building = first.build();
  const transcript = async () => (await first.transcripts())[0]?.content ?? '';
  await expect.poll(transcript).toContain('Waiting.');
  const resumes = { id: first.sessions[0]!.id, content: await transcript() };
  await shell(first.sandbox, 'touch go');
  await building;

  const replies = [call('Bash', { command: 'touch began; sleep 1' })];
  const { sandbox, sessions, log, build } = await ready(
    ({ prompt }) => (prompt.includes('Go on.') && replies.shift()) || { text: 'Done.' },
  );
  const resuming = build({ prompt: 'Go on.', resumes });
  await shell(sandbox, 'until [ -e began ]; do sleep 0.05; done');
  expect(await sessions[0]!.steer('Hello.'), log.text).toBe(true);
  expect(await resuming).toEqual({ status: 'succeeded' });
});
