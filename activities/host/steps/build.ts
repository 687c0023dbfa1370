import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { failed, SUCCEEDED } from '../../../shared/claims/failed.ts';
import { buildPrompt } from '../../../shared/claims/prompt.ts';
import { Client } from '../../../shared/client/client.ts';
import type { Heads } from '../../../shared/schemas/claims.ts';
import type { OutlinedCheck } from '../../../shared/schemas/policy-outline.ts';
import type { StepOutcome } from '../../../shared/temporal/contracts.ts';
import { claudeVariables, credentialProblem, modelRoute } from '../claude/access.ts';
import { setUp } from '../environment/set-up.ts';
import { PLACEHOLDER_KEY } from '../gateway/gateway.ts';
import type { Step } from '../sandbox/sandbox.ts';
import { BuildSessions } from '../sessions/build-sessions.ts';
import { workplace, type Checkout } from './checkout.ts';
import { recordProofs } from './proofs.ts';
import { runProvisionHook } from './provision-hook.ts';
import { runLimited, timeLimit, type TimeLimit } from './run-limited.ts';
import type { Room } from './rooms.ts';
import type { Site } from './site.ts';

/** The sandbox that the agent works in. */
export class Build {
  readonly sessions: BuildSessions;
  readonly #site: Site;
  readonly #room: Room;
  readonly #checkouts: Checkout[];
  readonly #timeUp = new AbortController();
  #variables: Record<string, string> = {};

  private constructor(site: Site, room: Room, sessions: BuildSessions, checkouts: Checkout[]) {
    this.#checkouts = checkouts;
    this.sessions = sessions;
    this.#site = site;
    this.#room = room;
  }

  /** With no `heads`, it starts from where the claim does. */
  static async start(site: Site, heads: Heads = {}): Promise<Build> {
    const checkouts = site.sources.map((source) => ({
      ...source,
      commit: heads[source.repository.name] ?? source.repository.start,
    }));
    const { api, params, folder, runnerFolder, stopping } = site.job;
    const { secret } = await api.call('POST /v1/claims/:claim/key', { params, signal: stopping });
    await writeFile(folder.itemKey, secret, { mode: 0o600 });
    const client = new Client(() => ({ url: runnerFolder.endpoint().url, key: secret }), {
      patienceMs: Infinity,
    });
    const [room] = await Promise.all([
      site.rooms.open({
        purpose: 'build',
        serves: {
          git: site.gitRemote('fetch and push'),
          api: { client, spoolFolder: join(folder.transient, 'spool'), redactor: site.job.redactor },
          model: modelRoute(site.settings),
        },
        inputs: [],
      }),
      ...checkouts.map(async (checkout) => {
        await site.fetch(checkout, [checkout.repository.base, checkout.commit]);
        await checkout.seed?.make();
      }),
    ]);
    const sessions = new BuildSessions({
      sandbox: room.sandbox,
      api: client,
      item: site.order.item,
      folder: folder.sessions,
      secrets: [secret, runnerFolder.endpoint().key, ...site.job.hidden],
      note: (line) => site.job.logs.note(line),
    });
    return new Build(site, room, sessions, checkouts);
  }

  async setUp(): Promise<StepOutcome> {
    const hook = await runProvisionHook(this.#site, this.#room.sandbox, this.#place().env);
    if (hook.status === 'failed') return hook;
    const outcome = await setUp(this.#site, this.#room.sandbox, {
      checkouts: this.#checkouts,
      log: 'setup.log',
    });
    if (outcome.status === 'failed') return outcome;
    this.#variables = outcome.variables;
    return SUCCEEDED;
  }

  /** Pushes are closed by the time this resolves, so the heads that the forge shows next are final. */
  async runCommand(): Promise<StepOutcome> {
    const { job, settings } = this.#site;
    const problem = credentialProblem(settings);
    if (settings.command === undefined && problem !== undefined) return failed('no_credential', problem);
    job.beginStage('command');
    const limit = timeLimit(settings.timeLimitMinutes, 'timeLimitMinutes');
    limit.signal.addEventListener('abort', () => this.stopCommand());
    this.sessions.follow();
    const outcome = await this.#runAgent({ ...limit, signal: this.#timeUp.signal });
    await this.#room.gateway.closePushes();
    await this.sessions.finishReading();
    await this.sessions.upload();
    return outcome;
  }

  recordProofs(): Promise<StepOutcome> {
    return recordProofs(this.#site, this.#room.sandbox, this.#place());
  }

  stopCommand(): void {
    this.#timeUp.abort();
  }

  /** Stops the agent first, so that it adds no turn after the last reading. */
  async end(): Promise<void> {
    this.stopCommand();
    await this.sessions.finishReading();
  }

  async writePrompt(checks: OutlinedCheck[]): Promise<void> {
    const { job, order, settings, environment } = this.#site;
    const request = { params: job.params, signal: job.stopping };
    const [item, backlog] = await Promise.all([
      job.api.call('GET /v1/claims/:claim/item', request),
      job.api.call('GET /v1/claims/:claim/backlog', request),
    ]);
    const reach = environment.isolation === 'hooks' ? 'any host' : settings.allowHosts;
    await this.#room.sandbox.put(this.#promptFile(), buildPrompt(item, order, checks, backlog, reach));
  }

  async #runAgent(limit: TimeLimit): Promise<StepOutcome> {
    const { job, settings, environment } = this.#site;
    const { sandbox } = this.#room;
    const { cwd, env } = this.#place();
    const step = {
      cwd,
      env: { ...env, ...(modelRoute(settings) && claudeVariables(sandbox, settings)) },
      stdout: job.logs.open('command.log'),
    };
    if (settings.command !== undefined) {
      return runLimited(sandbox, 'The command', limit, { ...step, argv: ['sh', '-c', settings.command] });
    }
    const { runBuilder } = await import('../claude/builder.ts');
    return runBuilder(sandbox, environment, limit, step, job.redactor);
  }

  #place(): Pick<Step, 'cwd' | 'env'> {
    const { order } = this.#site;
    const { sandbox } = this.#room;
    const { cwd, env } = workplace(sandbox, order.repositories);
    return {
      cwd,
      env: {
        ...this.#variables,
        ...env,
        OUTERLAYER_ITEM: String(order.item),
        OUTERLAYER_QUEUE: order.queue,
        OUTERLAYER_URL: sandbox.gatewayUrl,
        OUTERLAYER_API_KEY: PLACEHOLDER_KEY,
        OUTERLAYER_PROMPT_FILE: this.#promptFile(),
      },
    };
  }

  #promptFile(): string {
    return `${this.#room.sandbox.paths.scratch}/prompt.md`;
  }
}
