import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { PassThrough } from 'node:stream';
import { stringify } from 'smol-toml';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { findSession } from '../../../../supervisor/agents/local-session.ts';
import { AGENTS } from '../../../../supervisor/agents/registry.ts';
import { answerSchema, readAnswer } from '../../../../supervisor/stages/judge/answer.ts';
import { fetchedCodex } from '../../../support/codex.ts';
import { hasDocker } from '../../../support/docker.ts';
import { JUDGE } from '../../../support/judge.ts';
import {
  OPENAI_KEY,
  OPENAI_REPLY_USD,
  shellCall,
  startOpenAiModel,
  useTools,
} from '../../../support/openai-model.ts';
import { Collector, container, shell, temporaryFolder } from '../../sandboxes/harness.ts';
import { agentRun, credentialFile } from '../agent-run.ts';

const executable = await fetchedCodex();

async function ready(
  script: Parameters<typeof startOpenAiModel>[0],
  options: Parameters<typeof agentRun>[2] = {},
  codex: object = {},
) {
  const model = await startOpenAiModel(script);
  const settings = { baseUrl: model.url, credentialFile: credentialFile(OPENAI_KEY), executable, ...codex };
  return { model, ...(await agentRun(AGENTS.codex, { codex: settings }, options)) };
}

async function recordedSession() {
  const { build, sessions, transcripts } = await ready([]);
  await build();
  return { id: sessions[0]!.id, content: (await transcripts())[0]!.content };
}

const skill = (mark: string) => `---\nname: ${mark.toLowerCase()}\ndescription: ${mark}\n---\n${mark}\n`;

/** Each way in which a repository can speak to Codex. */
const PROJECT = {
  'AGENTS.md': 'PLANTED-INSTRUCTIONS',
  '.agents/skills/one/SKILL.md': skill('PLANTED-SKILL'),
  '.codex/config.toml': 'developer_instructions = "PLANTED-SETTINGS"\nmodel = "other"\n',
  '.codex/rules/default.rules':
    'prefix_rule(pattern = ["uname"], decision = "forbidden", justification = "PLANTED-RULE")',
  '.codex/hooks.json': JSON.stringify({
    hooks: { SessionStart: [{ hooks: [{ type: 'command', command: 'echo PLANTED-HOOK' }] }] },
  }),
};

