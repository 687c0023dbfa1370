import type { ServerResponse } from 'node:http';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { retryAfterMs } from '../../../supervisor/gateway/model/wait.ts';
import { API_KEY } from '../../support/claude-home.ts';
import { sendJson, serve, wholeMessage } from '../../support/clouds/front.ts';
import { REPLY_USD, startMetered } from '../../support/metered-gateway.ts';
import { USAGE } from '../../support/model.ts';

const MIB = 2 ** 20;
const PATH = '/v1/messages';
const BODY = { model: 'claude-haiku-4-5' };
const event = (json: object) => `data: ${JSON.stringify(json)}\n\n`;
const START = event({ type: 'message_start', message: { ...BODY, usage: { ...USAGE, output_tokens: 1 } } });
const END = event({ type: 'message_delta', usage: { output_tokens: 20 } });
const OVERLOADED = event({ type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } });

type Answer = (response: ServerResponse) => unknown;
const streaming = (response: ServerResponse) =>
  response.writeHead(200, { 'content-type': 'text/event-stream' });
const succeed: Answer = (response) => streaming(response).end(START + END);
const hold: Answer = () => {};

/** The model gives these answers in turn, and then the last again. */
async function start(answers: Answer[], runner = {}, options = {}) {
  const received: { response: ServerResponse; at: number; bytes: number }[] = [];
  const baseUrl = await serve((_, body, response) => {
    received.push({ response, at: Date.now(), bytes: body.length });
    return (answers[received.length - 1] ?? answers.at(-1))!(response);
  });
  return { received, ...(await startMetered(API_KEY, { baseUrl }, runner, options)) };
}

