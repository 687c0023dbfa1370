import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { RunnerSettings } from '../../../shared/schemas/settings.ts';
import type { AgentKind, LiveSession } from '../../../supervisor/agents/agent.ts';
import { createGateway } from '../../../supervisor/gateway/gateway.ts';
import { Spending } from '../../../supervisor/gateway/model/spending.ts';
import { ModelWait } from '../../../supervisor/gateway/model/wait.ts';
import type { Environment } from '../../../supervisor/sandboxes/sandbox.ts';
import { Redactor } from '../../../supervisor/secrets/redactor.ts';
import { timeLimit } from '../../../supervisor/time-limit.ts';
import { bubblewrap, Collector, start, temporaryFolder } from '../sandboxes/harness.ts';

const SCHEMA = {
  type: 'object',
  properties: { holds: { type: 'boolean' } },
  required: ['holds'],
  additionalProperties: false,
};

export function credentialFile(content: string) {
  const file = join(temporaryFolder(), 'credential');
  writeFileSync(file, content);
  return file;
}

interface Options {
  /** The files to judge. */
  material?: Record<string, string>;
  secrets?: string[];
  environment?: Environment;
}

interface Build {
  prompt?: string;
  cwd?: string;
  /** A session and its transcript, which is put into the sandbox first. */
  resumes?: { id: string; content: string };
  onSession?: (session: LiveSession) => void;
}

/** An agent's real program in a sandbox, behind a gateway that counts, waits and stops the build as a claim's does. */
export async function agentRun(kind: AgentKind, given: object, options: Options = {}) {
  const { material = {}, secrets = [], environment = bubblewrap } = options;
  const source = temporaryFolder();
  for (const [name, content] of Object.entries(material)) {
    mkdirSync(dirname(join(source, name)), { recursive: true });
    writeFileSync(join(source, name), content);
  }
  const settings = RunnerSettings.parse(given);
  const agent = kind.configure(settings);
  const [spending, fatal, waits] = [
    new Spending(settings),
    new AbortController(),
    [] as (string | undefined)[],
  ];
  const gateway = createGateway({
    model: {
      routes: [agent.modelRoute()!],
      meter: { spending, add: (charge) => spending.add('build', charge) },
      wait: new ModelWait((waitingFor) => waits.push(waitingFor)),
      onFatal: (failure) => fatal.abort(failure),
    },
    log: () => {},
  });
  onTestFinished(() => gateway.close());
  const sandbox = await start(environment, {
    agents: [agent.program],
    inputs: [{ source, name: 'judge' }],
    onConnection: (connection) => gateway.accept(connection),
  });
  const run = { sandbox, environment, limit: timeLimit(5, 'test'), redactor: new Redactor(secrets) };
  const log = new Collector();

  const folder = `${sandbox.paths.home}/${agent.program.transcriptFolder}`;
  const sessions: LiveSession[] = [];

  async function build({
    prompt = 'Write the greeting.',
    cwd = sandbox.paths.work,
    resumes,
    onSession,
  }: Build = {}) {
    if (resumes) await sandbox.put(`${folder}/${agent.transcripts.pathOf(resumes.id, cwd)}`, resumes.content);
    const limit = { ...run.limit, signal: AbortSignal.any([run.limit.signal, fatal.signal]) };
    const outcome = await agent.build({
      ...run,
      limit,
      step: { cwd, env: agent.variables(sandbox), stdout: log },
      prompt,
      resumes: resumes?.id,
      onSession(session) {
        sessions.push(session);
        onSession?.(session);
      },
    });
    return fatal.signal.aborted ? fatal.signal.reason : outcome;
  }

  function judge(schema: object = SCHEMA) {
    const [folder, stop] = [`${sandbox.paths.inputs}/judge`, new AbortController().signal];
    return agent.judge({
      ...run,
      folder,
      instructions: 'Judge strictly.',
      request: 'Does it hold?',
      schema,
      stop,
    });
  }

  async function transcripts() {
    const files = (await sandbox.list(folder, 100)).filter(({ path }) => agent.transcripts.identify(path));
    const read = async (path: string) => {
      const file = await sandbox.get(`${folder}/${path}`, { maxBytes: 2 ** 24 });
      const content = file.kind === 'file' ? await text(file.content) : '';
      const reader = agent.transcripts.newReader();
      for (const line of content.split('\n')) reader.add(line);
      return { path, content, reader, digest: reader.digest() };
    };
    return Promise.all(
      files
        .map(({ path }) => path)
        .sort()
        .map(read),
    );
  }

  return { settings, sandbox, log, spending, waits, sessions, build, judge, transcripts };
}
