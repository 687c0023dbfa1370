import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { readEntries } from '../../../shared/transcripts/read.ts';
import { NOT_RESUMED } from '../../../supervisor/agents/agent.ts';
import { UNREADABLE_LINE } from '../../../supervisor/secrets/redact.ts';
import { shell, temporaryFolder } from '../sandboxes/harness.ts';
import { agentRun, credentialFile } from './agent-run.ts';
import type { AgentUnderTest, Turn } from './contract.ts';

const SUCCEEDED = { status: 'succeeded' };
const PNG =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

/** What every agent must do to be steered, and to go on with a session. */
export function sessionContract(tested: AgentUnderTest) {
  const format = tested.kind.transcripts;

  /** The model gives these replies in the order of its requests, however long the conversation is. */
  async function ready(...turns: (Turn | (() => Promise<Turn>))[]) {
    const requests: string[] = [];
    const model = await tested.startModel(async (body) => {
      const turn = turns[requests.push(body) - 1] ?? { say: 'Done.' };
      return typeof turn === 'function' ? turn() : turn;
    });
    const run = await agentRun(tested.kind, tested.settings(model.url, credentialFile(tested.credential)));
    const entries = async () => (await run.transcripts())[0]!.content.split('\n').flatMap(readEntries);
    return { ...run, requests, entries };
  }

  let recording: ReturnType<typeof record> | undefined;
  const recorded = () => (recording ??= record());
  async function record() {
    const { build, sessions, transcripts } = await ready({ run: 'echo result-$((1 + 1)) hunter2' });
    expect(await build({ prompt: 'The first prompt.' })).toEqual(SUCCEEDED);
    const { content } = (await transcripts())[0]!;
    return { id: sessions[0]!.id, content: content.replaceAll('hunter2', '[REDACTED]') };
  }

  function digestOf(text: string) {
    const reader = format.newReader();
    for (const line of text.split('\n')) reader.add(line);
    return reader.digest();
  }

  test('takes a message after its current tool call, and none after its end', async () => {
    const { sandbox, build, sessions, requests, transcripts, entries } = await ready({
      run: 'touch began; until [ -e go ]; do sleep 0.05; done; echo result-$((1 + 1))',
    });
    const building = build();
    await shell(sandbox, 'until [ -e began ]; do sleep 0.05; done');
    const steered = sessions[0]!.steer('Use "tabs".');
    await shell(sandbox, 'sleep 0.5; touch go');

    expect(await steered).toBe(true);
    expect(await building).toEqual(SUCCEEDED);
    expect(requests).toHaveLength(2);
    expect(requests[1]).toMatch(/result-2.*Use \\"tabs\\"\./);
    expect((await entries()).filter(({ kind }) => kind === 'user')).toEqual([
      { kind: 'user', text: 'Write the greeting.' },
      { kind: 'user', text: 'Use "tabs".' },
    ]);
    expect(sessions).toMatchObject([{ id: format.identify((await transcripts())[0]!.path)!.traceId }]);
    expect(await sessions[0]!.steer('Too late.')).toBe(false);
  });

  test('takes a message as soon as it has a session, also one that looks like a command', async () => {
    const { build, requests } = await ready({ run: 'sleep 0.3' });
    let steered: Promise<boolean> | undefined;
    await build({ onSession: (session) => void (steered = session.steer('/cost is the route to fix.')) });
    expect(await steered).toBe(true);
    expect(requests.at(-1)).toContain('/cost is the route to fix.');
  });

  test('answers each message that comes around its last reply, or says that it did not', async () => {
    const sent: Promise<[string, boolean]>[] = [];
    const { build, sessions, requests } = await ready(async () => {
      for (const delayMs of [0, 5, 10, 20, 30, 45, 60, 90, 150]) {
        const text = `After ${delayMs} ms.`;
        sent.push(sleep(delayMs).then(async () => [text, await sessions[0]!.steer(text)]));
      }
      return { say: 'That is all.' };
    });
    expect(await build()).toEqual(SUCCEEDED);
    for (const [text, isDelivered] of await Promise.all(sent))
      expect(requests.at(-1)!.includes(text), text).toBe(isDelivered);
  });

  test('goes on twice from its transcript alone, in a new folder, and only appends to it', async () => {
    const first = await recorded();
    const second = await ready({ run: 'echo second-$((1 + 1)) $PWD' });
    // It is longer than a name that Claude Code keeps whole.
    const cwd = `${second.sandbox.paths.work}/a.clone/${'deep/'.repeat(40)}é`;
    await shell(second.sandbox, `mkdir -p ${cwd}`);

    expect(await second.build({ prompt: 'The second prompt.', resumes: first, cwd })).toEqual(SUCCEEDED);

    expect(second.sessions).toMatchObject([{ id: first.id }]);
    expect(second.requests[0]).toMatch(
      /The first prompt.*echo result-.*result-2 \[REDACTED\].*The second prompt/,
    );
    expect(second.requests[1]).toContain(`second-2 ${cwd}`);
    const [transcript, ...others] = await second.transcripts();
    expect([transcript!.path, ...others]).toEqual([format.pathOf(first.id, cwd)]);
    expect(transcript!.content.slice(0, first.content.length)).toBe(first.content);
    const old = new Set(first.content.split('\n'));
    const appended = transcript!.content.split('\n').filter((line) => !old.has(line));
    expect(digestOf(appended.join('\n'))).toMatchObject({
      turns: 2,
      tokens: second.spending.parts.build!.tokens,
      costUsd: expect.closeTo(second.spending.parts.build!.usd, 5),
      commands: [{ command: 'echo second-$((1 + 1)) $PWD', status: 'ok', turn: 1, index: 0 }],
    });
    expect(JSON.stringify(appended.flatMap(readEntries))).not.toMatch(/first prompt|result-/);

    const third = await ready();
    const content = `${first.content}${appended.join('\n')}\n`;
    expect(await third.build({ prompt: 'The third prompt.', resumes: { ...first, content } })).toEqual(
      SUCCEEDED,
    );
    expect(third.requests[0]).toMatch(
      /The first prompt.*result-2.*The second prompt.*second-2.*The third prompt/,
    );

    const home = temporaryFolder();
    onTestFinished(() => void vi.unstubAllEnvs());
    vi.stubEnv('CODEX_HOME', home).stubEnv('CLAUDE_CONFIG_DIR', home);
    const file = join(format.localFolder(), format.pathOf(first.id, process.cwd()));
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, transcript!.content.replaceAll(cwd, process.cwd()));
    expect(format.findLocal(undefined)).toMatchObject([{ traceId: first.id, file }]);
  });

  test('goes on from a transcript that was cut inside a tool call, in a line', async () => {
    const { id, content: whole } = await recorded();
    const lines = whole.split('\n');
    const call = lines.findIndex((line) => readEntries(line).some(({ kind }) => kind === 'call'));
    const content = `${[...lines.slice(0, call + 1), UNREADABLE_LINE].join('\n')}\n`;
    const { build, requests, transcripts } = await ready();

    expect(await build({ prompt: 'The second prompt.', resumes: { id, content } })).toEqual(SUCCEEDED);

    expect(requests[0]).toMatch(/The first prompt.*echo result-.*The second prompt/);
    const after = (await transcripts())[0]!.content;
    expect(after.slice(0, content.length)).toBe(content);
    expect(digestOf(after.slice(content.length))).toMatchObject({ turns: 1, commands: [] });

    const third = await ready();
    expect(await third.build({ resumes: { id, content: after } })).toEqual(SUCCEEDED);
    expect(third.requests[0]).toMatch(/The first prompt.*echo result-.*The second prompt/);
  });

  test('goes on from a transcript with an unreadable line in its middle', async () => {
    const { id, content: whole } = await recorded();
    const isResult = (line: string) => readEntries(line).some(({ kind }) => kind === 'result');
    const content = whole.replace(/^.+$/gm, (line) => (isResult(line) ? UNREADABLE_LINE : line));
    const { build, requests } = await ready();
    expect(await build({ resumes: { id, content } })).toEqual(SUCCEEDED);
    expect(requests[0]).toMatch(/The first prompt.*Done\./);
  });

  test('does not resume from an empty or a garbled transcript, and then builds afresh', async () => {
    const { id } = await recorded();
    const { build, sessions, requests } = await ready();
    for (const content of ['', `${UNREADABLE_LINE}\nnot JSON\n`])
      expect(await build({ resumes: { id, content } })).toMatchObject({ code: NOT_RESUMED });
    expect([sessions, requests]).toEqual([[], []]);
    expect(await build()).toEqual(SUCCEEDED);
  });

  test('does not resume a history that the model refuses, keeps no message, and then builds afresh', async () => {
    const resumes = await recorded();
    const model = await tested.startModel(async (body) =>
      body.includes('The first prompt.') ? { status: 400 } : { say: 'Done.' },
    );
    const settings = tested.settings(model.url, credentialFile(tested.credential));
    const { build, sessions } = await agentRun(tested.kind, settings);
    let steered: Promise<boolean> | undefined;

    expect(
      await build({ resumes, onSession: (session) => void (steered = session.steer('Hello.')) }),
    ).toMatchObject({
      code: NOT_RESUMED,
      reason: expect.stringContaining('Scripted failure.'),
    });

    expect(await steered).toBe(false);
    expect(await build()).toEqual(SUCCEEDED);
    expect(sessions[1]!.id).not.toBe(resumes.id);
  });

  test('fails as any build does once the model has replied in a resumed session', async () => {
    const { build } = await ready({ run: 'true' }, ...Array.from({ length: 5 }, () => ({ status: 400 })));
    expect(await build({ resumes: await recorded() })).toMatchObject({ code: 'exit_status' });
  });

  test('leaves the pictures that it looked at in its transcript', async () => {
    const { sandbox, build, entries } = await ready({ view: 'dot.png' });
    await sandbox.put(`${sandbox.paths.work}/dot.png`, Buffer.from(PNG, 'base64'));
    await build();
    expect((await entries()).filter((entry) => 'images' in entry)).toMatchObject([
      { kind: 'result', images: [{ mediaType: 'image/png', data: PNG }] },
    ]);
  });
}