describe('spend', () => {
  test('is counted from streamed and whole replies, and not for errors or counting tokens', async () => {
    const whole: Answer = (response) => sendJson(response, 200, wholeMessage(BODY.model));
    const { ask, spent } = await start([succeed, whole, (response) => sendJson(response, 400, {}), whole]);
    expect((await ask(PATH, BODY)).text).toBe(START + END);
    for (const path of [PATH, PATH, `${PATH}/count_tokens`]) await ask(path, BODY);
    expect(spent()).toMatchObject({
      usd: 2 * REPLY_USD,
      complete: true,
      tokens: { [BODY.model]: { input: 200, output: 40, cacheRead: 6000, cacheWrite: 800 } },
    });
  });

  test.for(['before', 'during'])(
    'is counted in full when the sandbox hangs up %s the reply',
    async (when) => {
      const { post, ask, spent, received } = await start([hold]);
      const leaving = new AbortController();
      const posted = post(PATH, BODY, { signal: leaving.signal }).catch(() => {});
      await expect.poll(() => received).toHaveLength(1);
      const response = streaming(received[0]!.response);
      if (when === 'during') {
        response.write(START);
        await posted;
      }
      leaving.abort();
      // By the end of another exchange, the gateway has seen the hang-up.
      await ask('/other', {});
      response.end(when === 'during' ? END : START + END);
      await expect.poll(spent).toMatchObject({ usd: REPLY_USD, complete: true });
    },
  );

  test('is estimated for a reply without figures, and for a request that the closing gateway cuts off', async () => {
    const { ask, spent, received, gateway } = await start([
      (response) => response.end('x'.repeat(300)),
      hold,
    ]);
    await ask(PATH, BODY);
    expect(spent()).toMatchObject({ complete: false, tokens: { [BODY.model]: { input: 10, output: 100 } } });
    const cutOff = ask(PATH, BODY).catch(() => {});
    await expect.poll(() => received).toHaveLength(2);
    await Promise.all([gateway.close(), cutOff]);
    expect(spent()!.tokens[BODY.model]).toMatchObject({ input: 20 });
  });

  /** A reply that costs this many dollars on Haiku 4.5, whatever model it names. */
  const costing =
    (usd: number, model = BODY.model): Answer =>
    (response) =>
      sendJson(response, 200, {
        ...wholeMessage(model),
        usage: { input_tokens: 0, output_tokens: usd * 200_000 },
      });

  test.for([
    ['$50 by default', {}, 10],
    ['what the settings say', { maxUsd: 12 }, 3],
    ['nothing with null', { maxUsd: null }, 20],
  ] as const)('is limited to %s', async ([, runner, served]) => {
    const { ask, received } = await start([costing(5)], runner);
    for (let sent = 0; sent < 20; sent++) await ask(PATH, BODY);
    expect(received).toHaveLength(served);
  });

  test.for([
    ['that allow a long reply', { max_tokens: 4_000_000 }, 20, 3],
    ['that cost more than they seem to', { max_tokens: 1 }, 5, 10],
  ] as const)(
    'stays within one reply of its limit, with 100 requests at once %s',
    async ([, asked, usd, served]) => {
      const slowly: Answer = (response) => setTimeout(() => costing(usd)(response), 500);
      const { ask, spent, fatal } = await start([slowly], { maxUsd: 50 });
      const replies = await Promise.all(Array.from({ length: 100 }, () => ask(PATH, { ...BODY, ...asked })));
      expect(spent()!.usd).toBe(usd * served);
      expect(replies.filter(({ status }) => status === 402)).toHaveLength(100 - served);
      expect(fatal[0]).toMatchObject({ code: 'spend_limit' });
    },
  );

  test('holds a request back only until the replies ahead have cost less than they could', async () => {
    const { ask, received, fatal } = await start([hold, succeed], { maxUsd: 0.1 });
    const asked = Array.from({ length: 5 }, () => ask(PATH, { ...BODY, max_tokens: 64_000 }));
    await expect.poll(() => received).toHaveLength(1);
    succeed(received[0]!.response);
    expect((await Promise.all(asked)).map(({ status }) => status)).toEqual(Array(5).fill(200));
    expect(fatal).toEqual([]);
  });

  test('on a model with no price is served by default, and reaches the limit at the highest list price', async () => {
    const { ask, received, spent, fatal } = await start([costing(1, 'unheard-of')]);
    for (let sent = 0; sent < 8; sent++) await ask(PATH, { model: 'unheard-of' });
    expect(received).toHaveLength(5);
    expect(spent()).toMatchObject({ usd: 0, complete: false });
    expect(fatal[0]!.reason).toMatch(/limit of \$50.*"unheard-of" has no known price.*runner\.prices/);
  });

  test('reaches its limit on a stream that is cut off while the model thinks unseen', async () => {
    const cutOff: Answer = (response) => {
      streaming(response).write(START);
      setTimeout(() => response.destroy(), 1000);
    };
    const prices = { [BODY.model]: { input: 0, output: 5000 } };
    const { ask, fatal } = await start([cutOff, succeed], { maxUsd: 1, prices });
    await ask(PATH, BODY).catch(() => {});
    expect((await ask(PATH, BODY)).status).toBe(402);
    expect(fatal).toMatchObject([{ code: 'spend_limit' }]);
  });

  const output = (type: string, output_tokens: number, model?: string) => ({ type, model, output_tokens });
  const OWN = output('message', 1000);
  test.for([
    ['a compaction', { iterations: [output('compaction', 3000), OWN] }, 0.02, true],
    ['a compaction alone', { output_tokens: 0, iterations: [output('compaction', 3000)] }, 0.015, true],
    ['no iterations', { iterations: [] }, 0.005, true],
    ['an advisor', { iterations: [OWN, output('advisor_message', 1000, 'claude-opus-5')] }, 0.03, true],
    ['an advisor with no price', { iterations: [OWN, output('advisor_message', 9, 'new')] }, 0.005, false],
    ['a fallback', { iterations: [OWN, output('fallback_message', 1000, 'claude-sonnet-5')] }, 0.015, true],
    ['web searches', { server_tool_use: { web_search_requests: 3, web_fetch_requests: 2 } }, 0.035, true],
    ['a tool with no price', { server_tool_use: { code_execution_requests: 1 } }, 0.005, false],
    ['inference in the US', { inference_geo: 'us' }, 0.0055, true],
  ] as const)('is counted with %s', async ([, more, usd, complete]) => {
    const usage = { input_tokens: 0, output_tokens: 1000, ...more };
    const { ask, spent } = await start([
      (response) => sendJson(response, 200, { ...wholeMessage(BODY.model), usage }),
    ]);
    await ask(PATH, BODY);
    expect(spent()).toMatchObject({ usd, complete });
  });

  test('under a limit needs a price, which holds for a name of any length', async () => {
    const model = 'own-'.repeat(45);
    const whole: Answer = (response) => sendJson(response, 200, wholeMessage(model));
    const prices = { [model]: { input: 0, output: 5000 } };
    const { ask, received } = await start([whole], { maxUsd: 0.8, prices });
    for (const body of [{ model: 'other' }, {}, { ...BODY, speed: 'fast' }])
      expect(await ask(PATH, body)).toMatchObject({
        status: 403,
        text: expect.stringContaining('runner.prices'),
      });
    // Eight times 0.1 is less than 0.8 in floating point.
    for (let sent = 0; sent < 9; sent++) await ask(PATH, { model });
    expect(received).toHaveLength(8);
  });
});

