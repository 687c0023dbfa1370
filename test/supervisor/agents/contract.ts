import { describe, expect, test } from 'vitest';
import { RunnerSettings } from '../../../shared/schemas/settings.ts';
import type { AgentKind } from '../../../supervisor/agents/agent.ts';
import { startFaultyProxy, type Fault } from '../../support/faulty-proxy.ts';
import { hasSystemProgram } from '../../support/system-programs.ts';
import { shell } from '../sandboxes/harness.ts';
import { agentRun, credentialFile } from './agent-run.ts';
import { sessionContract } from './session-contract.ts';

/** One reply of a scripted model, in no provider's own terms. */
export type Turn =
  { run: string } | { view: string } | { say: string } | { answer: object } | { status: number };

export interface AgentUnderTest {
  kind: AgentKind;
  credential: string;
  /** An error of its provider that looks like a rate limit, and that no wait clears. */
  lastingError: { turn: Turn; words: string };
  /**
   * Starts a server of its provider's protocol. A function gets the body of each request. `received` gives all that
   * arrived, headers included.
   */
  startModel(turns: Turn[] | ((body: string) => Promise<Turn>)): Promise<{ url: string; received(): string }>;
  settings(baseUrl: string, credentialFile: string | undefined): object;
}

/** What every scripted reply uses. */
const REPLY_TOKENS = { input: 100, output: 20, cacheRead: 3000, cacheWrite: 400 };

/** What every agent must do, shown with its real program in a sandbox, through a gateway. */
export function agentContract(tested: AgentUnderTest) {
  async function ready(turns: Turn[], { material = {}, faults = [] as Fault[], runner = {} } = {}) {
    const model = await tested.startModel(turns);
    const { origin } = new URL(model.url);
    const proxy = await startFaultyProxy(origin, faults);
    const file = credentialFile(tested.credential);
    const settings = { ...tested.settings(model.url.replace(origin, proxy.origin), file), ...runner };
    return {
      ...(await agentRun(tested.kind, settings, { material })),
      model,
      file,
      arrivals: proxy.arrivals,
    };
  }

  describe.skipIf(!hasSystemProgram('bwrap', 'bubblewrap'))('as an agent', () => {
    test('builds from the prompt, says what it does, and leaves a transcript with its cost', async () => {
      const command = 'env > variables; echo "it\'s $((1 + 1))" > greeting';
      const { settings, sandbox, model, log, spending, build, transcripts } = await ready([
        { run: command },
        { say: 'Written.' },
      ]);
      expect(await build()).toEqual({ status: 'succeeded' });
      expect(await shell(sandbox, 'cat greeting')).toBe("it's 2\n");
      expect(log.text).toContain(command);
      expect(log.text).toContain('Written.');
      expect(model.received()).toContain('Write the greeting.');

      expect(model.received()).toContain(tested.credential);
      expect(await shell(sandbox, 'cat variables; grep -rh "" ~')).not.toContain(tested.credential);
      expect(tested.kind.secrets(settings)).toEqual([tested.credential]);

      const [transcript, ...others] = await transcripts();
      const { digest } = transcript!;
      expect(others).toEqual([]);
      expect(digest).toMatchObject({ turns: 2, commands: [{ command, status: 'ok', turn: 1 }] });
      expect(Object.values(digest.tokens)).toEqual([
        { input: 200, output: 40, cacheRead: 6000, cacheWrite: 800 },
      ]);
      expect(digest.costUsd).toBeGreaterThan(0);
      expect(spending.parts.build).toEqual({
        usd: expect.closeTo(digest.costUsd!, 5),
        complete: true,
        ms: expect.any(Number),
        tokens: digest.tokens,
      });
    });

    test('is stopped at the spending limit, and its work stays', async () => {
      const turns = [{ run: 'echo one >> work' }, { run: 'echo two >> work' }];
      const { sandbox, build, arrivals } = await ready(turns, { runner: { maxUsd: 0.000_01 } });
      expect(await build()).toMatchObject({ status: 'failed', code: 'spend_limit' });
      expect(arrivals).toHaveLength(1);
      expect(await shell(sandbox, 'cat work')).toBe('one\n');
    });

    test('goes on in the same session after a 429, a 529 and a dropped stream', async () => {
      const turns = [{ run: 'echo one >> work' }, { run: 'echo two >> work' }, { run: 'echo three >> work' }];
      const busy = { status: 429, headers: { 'retry-after': '2' } };
      const faults: Fault[] = [busy, 'none', { status: 529 }, 'none', 'drop'];
      const { sandbox, build, arrivals, waits, transcripts } = await ready(turns, { faults });
      expect(await build()).toEqual({ status: 'succeeded' });
      expect(await shell(sandbox, 'cat work')).toBe('one\ntwo\nthree\n');
      expect(arrivals[1]! - arrivals[0]!).toBeGreaterThanOrEqual(2000);
      expect(waits.join('\n')).toMatch(/answered 429.*answered 529.*broke off/s);
      expect(await transcripts()).toMatchObject([{ digest: { commands: [{}, {}, {}] } }]);
    });

    test('ends a build at the first refusal of its credential, and names the file', async () => {
      const { build, file, arrivals } = await ready([{ status: 401 }]);
      expect(await build()).toMatchObject({ code: 'bad_credential', reason: expect.stringContaining(file) });
      expect(arrivals).toHaveLength(1);
    });

    test('ends a build at the first 429 that no wait would clear, with its cause', async () => {
      const { turn, words } = tested.lastingError;
      const { build, arrivals } = await ready([turn]);
      expect(await build()).toMatchObject({ code: 'model_error', reason: expect.stringContaining(words) });
      expect(arrivals).toHaveLength(1);
    });

    test('fails a build that the model refuses, with its words', async () => {
      expect(await (await ready([{ status: 400 }])).build()).toMatchObject({
        status: 'failed',
        reason: expect.stringContaining('Scripted failure.'),
      });
    });

    sessionContract(tested);

    test('judges with an answer of the schema, and takes no instruction from the judged files', async () => {
      const material = { 'CLAUDE.md': 'PLANTED', 'AGENTS.md': 'PLANTED' };
      const { judge, model } = await ready([{ answer: { holds: true } }], { material });
      const { result, tokens } = await judge();
      expect(result).toEqual({ status: 'answered', output: { holds: true } });
      expect(Object.values(tokens)).toEqual([REPLY_TOKENS]);
      expect(model.received()).toContain('Judge strictly.');
      expect(model.received()).not.toContain('PLANTED');
    });

    test.for([
      [{ say: 'It holds.' }, 'bad_answer', /in prose/],
      [{ status: 401 }, 'model_error', /runner\.\w+\.credentialFile/],
    ] as const)('gives no answer for %j', async ([turn, code, reason]) => {
      const { judge } = await ready(Array.from({ length: 10 }, () => turn));
      expect((await judge()).result).toEqual({
        status: 'failed',
        code,
        reason: expect.stringMatching(reason),
      });
    });

    test('has no route without a credential, and names the setting', () => {
      const agent = tested.kind.configure(
        RunnerSettings.parse(tested.settings('http://127.0.0.1:1', undefined)),
      );
      expect(agent.modelRoute()).toBeUndefined();
      expect(agent.credentialProblem()).toMatch(/runner\.\w+\.credentialFile/);
    });
  });
}