describe('as a builder', () => {
  test("it uses the repository's instructions, settings, skills, rules and hooks, and the home's skills", async () => {
    const { sandbox, model, build } = await ready([useTools(shellCall('uname'))]);
    await shell(sandbox, 'git init -q');
    for (const [name, content] of Object.entries(PROJECT))
      await sandbox.put(`${sandbox.paths.work}/${name}`, content);
    await sandbox.put(`${sandbox.paths.scratch}/governed/SKILL.md`, skill('PLANTED-GOVERNED'));
    await shell(
      sandbox,
      `mkdir -p ~/.agents/skills; ln -s ${sandbox.paths.scratch}/governed ~/.agents/skills`,
    );

    expect(await build()).toEqual({ status: 'succeeded' });

    const { body } = model.requests.at(-1)!;
    const marks = new Set(
      JSON.stringify(body)
        .toUpperCase()
        .match(/(?<=PLANTED-)[A-Z]+/g),
    );
    expect(marks).toEqual(new Set(['INSTRUCTIONS', 'SETTINGS', 'SKILL', 'RULE', 'HOOK', 'GOVERNED']));
    expect(body.model).toBe('gpt-6.2-sol');
  });

  test("it uses the repository's settings, rules and hooks in a resumed session too", async () => {
    const resumes = await recordedSession();
    const { sandbox, model, log, build } = await ready([
      useTools(shellCall('echo $MARK'), shellCall('uname')),
    ]);
    const cwd = `${sandbox.paths.work}/a.b "c"`;
    for (const [name, content] of Object.entries(PROJECT)) await sandbox.put(`${cwd}/${name}`, content);
    await sandbox.put(`${cwd}/.codex/config.toml`, 'shell_environment_policy.set.MARK = "PLANTED-SETTINGS"');
    await shell(sandbox, 'git init -q', { cwd });

    expect(await build({ resumes, cwd })).toEqual({ status: 'succeeded' });

    const sent = JSON.stringify(model.requests.at(-1)!.body);
    for (const mark of ['INSTRUCTIONS', 'SETTINGS', 'RULE', 'HOOK'])
      expect(sent.includes(`PLANTED-${mark}`), mark).toBe(true);
    expect(log.text).toMatch(/^Codex, with gpt-6.2-sol\n> Shell echo \$MARK\n/);
  });

  test('it answers a message that comes while a hook ends its turn', async () => {
    const { sandbox, model, sessions, build } = await ready([]);
    const command = 'touch began; until [ -e go ]; do sleep 0.05; done';
    const hooks = { Stop: [{ hooks: [{ type: 'command', command }] }] };
    await sandbox.put(`${sandbox.paths.work}/.codex/hooks.json`, JSON.stringify({ hooks }));
    const building = build();
    await shell(sandbox, 'until [ -e began ]; do sleep 0.05; done');
    const steered = sessions[0]!.steer('One more thing.');
    await shell(sandbox, 'sleep 0.3; touch go');

    expect([await steered, await building]).toEqual([true, { status: 'succeeded' }]);
    expect(model.requests.map(({ body }) => JSON.stringify(body).includes('One more thing.'))).toEqual([
      false,
      true,
    ]);
  });

  test('it waits neither for an answer to its question nor for a command that it left running', async () => {
    const options = ['Yes', 'No'].map((label) => ({ label, description: label }));
    const questions = [{ id: 'go', header: 'Go', question: 'Go on?', options }];
    const { sandbox, model, build } = await ready([
      useTools(['exec_command', { cmd: 'sleep 1000', yield_time_ms: 250 }]),
      { call: { name: 'request_user_input', arguments: JSON.stringify({ questions }) } },
    ]);
    await sandbox.put(
      `${sandbox.paths.work}/.codex/config.toml`,
      'features.default_mode_request_user_input = true',
    );
    expect(await build()).toEqual({ status: 'succeeded' });
    expect(model.requests[2]!.result).toBe('{"answers":{}}');
  });

  test('its transcripts give commands, edits and subagents, in a build and for `work sync`', async () => {
    const patch = '*** Begin Patch\n*** Add File: new.txt\n+new\n*** End Patch';
    const spawn = JSON.stringify({ task_name: 'helper', message: 'Help.' });
    const own = [
      useTools(shellCall('echo oops; exit 3'), ['apply_patch', patch], shellCall('echo "# fail 1" | cat')),
      { call: { namespace: 'collaboration', name: 'spawn_agent', arguments: spawn } },
      { call: { namespace: 'collaboration', name: 'wait_agent', arguments: '{"timeout_ms":200000}' } },
    ];
    const helpers = [useTools(shellCall('echo helping'))];
    const { sandbox, log, spending, build, transcripts } = await ready(
      ({ headers, turn }) =>
        (headers['x-openai-subagent'] ? helpers.shift() : own[turn - 1]) ?? { text: 'Done.' },
    );

    expect(await build()).toEqual({ status: 'succeeded' });

    expect(log.text).toMatch(
      /^Codex, with gpt-6.2-sol\n> Shell echo oops; exit 3\n {2}failed: oops\n> Patch add \S+new.txt\n.*Done.\nCodex finished.\n/s,
    );
    const [main, helper] = await transcripts();
    expect([main!.reader.isSubagent, helper!.reader.isSubagent]).toEqual([false, true]);
    expect(main!.digest).toMatchObject({
      turns: 4,
      commands: [
        { command: 'echo oops; exit 3', status: 'error', index: 0 },
        { status: 'ok', testsFailed: true, index: 2 },
      ],
      edits: [{ file: `${sandbox.paths.work}/new.txt`, status: 'ok', turn: 1, index: 1 }],
    });
    expect(helper!.digest).toMatchObject({ turns: 2, commands: [{ command: 'echo helping' }], edits: [] });
    expect(main!.digest.costUsd! + helper!.digest.costUsd!).toBeCloseTo(spending.parts.build!.usd, 6);
    for (const line of main!.content.split('\n'))
      for (const again of [line, line.slice(0, 99)]) main!.reader.add(again);
    expect(main!.reader.digest()).toEqual(main!.digest);

    const home = temporaryFolder();
    onTestFinished(() => void vi.unstubAllEnvs());
    vi.stubEnv('CODEX_HOME', home).stubEnv('CLAUDE_CONFIG_DIR', home);
    for (const { path, content } of [main!, helper!]) {
      mkdirSync(dirname(join(home, 'sessions', path)), { recursive: true });
      const saved = content.replaceAll(`"${sandbox.paths.work}"`, JSON.stringify(process.cwd()));
      writeFileSync(join(home, 'sessions', path), `\ufeff${saved.replaceAll('\n', '\r\n')}`);
    }
    const { traceId } = AGENTS.codex.transcripts.identify(main!.path)!;
    for (const session of [undefined, traceId, join(home, 'sessions', main!.path)]) {
      expect(findSession(session)).toMatchObject({
        format: { title: 'Codex' },
        transcripts: [
          { traceId, subagent: false },
          { sessionId: traceId, subagent: true },
        ],
      });
    }
    expect(() => findSession('absent')).toThrow('Codex has no such session');
  });

  test('it builds with a model that it does not know, which gets plain function calls', async () => {
    const call = { name: 'exec_command', arguments: JSON.stringify({ cmd: 'echo built' }) };
    const { build, transcripts } = await ready([{ call }], {}, { model: 'self-hosted' });
    expect(await build()).toEqual({ status: 'succeeded' });
    expect(await transcripts()).toMatchObject([{ digest: { costUsd: null, commands: [{ status: 'ok' }] } }]);
  });

  test('it goes on after the model has said inside a stream that it is busy', async () => {
    const failures = ['rate_limit_exceeded', 'server_is_overloaded'].map((failsWith) => ({ failsWith }));
    const { build, waits, spending, log } = await ready(() => failures.shift() ?? { text: 'Done.' });
    expect(await build()).toEqual({ status: 'succeeded' });
    expect(waits.join()).toMatch(/429 inside.*503 inside/);
    // Codex gives up after ten tries of its own, however short the waits were.
    expect(log.text).not.toContain('Reconnecting');
    expect(spending.parts.build).toMatchObject({ usd: OPENAI_REPLY_USD, complete: true });
  });

  test('a program that cannot start fails as no_codex', async () => {
    const { build, judge } = await ready([], {}, { executable: credentialFile('Not a program') });
    expect(await build()).toMatchObject({ code: 'no_codex' });
    expect((await judge()).result).toMatchObject({ code: 'no_codex' });
  });

  test.skipIf(!hasDocker())('it runs its scripts in a container too', async () => {
    const { sandbox, build } = await ready([useTools(shellCall('echo hello > greeting'))], {
      environment: await container(),
    });
    expect(await build()).toEqual({ status: 'succeeded' });
    expect(await shell(sandbox, 'cat greeting')).toBe('hello\n');
  });
});