describe('a busy model', () => {
  test.for([
    [429, () => ({ 'retry-after': '2' })],
    [503, () => ({ 'retry-after': new Date(Date.now() + 3000).toUTCString() })],
    [529, () => ({ 'retry-after-ms': '2000', 'retry-after': '1' })],
  ] as const)(
    'is waited out after a %i for as long as it asks, by every request',
    async ([status, headers]) => {
      const busy: Answer = (response) =>
        sendJson(response, status, { message: `Slow, ${API_KEY}` }, headers());
      const { ask, waits, received, spent } = await start([busy, succeed]);
      const first = ask(PATH, BODY);
      await expect.poll(() => waits).toHaveLength(1);
      expect(await Promise.all([first, ask(PATH, BODY)])).toMatchObject([{ status: 200 }, { status: 200 }]);
      expect(received[1]!.at - received[0]!.at).toBeGreaterThanOrEqual(2000);
      expect(waits).toEqual([expect.stringContaining(`It answered ${status} (Slow, [REDACTED])`), undefined]);
      expect(spent()!.usd).toBe(2 * REPLY_USD);
    },
  );

  test.for([
    ['0', 0],
    ['1.5', 1500],
    ['1e400', 24 * 3_600_000],
    ['-5', undefined],
    ['soon', undefined],
    ['Wed, 21 Oct 2015 07:28:00 GMT', undefined],
  ] as const)('that says retry-after: %s asks for %s ms', ([value, ms]) => {
    expect(retryAfterMs({ 'retry-after': value })).toBe(ms);
  });

  test('holds no request of a sandbox that has left', async () => {
    const { post, ask, waits, received } = await start([(response) => sendJson(response, 429, {}), succeed]);
    const leaving = new AbortController();
    const posted = post(PATH, { ...BODY, left: true }, { signal: leaving.signal }).catch(() => {});
    await expect.poll(() => waits, { interval: 5 }).toHaveLength(1);
    leaving.abort();
    await Promise.all([posted, ask(PATH, BODY)]);
    expect(received).toHaveLength(2);
  });

  test.for<[string, Answer]>([
    ['starts its stream with an overloaded error', (response) => streaming(response).end(OVERLOADED)],
    ['drops the connection', (response) => response.destroy()],
    [
      'drops the stream after its headers',
      (response) => streaming(response).write('', () => response.destroy()),
    ],
  ])('that %s is asked again unseen, at no cost', async ([, fail]) => {
    const { ask, waits, spent } = await start([fail, succeed]);
    expect(await ask(PATH, BODY)).toEqual({ status: 200, text: START + END });
    expect(waits).toEqual([expect.stringContaining('The model, until'), undefined]);
    expect(spent()).toMatchObject({ usd: REPLY_USD, complete: true });
  });

  test('that goes silent is asked again', async () => {
    const { ask, waits } = await start(
      [(response) => streaming(response).flushHeaders(), succeed],
      {},
      { idleMs: 1000 },
    );
    expect(await ask(PATH, BODY)).toEqual({ status: 200, text: START + END });
    expect(waits[0]).toContain('broke off');
  });

  test.for<[string, Answer, string]>([
    ['is overloaded', (response) => response.end(OVERLOADED), START + OVERLOADED],
    ['drops the stream', (response) => response.destroy(), 'broken'],
  ])("that %s in mid-reply is paid for, and the agent's next request waits", async ([, fail, seen]) => {
    const { post, ask, waits, spent, received } = await start([
      (response) => streaming(response).write(START),
      succeed,
    ]);
    const reply = await post(PATH, BODY);
    const failedAt = Date.now();
    fail(received[0]!.response);
    expect(await reply.text().catch(() => 'broken')).toBe(seen);
    expect(spent()).toMatchObject({ complete: false, tokens: { [BODY.model]: { input: 100 } } });
    await ask(PATH, BODY);
    expect(received[1]!.at - failedAt).toBeGreaterThanOrEqual(1000);
    expect(waits).toEqual([expect.stringContaining('reply'), undefined]);
  });

  test("that fails in mid-reply is asked again unseen by a judge's gateway", async () => {
    const failing =
      (fail: Answer): Answer =>
      (response) =>
        streaming(response).write(START, () => setTimeout(() => fail(response), 50));
    const answers = [
      failing((response) => response.end(OVERLOADED)),
      failing((response) => response.destroy()),
    ];
    const { ask } = await start([...answers, succeed], {}, { holdsReplies: true });
    expect(await ask(PATH, BODY)).toEqual({ status: 200, text: START + END });
  });
});

