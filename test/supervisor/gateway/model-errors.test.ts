import { expect, onTestFinished, test, vi } from 'vitest';
import { RunnerSettings } from '../../../shared/schemas/settings.ts';
import { openAiRoute } from '../../../supervisor/agents/codex/openai.ts';
import { API_KEY } from '../../support/claude-home.ts';
import { AWS_KEYS, AWS_REGION, startBedrock } from '../../support/clouds/bedrock.ts';
import { startVertex, VERTEX, VERTEX_MODELS } from '../../support/clouds/vertex.ts';
import { startMetered } from '../../support/metered-gateway.ts';
import { startModel, type ModelReply, type ModelScript } from '../../support/model.ts';
import { OPENAI_KEY, startOpenAiModel, type OpenAiReply } from '../../support/openai-model.ts';
import { ANTHROPIC_ERRORS, OPENAI_ERRORS, VERTEX_QUOTA } from '../../support/provider-errors.ts';
import { credentialFile } from '../agents/agent-run.ts';

const MODEL = 'claude-haiku-4-5';
const DONE = { text: 'Done.' };

/** Each starts a provider that gives these replies in turn, behind a build's gateway. */
const PROVIDERS = {
  async anthropic(replies: ModelReply[]) {
    const { url, ...model } = await startModel(() => replies.shift() ?? DONE);
    onTestFinished(() => model.close());
    const gateway = await startMetered(API_KEY, { baseUrl: url });
    return { ...gateway, send: () => gateway.ask('/v1/messages', { model: MODEL, messages: [] }) };
  },
  async openai(replies: OpenAiReply[]) {
    const { url } = await startOpenAiModel(() => replies.shift() ?? DONE);
    const codex = { baseUrl: url, credentialFile: credentialFile(OPENAI_KEY) };
    const routes = [openAiRoute(RunnerSettings.parse({ codex }))];
    const gateway = await startMetered(API_KEY, { baseUrl: url }, {}, { routes });
    return {
      ...gateway,
      send: () => gateway.ask('/openai/v1/responses', { model: 'gpt-6.2-sol', stream: true }),
    };
  },
  async bedrock(script: ModelScript) {
    const { url } = await startBedrock(script);
    const gateway = await startMetered(AWS_KEYS, { provider: 'bedrock', region: AWS_REGION, baseUrl: url });
    const body = { anthropic_version: 'bedrock-2023-05-31', messages: [] };
    return {
      ...gateway,
      send: () => gateway.ask(`/model/anthropic.${MODEL}/invoke-with-response-stream`, body),
    };
  },
  async vertex(script: ModelScript) {
    const { url, serviceAccount } = await startVertex(script);
    const gateway = await startMetered(serviceAccount, { provider: 'vertex', ...VERTEX, baseUrl: url });
    const body = { anthropic_version: 'vertex-2023-10-16', messages: [] };
    return { ...gateway, send: () => gateway.ask(`${VERTEX_MODELS}${MODEL}:streamRawPredict`, body) };
  },
};
type Started = Awaited<ReturnType<typeof PROVIDERS.anthropic>>;

const { perMinute: anthropicPerMinute, ...anthropicLasting } = ANTHROPIC_ERRORS;
const { perMinute, overloaded, ...openAiLasting } = OPENAI_ERRORS;
const inStream = ({ code, message }: typeof perMinute) => ({ failsWith: code, message });

const outcomeOf = async ({ send, fatal, waits }: Started) => ({
  status: (await send()).status,
  fatal,
  waits,
});
const ended = (words: string) => ({
  status: 402,
  fatal: [{ status: 'failed', code: 'model_error', reason: expect.stringContaining(words) }],
  waits: [],
});

test.for(Object.entries(anthropicLasting))("Anthropic's %s ends the claim at once", async ([, reply]) => {
  expect(await outcomeOf(await PROVIDERS.anthropic([reply]))).toEqual(ended(reply.error.message));
});

test.for(Object.entries(openAiLasting))(
  "OpenAI's %s ends it, also from inside a stream",
  async ([, reply]) => {
    for (const sent of [reply, inStream(reply)])
      expect(await outcomeOf(await PROVIDERS.openai([sent]))).toEqual(ended(reply.message));
  },
);

const once =
  (error: ModelReply, replies = [error]) =>
  () =>
    replies.shift() ?? DONE;

test.for<[string, () => Promise<Started>]>([
  ["Anthropic's limit per minute", () => PROVIDERS.anthropic([anthropicPerMinute])],
  ["OpenAI's 503", () => PROVIDERS.openai([overloaded])],
  ["OpenAI's overload inside a stream", () => PROVIDERS.openai([inStream(overloaded)])],
  ["Bedrock's 503", () => PROVIDERS.bedrock(once({ status: 529 }))],
  ["Vertex AI's quota for a minute", () => PROVIDERS.vertex(once(VERTEX_QUOTA))],
  [
    "a proxy's 500 for an overload",
    () => PROVIDERS.anthropic([{ status: 500, error: { message: 'Overloaded' } }]),
  ],
])('%s is waited out unseen', async ([, start]) => {
  const { send, waits, fatal, spent } = await start();
  expect((await send()).status).toBe(200);
  expect([waits, fatal]).toEqual([[expect.stringContaining('It answered'), undefined], []]);
  expect(spent()).toMatchObject({ complete: true });
});

test('the wait that OpenAI names in the words of an error is kept', async () => {
  const { send } = await PROVIDERS.openai([inStream(perMinute)]);
  const askedAt = Date.now();
  expect((await send()).text).toContain('Done.');
  expect(Date.now() - askedAt).toBeGreaterThanOrEqual(1574);
});

test.for([
  ['vertex', VERTEX_QUOTA],
  ['bedrock', { status: 429 }],
] as const)(
  'a quota on %s is taken for 0 if it refuses for minutes, and has never served',
  async ([name, refusal]) => {
    vi.useFakeTimers({ toFake: ['Date'], shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
    const after = (replies: ModelReply[]) => () => {
      vi.setSystemTime(Date.now() + 4 * 60_000);
      return replies.shift() ?? DONE;
    };

    const never = await PROVIDERS[name](after([refusal, refusal]));
    expect((await never.send()).status).toBe(402);
    expect(never.fatal).toMatchObject([
      { code: 'model_error', reason: expect.stringMatching(/haiku.*quota is probably 0/) },
    ]);

    const served = await PROVIDERS[name](after([DONE, refusal, refusal]));
    expect([(await served.send()).status, (await served.send()).status]).toEqual([200, 200]);
  },
);