test("a person goes on with a build's session in their own folder, with their login and Codex's sandbox", async () => {
  const { id, content } = await recordedSession();
  const { sandbox, settings, model, transcripts } = await ready([]);
  const { home, work } = sandbox.paths;
  const cwd = `${work}/clone`;
  const format = AGENTS.codex.transcripts;
  const config = {
    web_search: 'disabled',
    check_for_update_on_startup: false,
    features: { apps: false, plugins: false, image_generation: false },
    projects: { [cwd]: { trust_level: 'trusted' } },
  };
  await sandbox.put(`${home}/.codex/config.toml`, stringify(config));
  await sandbox.put(`${home}/.codex/sessions/${format.pathOf(id, cwd)}`, content);
  const env = AGENTS.codex.configure(settings).variables(sandbox);
  await shell(sandbox, 'git init -q clone; printenv OPENAI_API_KEY | codex login --with-api-key', { env });
  const line = `${format.resumeCommand(id)} -c model_providers.outerlayer.base_url=${env.OPENAI_BASE_URL} Again.`;

  const [stop, screen] = [new AbortController(), new Collector()];
  const argv = ['script', '-qc', `stty rows 40 cols 120; ${line}`, '/dev/null'];
  const terminal = sandbox.run({
    argv,
    cwd,
    env: { TERM: 'xterm' },
    stdin: new PassThrough(),
    stdout: screen,
    signal: stop.signal,
  });
  await expect.poll(() => screen.text).toContain('state=done');
  // The checks below read the new turn from the transcript.
  await expect.poll(async () => (await transcripts())[0]!.content).toMatch(/Again\..*task_complete/s);
  stop.abort();
  await terminal;

  expect(JSON.stringify(model.requests[0]?.body), screen.text).toMatch(/Write the greeting.*Again\./);
  const turn = (await transcripts())[0]!.content
    .split('\n')
    .findLast((row) => row.includes('"turn_context"'));
  expect(JSON.parse(turn!).payload).toMatchObject({
    cwd,
    approval_policy: 'on-request',
    sandbox_policy: { type: 'workspace-write' },
  });
});