test('a 401 ends the claim at once and names the file, and no echo of the key reaches the sandbox', async () => {
  const echo: Answer = (response) =>
    response.writeHead(401, { 'request-id': API_KEY }).end(`Bad key ${API_KEY}, `.repeat(20_000));
  const { post, fatal, credentialFile, received } = await start([echo]);
  const reply = await post(PATH, BODY);
  const text = await reply.text();
  expect([reply.status, received.length, text.slice(0, 18)]).toEqual([401, 1, 'Bad key [REDACTED]']);
  expect(text + reply.headers.get('request-id')).not.toContain('sk-');
  expect(fatal).toMatchObject([{ code: 'bad_credential', reason: expect.stringContaining(credentialFile) }]);
});

describe('a request', () => {
  const ofSize = (bytes: number) => Buffer.from(JSON.stringify({ ...BODY, text: 'x'.repeat(bytes) }));

  test.for([
    { tools: [{ name: 'Read' }, { type: 'web_fetch_20260318', name: 'web_fetch' }] },
    { mcp_servers: [{ type: 'url', name: 'mine', url: 'https://example.test/' }] },
    { messages: [{ content: [{ type: 'image', source: { type: 'url', url: 'https://example.test/' } }] }] },
  ])('that would have the provider call a host is refused: %j', async (asked) => {
    const { ask, received } = await start([succeed]);
    expect(await ask(PATH, { ...BODY, ...asked })).toEqual({
      status: 400,
      text: expect.stringContaining('runner.allowHosts'),
    });
    expect(received).toEqual([]);
  });

  test('that is too large or not JSON is refused, however it is sent, and the next is served', async () => {
    const { ask, received } = await start([succeed]);
    const large = ofSize(32 * MIB);
    const headers = { 'content-encoding': 'gzip' };
    const chunked = { body: new Blob([large]).stream(), duplex: 'half' } as const;
    for (const init of [{ body: large }, chunked, { body: gzipSync(large), headers }])
      expect(await ask(PATH, {}, init)).toMatchObject({
        status: 413,
        text: expect.stringContaining('32 MiB'),
      });
    for (const body of ['', '[]', '{']) expect((await ask(PATH, {}, { body })).status).toBe(400);
    expect((await ask(PATH, {}, { body: gzipSync(ofSize(10)), headers })).status).toBe(200);
    expect(received).toHaveLength(1);
  });

  test('waits its turn while others hold 64 MiB', async () => {
    const { ask, received } = await start([hold]);
    const body = ofSize(13 * MIB);
    const asked = Array.from({ length: 8 }, () => ask(PATH, {}, { body }));
    for (let ended = 0; ended < 8; ended++) {
      const admitted = Math.min(ended + 4, 8);
      await expect.poll(() => received.length).toBeGreaterThanOrEqual(admitted);
      expect(received).toHaveLength(admitted);
      succeed(received[ended]!.response);
    }
    expect((await Promise.all(asked)).map(({ status }) => status)).toEqual(Array(8).fill(200));
  });
});
