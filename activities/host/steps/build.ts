import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { failed } from '../../../shared/claims/failed.ts';
import { buildPrompt } from '../../../shared/claims/prompt.ts';
import { Client } from '../../../shared/client/client.ts';
import type { StepOutcome } from '../../../shared/temporal/contracts.ts';
import { PLACEHOLDER_KEY } from '../gateway/gateway.ts';
import type { Step } from '../sandbox/sandbox.ts';
import { checkOut, workplace } from './checkout.ts';
import { recordProofs } from './proofs.ts';
import { runLimited, timeLimit } from './run-limited.ts';
import type { Room, Site } from './site.ts';

/** The sandbox that the agent works in. */
export class Build {
  readonly #site: Site;
  readonly #room: Room;
  readonly #timeUp = new AbortController();

  private constructor(site: Site, room: Room) {
    this.#site = site;
    this.#room = room;
  }

  static async start(site: Site): Promise<Build> {
    const { api, params, folder, runnerFolder, stopping } = site.job;
    const { secret } = await api.call('POST /v1/claims/:claim/key', { params, signal: stopping });
    await writeFile(folder.itemKey, secret, { mode: 0o600 });
    const client = new Client(() => ({ url: runnerFolder.endpoint().url, key: secret }), {
      patienceMs: Infinity,
    });
    const [room] = await Promise.all([
      site.openRoom({
        purpose: 'build',
        serves: {
          git: site.gitRemote('fetch and push'),
          api: { client, spoolFolder: join(folder.transient, 'spool') },
        },
        inputs: [],
      }),
      ...site.sources.map((source) => site.fetch(source, [source.repository.base, source.repository.start])),
    ]);
    return new Build(site, room);
  }

  async setUp(): Promise<StepOutcome> {
    const { job, order, settings } = this.#site;
    const { sandbox } = this.#room;
    const item = await job.api.call('GET /v1/claims/:claim/item', {
      params: job.params,
      signal: job.stopping,
    });
    await sandbox.put(this.#promptFile(), buildPrompt(item, order));
    const checkouts = order.repositories.map((repository) => ({ repository, commit: repository.start }));
    const limit = timeLimit(settings.build.setupMinutes, 'build.setupMinutes');
    return checkOut(sandbox, checkouts, limit, job.logs.open('setup.log'));
  }

  /** Pushes are closed by the time this resolves, so the heads that the forge shows next are final. */
  async runCommand(): Promise<StepOutcome> {
    const { job, settings } = this.#site;
    if (settings.command === undefined) {
      return failed('no_command', 'This runner has no build command. Set runner.command in its config.json.');
    }
    job.beginStage('command');
    const limit = timeLimit(settings.timeLimitMinutes, 'timeLimitMinutes');
    limit.signal.addEventListener('abort', () => this.stopCommand());
    const outcome = await runLimited(
      this.#room.sandbox,
      'The command',
      { ...limit, signal: this.#timeUp.signal },
      {
        ...this.#place(),
        argv: ['sh', '-c', settings.command],
        stdout: job.logs.open('command.log'),
      },
    );
    await this.#room.gateway.closePushes();
    return outcome;
  }

  recordProofs(): Promise<StepOutcome> {
    return recordProofs(this.#site, this.#room.sandbox, this.#place());
  }

  stopCommand(): void {
    this.#timeUp.abort();
  }

  #place(): Pick<Step, 'cwd' | 'env'> {
    const { order } = this.#site;
    const { sandbox } = this.#room;
    const { cwd, env } = workplace(sandbox, order.repositories);
    return {
      cwd,
      env: {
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
