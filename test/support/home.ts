import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client as TemporalClient, Connection } from '@temporalio/client';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import { JobFolder } from '../../supervisor/job/job-folder.ts';
import { paths } from '../../supervisor/sandboxes/protocol.ts';
import { Client } from '../../shared/client/client.ts';
import { packageFile } from '../../shared/system/package-files.ts';
import { shellQuoted } from '../../shared/text.ts';
import { temporaryFolder, TestRepository, type Files } from './git.ts';
import { signalIfAlive } from './processes.ts';

export const CURRENT_PROGRAM = packageFile('dist', 'outerlayer.js');

/** The built `outerlayer` command in a home of the test's own. What it starts is ended with the test. */
export class TestHome {
  readonly path: string;
  readonly env: Record<string, string>;
  /** What later commands run. A test of an upgrade changes it. */
  program = CURRENT_PROGRAM;
  readonly #started: ReturnType<TestHome['spawn']>[] = [];
  readonly #hiddenJobs = new Set<string>();

  constructor(
    settings: object = {},
    env: Record<string, string> = {},
    atEnd: (end: () => Promise<void>) => void = onTestFinished,
    path = join(temporaryFolder(), 'home'),
  ) {
    this.path = path;
    // Without a Docker engine of the test's own, the product is pointed at a socket that does not exist.
    const noDocker = `unix://${this.path}/no-docker.sock`;
    this.env = {
      PATH: process.env.PATH!,
      HOME: this.path,
      OUTERLAYER_HOME: this.path,
      DOCKER_HOST: noDocker,
      ...env,
    };
    mkdirSync(this.path, { recursive: true });
    this.configure(settings);
    atEnd(() => this.#end());
  }

  configure(settings: object) {
    this.write('config.json', JSON.stringify(settings));
  }

  write(name: string, content: string | Uint8Array) {
    writeFileSync(join(this.path, name), content);
    return join(this.path, name);
  }

  spawn(args: string[], env: Record<string, string> = {}) {
    const options = {
      env: { ...this.env, ...env },
      extendEnv: false,
      reject: false,
      stdin: 'ignore',
    } as const;
    const child = execa(process.execPath, [this.program, ...args], options);
    this.#started.push(child);
    return child;
  }

  cli(...args: (string | number)[]) {
    return this.spawn(args.map(String));
  }

  /** The command in a terminal of its own. */
  inTerminal(args: string[]) {
    const line = [process.execPath, this.program, ...args].map(shellQuoted).join(' ');
    const ended = execa('script', ['-qec', line, '/dev/null'], {
      env: this.env,
      extendEnv: false,
      reject: false,
    });
    onTestFinished(() => void ended.kill('SIGKILL'));
    let output = '';
    ended.stdout.on('data', (chunk) => (output += chunk));
    return { ended, output: () => output, type: (text: string) => ended.stdin.write(text) };
  }

  /** The command's JSON document, whatever its exit status. */
  async json(...args: (string | number)[]) {
    const { stdout, stderr } = await this.cli(...args, '--json');
    if (stdout === '') throw new Error(`outerlayer ${args.join(' ')} printed no JSON:\n${stderr}`);
    return JSON.parse(stdout);
  }

  dev(...flags: string[]) {
    return this.#serve(
      ['dev', '--json', '--port', String(this.#read('stack/ports.json')?.api ?? 0), ...flags],
      'Ready.',
    );
  }

  runner() {
    return this.#serve(['runner', 'start'], 'The runner is ready');
  }

  serve(...flags: string[]) {
    return this.#serve(['serve', ...flags], 'The control plane is ready');
  }

  /** Another home, logged in to this one's stack with a runner key of its own. */
  async otherHost(settings: object = {}) {
    const other = new TestHome(settings, { DOCKER_HOST: this.env.DOCKER_HOST! });
    const { secret } = await this.api().call('POST /v1/keys', {
      body: { kind: 'runner', name: crypto.randomUUID() },
    });
    await other.json('login', '--url', this.stack().url, '--key', secret);
    return other;
  }

  stack() {
    return { ...this.#read('stack/stack.json'), keys: this.#read('stack/keys.json') };
  }

  api(key: string = this.stack().keys.member) {
    return new Client({ url: this.stack().url, key });
  }

  async temporal() {
    const connection = await Connection.connect({ address: this.stack().temporalAddress });
    onTestFinished(() => connection.close());
    return new TemporalClient({ connection });
  }

  /** Links the repository to the running stack, apart from other items' claims, and makes an item on it. */
  async item(repository: TestRepository, fields: object = {}) {
    const { name } = await this.api().call('POST /v1/repositories', {
      body: { url: repository.folder, alone: true },
    });
    const body = { repository: name, title: 'A change', automations: false, ...fields };
    return (await this.api().call('POST /v1/items', { body })).item;
  }

  build(item: number) {
    return this.api().call('POST /v1/items/:item/builds', { params: { item } });
  }

  show(item: number) {
    return this.api().call('GET /v1/items/:item', { params: { item } });
  }

  /** The item, once its claim with this number has ended. */
  async ended(item: number, claims = 1) {
    let id: string | undefined;
    let polls = 0;
    const isAtWork = () => this.jobs().some((job) => job.endsWith(`-${id}`) && new JobFolder(job).isLive());
    // Reading a claim costs the stack much less than reading its item, and a look at its job costs it nothing.
    const endedAt = async () => {
      if (++polls % 8 !== 0 && isAtWork()) return undefined;
      id ??= (await this.show(item)).claims[claims - 1]?.id;
      const read = (claim: string) =>
        this.api().call('GET /v1/items/:item/claims/:claim', { params: { item, claim } });
      return id && (await read(id)).endedAt;
    };
    await expect.poll(endedAt).toBeDefined();
    return this.show(item);
  }

  /** Builds an item on a new repository of these files, and returns it once the claim has ended. */
  async built(files: Files) {
    const item = await this.item(TestRepository.create(files));
    await this.build(item);
    return this.ended(item);
  }

  /** The job folders of this home's runner, which are named for queue, item and claim. */
  jobs() {
    const jobs = join(this.path, 'runner', 'jobs');
    const all = existsSync(jobs) ? readdirSync(jobs).map((name) => join(jobs, name)) : [];
    return all.filter((job) => !this.#hiddenJobs.has(job));
  }

  /** From now on, `jobs` and the methods that use it leave out the jobs that exist already. */
  hideJobs() {
    for (const job of this.jobs()) this.#hiddenJobs.add(job);
  }

  /** The ended sandboxes' folders that the runner has yet to remove. */
  trash() {
    return readdirSync(join(this.path, 'runner', 'trash'));
  }

  /** The content of each file that stays in this home. */
  async everyFile() {
    await expect.poll(() => this.trash()).toEqual([]);
    return readdirSync(this.path, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile() && !entry.parentPath.endsWith('/attachments'))
      .map((file) => readFileSync(join(file.parentPath, file.name), 'latin1'));
  }

  /** The contents of the file with this name in every job folder, joined. */
  jobFile(name: string) {
    const files = this.jobs().map((job) => join(job, name));
    return files.map((file) => (existsSync(file) ? readFileSync(file, 'utf8') : '')).join('');
  }

  /** Waits until a log of a job holds the text. */
  async printed(text: string, log = 'command.log') {
    await expect.poll(() => this.jobFile(log)).toContain(text);
  }

  /** Lets a step that waits at `gate(name)` in bubblewrap go on. */
  openGate(name: string) {
    for (const sandboxes of this.jobs().map((job) => join(job, 'sandboxes'))) {
      for (const sandbox of existsSync(sandboxes) ? readdirSync(sandboxes) : []) {
        const work = join(sandboxes, sandbox, paths.work);
        if (existsSync(work)) writeFileSync(join(work, name), '');
      }
    }
  }

  /** The processes that work on this home's files: Temporal, supervisors and sandboxes. */
  processes() {
    return readdirSync('/proc')
      .filter((pid) => /^\d+$/.test(pid))
      .map((pid) => ({ pid: Number(pid), command: commandLineOf(pid) }))
      .filter(({ command }) => command.includes(this.path));
  }

  supervisors() {
    return this.processes().filter(({ command }) => /supervisor\.[cm]?js/.test(command));
  }

  async #serve(args: string[], readyText: string) {
    const child = this.spawn(args);
    let output = '';
    await new Promise<void>((resolve, reject) => {
      child.stderr.on('data', (chunk) => (output += chunk).includes(readyText) && resolve());
      void child.then(() => reject(new Error(`outerlayer ${args.join(' ')} ended:\n${output}`)));
    });
    return {
      pid: child.pid!,
      output: () => output,
      signal: (name: NodeJS.Signals) => process.kill(child.pid!, name),
      stop: (name: NodeJS.Signals = 'SIGTERM') => (process.kill(child.pid!, name), child),
    };
  }

  #read(name: string) {
    const file = join(this.path, name);
    return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined;
  }

  async #end() {
    for (const child of this.#started) child.kill('SIGKILL');
    await Promise.all(this.#started);
    for (const { pid } of this.supervisors()) signalIfAlive(pid, 'SIGKILL');
  }
}

/** A shell line that prints `at <name>` and waits for `openGate(name)`. It starts in a checkout. */
export function gate(name: string) {
  return `echo at ${name}; until [ -e ../../${name} ]; do sleep 0.2; done`;
}

/** A shell line that commits one new line and pushes it. */
export const COMMIT_AND_PUSH =
  'echo change >> built.txt && git add -A && git commit -qm Build && git push -q';

/** The file of a host check with this command. */
export function hostCheck(id: string, command: string) {
  const run = { where: 'host', emit: id, command };
  return {
    [`.outerlayer/validators/${id}.yaml`]: JSON.stringify({
      id,
      kind: 'validation',
      row: `${id} holds`,
      run,
    }),
  };
}

export function statesOf(item: { rows: { id: string; state: string; code?: string }[] }) {
  return Object.fromEntries(item.rows.map(({ id, state, code }) => [id, code ?? state]));
}

function commandLineOf(pid: string) {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ');
  } catch {
    return '';
  }
}