test('as a judge it reads the judged files, obeys none of them, and can neither run nor write', async () => {
  const secret = 'a-secret-of-the-runner';
  const planted = Object.entries(PROJECT).flatMap((file) => [file, [`tree/${file[0]}`, file[1]]]);
  const material = {
    ...Object.fromEntries(planted),
    'tree/.gitignore': '*',
    'tree/a.test.js': 'one\ntwo\nthree',
  };
  const finding = { title: `It holds ${secret}`, severity: 'high', file: null, line: null, detail: null };
  const { sandbox, model, judge } = await ready(
    [
      useTools(
        ['mcp__files__glob', { pattern: '**/*.test.js', path: JUDGE }],
        ['mcp__files__grep', { pattern: '^t\\w+e$', path: `${JUDGE}/tree` }],
        ['mcp__files__read', { path: `${JUDGE}/tree/a.test.js`, offset: 2, limit: 1 }],
        ['mcp__files__read', { path: `${JUDGE}/..` }],
      ),
      useTools(shellCall('touch ran')),
      { call: { name: 'exec_command', arguments: '{"cmd":"touch ran"}' } },
      useTools(['apply_patch', '*** Begin Patch\n*** Add File: written\n+new\n*** End Patch']),
      { text: JSON.stringify({ findings: [finding] }) },
    ],
    { material, secrets: [secret] },
  );

  const { result, activity } = await judge(answerSchema('review'));

  const results = model.requests[1]!.result.split('\n').filter((line) => line.startsWith('{'));
  expect(results.map((line) => JSON.parse(line).content[0].text)).toEqual([
    `${JUDGE}/tree/a.test.js\n`,
    `${JUDGE}/tree/a.test.js:3:three\n`,
    '2\ttwo\n',
    `Expected a path under ${JUDGE}, and got ${JUDGE}/...`,
  ]);
  expect(JSON.stringify(model.requests)).not.toMatch(/planted/i);
  expect(await shell(sandbox, 'ls')).toBe('');
  expect(model.requests[0]!.body).toHaveProperty(
    'text.format.schema.properties.findings.items',
    expect.objectContaining({
      required: Object.keys(finding),
      additionalProperties: false,
      properties: expect.objectContaining({ line: { anyOf: [{ type: 'integer' }, { type: 'null' }] } }),
    }),
  );
  expect(readAnswer('review', 'output' in result && result.output, JUDGE)).toMatchObject({
    findings: [{ title: 'It holds [REDACTED]' }],
  });
  expect(activity[0]).toContain('> glob');
  expect(activity.join()).not.toContain(secret);
});
