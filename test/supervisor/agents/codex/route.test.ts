import { expect, test } from 'vitest';
import { RunnerSettings } from '../../../../shared/schemas/settings.ts';
import { priceOf } from '../../../../shared/sessions/cost.ts';
import { openAiRoute } from '../../../../supervisor/agents/codex/openai.ts';
import { OpenAiUsage } from '../../../../supervisor/agents/codex/usage.ts';
import { Spending } from '../../../../supervisor/gateway/model/spending.ts';
import { ModelWait } from '../../../../supervisor/gateway/model/wait.ts';
import { startGateway } from '../../../support/gateway.ts';
import {
  OPENAI_KEY,
  OPENAI_REPLY_USD,
  OPENAI_TOKENS,
  startOpenAiModel,
  type OpenAiReply,
} from '../../../support/openai-model.ts';
import { credentialFile } from '../agent-run.ts';

const ELSEWHERE = 'https://example.test/';
const MODEL = 'gpt-6.2-sol';

async function ready(script: OpenAiReply[] = [{ text: 'Hello.' }], limits: object = { maxUsd: 1 }) {
  const model = await startOpenAiModel(script);
  const codex = { baseUrl: model.url, credentialFile: credentialFile(`\ufeff${OPENAI_KEY}\r\n`) };
  const settings = RunnerSettings.parse({ codex, ...limits });
  const spending = new Spending(settings);
  const { url } = await startGateway({
    model: {
      routes: [openAiRoute(settings)],
      meter: { spending, add: (charge) => spending.add('build', charge) },
      wait: new ModelWait(() => {}),
      onFatal: () => {},
    },
  });
  const post = async (path: string, body: object) => {
    const reply = await fetch(`${url}/model/openai/v1${path}`, {
      method: 'POST',
      headers: { authorization: 'Bearer placeholder', 'openai-project': 'another' },
      body: JSON.stringify({ model: MODEL, ...body }),
    });
    return { status: reply.status, text: await reply.text() };
  };
  return { model, spending, post };
}

test.for([
  ['/responses', {}],
  ['/responses', { stream: true, background: false }],
  ['/responses', { input: [{ content: [{ type: 'input_image', image_url: 'data:image/png;base64,AA' }] }] }],
  ['/chat/completions', {}],
  ['/chat/completions', { stream: true }],
  ['/chat/completions', { stream: true, stream_options: { include_usage: false } }],
] as const)('%s with %j gets the key, and is counted', async ([path, body]) => {
  const { model, spending, post } = await ready();
  expect(await post(path, body)).toEqual({ status: 200, text: expect.stringContaining('Hello.') });
  expect(model.requests[0]!.headers.authorization).toBe(`Bearer ${OPENAI_KEY}`);
  expect(model.requests[0]!.headers).not.toHaveProperty('openai-project');
  expect(spending.parts.build).toEqual({
    usd: OPENAI_REPLY_USD,
    complete: true,
    ms: expect.any(Number),
    tokens: { [MODEL]: OPENAI_TOKENS },
  });
});

test('what cannot be counted never reaches the model', async () => {
  const { model, post } = await ready();
  const nested = [{ type: 'namespace', tools: [{ type: 'image_generation' }] }];
  for (const [path, body, status, words] of [
    ['/responses', { background: true }, 400, 'Background mode'],
    ['/responses', { prompt: { id: 'pmpt_1' } }, 400, 'stored prompt'],
    ['/responses', { tools: [{ type: 'function' }, { type: 'web_search' }] }, 400, '"web_search"'],
    ['/responses', { input: [{ type: 'additional_tools', tools: nested }] }, 400, '"image_generation"'],
    ['/chat/completions', { web_search_options: {} }, 400, 'Web search'],
    ['/responses', { service_tier: 'ultrafast' }, 403, 'no known price'],
    ['/responses', { model: 'unheard-of' }, 403, 'no known price'],
    [
      '/responses',
      { input: [{ content: [{ type: 'input_file', file_url: ELSEWHERE }] }] },
      400,
      'allowHosts',
    ],
    [
      '/chat/completions',
      { messages: [{ content: [{ image_url: { url: ELSEWHERE } }] }] },
      400,
      'allowHosts',
    ],
    ['/batches', {}, 403, 'serves only'],
  ] as const)
    expect(await post(path, body)).toEqual({ status, text: expect.stringContaining(words) });
  expect(model.requests).toEqual([]);
});

test('the fast tier and a long prompt cost more', async () => {
  const { spending, post } = await ready();
  await post('/responses', { service_tier: 'priority' });
  expect(spending.parts.build).toMatchObject({
    usd: 2 * OPENAI_REPLY_USD,
    tokens: { [`${MODEL} (fast)`]: {} },
  });

  const counter = new OpenAiUsage();
  counter.add({ usage: { input_tokens: 272_001, output_tokens: 1 } });
  expect(priceOf(counter.usage()!.parts[0]!.rateOf!(`${MODEL}-2026-10-03`))).toEqual({
    input: 4,
    output: 15,
    cacheRead: 0.2,
  });
});

test('by default, a tier that has no list price makes the cost a lower bound', async () => {
  const { spending, post } = await ready(undefined, {});
  await post('/responses', { service_tier: 'ultrafast' });
  expect(spending.parts.build).toMatchObject({ usd: OPENAI_REPLY_USD, complete: false });
});
