import { expect, test } from 'vitest';
import { AGENTS } from '../../../../supervisor/agents/registry.ts';
import { Redactor } from '../../../../supervisor/secrets/redactor.ts';
import { timeLimit } from '../../../../supervisor/time-limit.ts';
import { API_KEY } from '../../../support/claude-home.ts';
import {
  AWS_KEYS,
  AWS_REGION,
  chunkFrame,
  exceptionFrame,
  startBedrock,
} from '../../../support/clouds/bedrock.ts';
import { modelBehind, sendJson, serve, wholeMessage } from '../../../support/clouds/front.ts';
import { startVertex, VERTEX } from '../../../support/clouds/vertex.ts';
import { startMetered } from '../../../support/metered-gateway.ts';
import { inTurns } from '../../../support/model.ts';
import { bubblewrap, Collector, start } from '../../sandboxes/harness.ts';

const MODEL = 'claude-haiku-4-5';
const START = JSON.stringify({
  type: 'message_start',
  message: { ...wholeMessage(MODEL), content: [], stop_reason: null },
});
const OVERLOADED = JSON.stringify({
  type: 'error',
  error: { type: 'overloaded_error', message: 'Overloaded' },
});

/** Runs the real Claude Code in a sandbox behind this gateway. */
async function build({ settings, gateway }: Awaited<ReturnType<typeof startMetered>>) {
  const agent = AGENTS.claude.configure(settings);
  const sandbox = await start(bubblewrap, {
    agents: [agent.program],
    onConnection: (connection) => gateway.accept(connection),
  });
  return agent.build({
    sandbox,
    environment: bubblewrap,
    limit: timeLimit(5, 'test'),
    redactor: new Redactor([]),
    step: { env: agent.variables(sandbox), stdout: new Collector() },
    prompt: 'Say that it is done.',
    onSession: () => {},
  });
}

test('Claude Code gives up on a model that the AWS policy forbids, and says why', async () => {
  const { url, forbidden } = await startBedrock();
  forbidden.push('claude');
  const gateway = await startMetered(AWS_KEYS, { provider: 'bedrock', region: AWS_REGION, baseUrl: url });
  expect(await build(gateway)).toMatchObject({
    code: 'exit_status',
    reason: expect.stringContaining('not authorized'),
  });
});

test('Claude Code gives up on a model that the Google project forbids', async () => {
  const { url, serviceAccount } = await startVertex(() => ({ status: 403 }));
  const gateway = await startMetered(serviceAccount, { provider: 'vertex', ...VERTEX, baseUrl: url });
  expect(await build(gateway)).toMatchObject({ code: 'exit_status', reason: expect.stringContaining('403') });
});

test('Claude Code outlasts an overloaded error and a drop in mid-reply', async () => {
  const { ask } = await modelBehind(inTurns());
  let count = 0;
  const baseUrl = await serve(async (_, bytes, response) => {
    const body = JSON.parse(String(bytes));
    const attempt = ++count;
    if (!body.stream) return sendJson(response, 200, wholeMessage(MODEL));
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    if (attempt > 2) return response.end(await (await ask(MODEL, body)).text());
    response.write(`event: message_start\ndata: ${START}\n\n`);
    return setTimeout(
      () => (attempt === 1 ? response.destroy() : response.end(`event: error\ndata: ${OVERLOADED}\n\n`)),
      100,
    );
  });
  const gateway = await startMetered(API_KEY, { baseUrl });
  expect(await build(gateway)).toEqual({ status: 'succeeded' });
  expect(gateway.waits).toEqual([
    expect.stringContaining('broke off'),
    undefined,
    expect.stringContaining('529'),
    undefined,
  ]);
});

test("Claude Code outlasts Bedrock's throttling in mid-reply", async () => {
  const { ask } = await modelBehind(inTurns());
  let count = 0;
  const baseUrl = await serve(async ({ url }, bytes, response) => {
    if (url!.endsWith('/invoke')) return sendJson(response, 200, wholeMessage(MODEL));
    response.writeHead(200, { 'content-type': 'application/vnd.amazon.eventstream' });
    if (++count > 1) {
      const events = (await (await ask(MODEL, JSON.parse(String(bytes)))).text()).match(/(?<=^data: ).*/gm)!;
      return response.end(Buffer.concat(events.map(chunkFrame)));
    }
    response.write(chunkFrame(START));
    return setTimeout(() => response.end(exceptionFrame('throttlingException')), 100);
  });
  const gateway = await startMetered(AWS_KEYS, { provider: 'bedrock', region: AWS_REGION, baseUrl });
  expect(await build(gateway)).toEqual({ status: 'succeeded' });
  expect(gateway.waits).toEqual([expect.stringContaining('429 inside its reply'), undefined]);
});
