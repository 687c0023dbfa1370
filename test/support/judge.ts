import { once } from 'node:events';
import { createServer, request as httpRequest } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';
import type { Criterion } from '../../shared/schemas/evidence.ts';
import { COMMIT_AND_PUSH, TestHome } from './home.ts';
import { call, startModel, type ModelReply, type ModelRequest, type ModelScript } from './model.ts';

export const JUDGE = '/outerlayer/judge';

/** The files of a judge check and its brief. */
export function judgeCheck(id: string, brief = 'Judge strictly.', subjects = 'criteria') {
  const run = { where: 'host', emit: id, judge: { brief: `briefs/${id}.md`, subjects } };
  return {
    [`.outerlayer/validators/${id}.yaml`]: JSON.stringify({
      id,
      kind: 'validation',
      row: `${id} holds`,
      run,
    }),
    [`briefs/${id}.md`]: brief,
  };
}

export function criteria(count: number, prefix = 'C'): Criterion[] {
  return Array.from({ length: count }, (_, index) => ({ id: `${prefix}${index + 1}`, text: 'It works.' }));
}

/** The criteria that a request to the model asks about. */
export function askedIn({ prompt }: ModelRequest): Criterion[] {
  return JSON.parse(/<criteria>(.*)<\/criteria>/.exec(prompt)?.[1] ?? '[]');
}

export function pass(id: string, ...tests: string[]) {
  return { id, result: 'pass', reason: 'Its test would fail without it.', tests };
}

export function answer(...results: object[]): ModelReply {
  return call('StructuredOutput', { results });
}

/** A running stack whose runner has a dummy credential for a scripted model, whose 429 asks for a 2 s wait. */
export async function judgingHome(script: ModelScript, runner: object = {}) {
  const model = await startModel(script);
  onTestFinished(() => model.close());
  const home = new TestHome();
  const claude = {
    baseUrl: await withRetryAfter(model.url),
    credentialFile: home.write('credential', 'dummy-model-key\n'),
  };
  home.configure({ runner: { command: COMMIT_AND_PUSH, slots: 3, claude, ...runner } });
  await home.dev();
  return { home, model };
}

async function withRetryAfter(url: string) {
  const server = createServer((incoming, response) => {
    const forwarded = httpRequest(
      url + incoming.url,
      { method: 'POST', headers: incoming.headers },
      (reply) => {
        const wait = reply.statusCode === 429 && { 'retry-after': '2' };
        reply.pipe(response.writeHead(reply.statusCode!, { ...reply.headers, ...wait }));
      },
    );
    incoming.pipe(forwarded).on('error', () => response.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
