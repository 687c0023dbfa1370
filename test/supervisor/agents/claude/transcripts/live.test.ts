import { expect, onTestFinished, test } from 'vitest';
import { SessionDigest } from '../../../../../shared/schemas/sessions.ts';
import { activityOf } from '../../../../../shared/sessions/activity.ts';
import { PRICES } from '../../../../../shared/sessions/cost.ts';
import { transcriptIdentity } from '../../../../../supervisor/agents/claude/transcript-identity.ts';
import { digestOf, runClaude } from '../../../../support/claude.ts';
import { call, inTurns, type ModelScript, startModel } from '../../../../support/model.ts';

const FAILING_TESTS = `echo 'throw 1' > a.test.js; ${process.execPath} --test --test-reporter=tap | tail -8`;

async function run(script: ModelScript, args: string[]) {
  const model = await startModel(script);
  onTestFinished(() => model.close());
  const { result, transcripts } = await runClaude(model.url, 'Start.', args);
  const sessions = Array.from(transcripts, ([path, lines]) => ({
    ...transcriptIdentity(path)!,
    digest: SessionDigest.parse(digestOf(lines)),
  }));
  return { result, sessions, requests: model.requests };
}

test('the pinned Claude Code writes transcripts that give what it did and what it cost', async () => {
  const commands = [
    call('Bash', { command: 'echo hello' }),
    call('Bash', { command: 'exit 3' }),
    call('Bash', { command: 'rm -rf build' }),
    call('Bash', { command: FAILING_TESTS }),
    call('Bash', { command: 'true', run_in_background: true }),
  ];
  const child = inTurns(...commands);
  const parent = inTurns(
    ...commands,
    call('Bash', { command: 'false && grep x a.test.js' }),
    call('Write', { file_path: 'a.txt', content: 'one' }),
    call('Edit', { file_path: 'a.txt', old_string: 'absent', new_string: 'two' }),
    call('Agent', { description: 'Look', prompt: 'Subtask.', run_in_background: false }),
  );
  const { result, sessions, requests } = await run(
    (request) => (request.prompt.includes('Subtask.') ? child : parent)(request),
    ['--permission-mode=dontAsk', '--allowedTools=Bash,Edit,Write,Agent', '--disallowedTools=Bash(rm:*)'],
  );
  expect(requests[1]).toMatchObject({ turn: 2, results: [{ text: 'hello', isError: false }] });

  const [main, subagent] = sessions.toSorted((a, b) => Number(a.subagent) - Number(b.subagent));
  expect(main).toMatchObject({ traceId: result.session_id, subagent: false });
  expect(subagent).toMatchObject({ sessionId: result.session_id, subagent: true });
  expect(subagent!.traceId).not.toBe(main!.traceId);
  const expected = [
    { command: 'echo hello', status: 'ok', turn: 1 },
    { status: 'error' },
    { status: 'rejected' },
    { command: FAILING_TESTS, status: 'ok', testsFailed: true },
    { status: 'error' },
  ];
  expect(main!.digest.commands).toMatchObject([...expected, { status: 'error' }]);
  expect(subagent!.digest.commands).toMatchObject(expected);
  const activity = activityOf(sessions);
  expect(activity.edits).toMatchObject([{ status: 'ok' }, { status: 'error' }]);
  expect(activity.commands.filter(({ kind }) => kind === 'test')).toMatchObject([
    { traceId: main!.traceId, status: 'error' },
    { traceId: subagent!.traceId, status: 'error' },
  ]);
  expect(main!.digest.costUsd! + subagent!.digest.costUsd!).toBeCloseTo(result.total_cost_usd, 5);
});

test.each(PRICES.flatMap(([, names]) => names))("the price of %s is Claude Code's own", async (name) => {
  const usage = {
    input_tokens: name.includes('long prompt') ? 110_000 : 11_000,
    output_tokens: 7000,
    cache_read_input_tokens: 50_000,
    cache_creation_input_tokens: 3000,
    cache_creation: { ephemeral_5m_input_tokens: 1000, ephemeral_1h_input_tokens: 2000 },
  };
  const args = [`--model=claude-${name.split(' ')[0]}`, '--tools='];
  const { result, sessions } = await run(() => ({ text: 'Done.', usage }), args);
  expect(result.total_cost_usd).toBeGreaterThan(0);
  expect(sessions[0]!.digest.costUsd).toBeCloseTo(result.total_cost_usd, 5);
});

test('a refusal by the API is no turn and costs nothing', async () => {
  const { result, sessions } = await run(() => ({ status: 401 }), []);
  expect(result.is_error).toBe(true);
  expect(sessions).toMatchObject([{ digest: { turns: 0, costUsd: 0 } }]);
});

test("a transcript's cost has the fees of web searches, and is not whole after a tool that asks the model itself", async () => {
  const usage = { server_tool_use: { web_search_requests: 2, web_fetch_requests: 0 } };
  const searched = await run(() => ({ text: 'Found.', usage }), ['--model=claude-haiku-4-5']);
  expect(searched.sessions[0]!.digest.costUsd).toBe(0.021);

  const script = inTurns(call('WebSearch', { query: 'anything' }));
  const { sessions } = await run(
    (request) => (request.prompt.includes('Start.') ? script(request) : { text: 'Found.', usage }),
    ['--model=claude-haiku-4-5', '--allowedTools=WebSearch'],
  );
  expect(sessions[0]!.digest.costUsd).toBeNull();
});
