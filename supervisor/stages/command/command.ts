import { failed, SUCCEEDED } from '../../../shared/claims/failed.ts';
import { ORIGIN_PATIENCE_MINUTES } from '../../../shared/git/passing-failures.ts';
import type { OutlinedCheck } from '../../../shared/schemas/policy-outline.ts';
import type { Failed, StepOutcome } from '../../../shared/temporal/contracts.ts';
import type { ClaimContext } from '../../claim/context.ts';
import { runLimited } from '../../sandboxes/run-limited.ts';
import { timeLimit, type TimeLimit } from '../../time-limit.ts';
import type { BuildSandbox } from '../provision/build-sandbox.ts';
import { buildPrompt } from './prompt.ts';
import { UnpushedWork } from './unpushed-work.ts';
import { WatchedCheckout } from './watched-checkout.ts';

const MIN_PUSH_MINUTES = ORIGIN_PATIENCE_MINUTES + 10;

/** The stage `command`: the agent's one run, and the saving of what it made. */
export class AgentCommand {
  readonly #claim: ClaimContext;
  readonly #build: BuildSandbox;
  readonly #timeUp = new AbortController();
  #unpushed: UnpushedWork | undefined;
  #working: Promise<StepOutcome> | undefined;
  #patchesUploaded: Promise<unknown> | undefined;

  constructor(claim: ClaimContext, build: BuildSandbox) {
    this.#claim = claim;
    this.#build = build;
  }

  /** Sets up, restores what earlier claims left unpushed, and writes the prompt. */
  async prepare(checks: OutlinedCheck[]): Promise<StepOutcome> {
    const { job, sources, settings, backEnd } = this.#claim;
    const { sandbox } = this.#build;
    const request = { params: job.params, signal: job.stopping };
    const [ready, item, backlog] = await Promise.all([
      this.#build.setUp(),
      job.api.call('GET /v1/claims/:claim/item', request),
      job.api.call('GET /v1/claims/:claim/backlog', request),
    ]);
    if (ready.status === 'failed') return ready;
    const checkedOut = sources.filter(({ repository }) => ready.checkedOut.includes(repository.name));
    const repositories = checkedOut.map(({ repository }) => repository);
    const watched = checkedOut.map((source) => new WatchedCheckout(sandbox, source, ready.variables));
    this.#unpushed = new UnpushedWork(job, sandbox, watched);
    const earlierWork = await this.#unpushed.restore(item.patches ?? []);
    const network = backEnd.isolates ? settings.allowHosts : 'any host';
    const context = await this.#build.context?.install(sandbox);
    const summary = { repositories, network, notes: ready.notes, earlierWork, context } as const;
    await sandbox.put(this.#build.promptFile, buildPrompt(item, checks, backlog, summary));
    return SUCCEEDED;
  }

  /** Pushes are closed by the time this resolves, so the heads that the forge shows next are final. */
  async run(): Promise<StepOutcome> {
    const { job, settings, agents, models } = this.#claim;
    const problem = agents.builder.credentialProblem();
    if (settings.command === undefined && problem !== undefined) return failed('no_credential', problem);
    job.beginStage('command');
    const limit = timeLimit(settings.timeLimitMinutes, 'timeLimitMinutes');
    limit.signal.addEventListener('abort', () => this.stop());
    this.#build.sessions.follow();
    const { buildFailed } = models;
    this.#working = this.#runAgent({
      ...limit,
      signal: AbortSignal.any([this.#timeUp.signal, buildFailed]),
    }).then((ended) => {
      models.showWait(undefined);
      return this.#keepWork(buildFailed.aborted ? (buildFailed.reason as Failed) : ended);
    });
    const outcome = await this.#working;
    await this.#build.sessions.finishReading(job.stopping);
    await this.upload();
    return outcome;
  }

  /** Resolves when the control plane has the patches and the sessions. */
  async upload(): Promise<void> {
    await Promise.all([this.#patchesUploaded, this.#build.sessions.upload()]);
  }

  stop(): void {
    this.#timeUp.abort();
  }

  /** Stops the agent first, so that it adds no turn after the last reading and no work after the patch. */
  async end(): Promise<void> {
    this.stop();
    await Promise.allSettled([this.#working]);
    await this.#build.sessions.finishReading();
  }

  /** However the command ended, what it made goes to its branch or into a patch. */
  async #keepWork(outcome: StepOutcome): Promise<StepOutcome> {
    const { job, settings } = this.#claim;
    const hasSucceeded = outcome.status === 'succeeded';
    // The push gets as long as the command had, since it waits for a control plane or an origin that is away.
    const pushLimit = timeLimit(Math.max(settings.timeLimitMinutes, MIN_PUSH_MINUTES), 'timeLimitMinutes');
    const { pushFailures } = this.#build.gateway;
    const agentsFailures = pushFailures.length;
    const unpushed = await this.#unpushed?.find(
      hasSucceeded ? AbortSignal.any([job.stopping, pushLimit.signal]) : undefined,
    );
    await this.#build.gateway.closePushes();
    this.#patchesUploaded = (await this.#unpushed?.save({ hasSucceeded }))?.uploaded;
    // The branch then lacks a part of the work, and no check may pass on the rest.
    return (hasSucceeded && (pushFailures[agentsFailures] ?? unpushed)) || outcome;
  }

  async #runAgent(limit: TimeLimit): Promise<StepOutcome> {
    const { job, settings, environment, agents } = this.#claim;
    const { sandbox } = this.#build;
    const { cwd, env } = this.#build.stepContext();
    const step = {
      cwd,
      env: Object.assign(
        { ...env },
        ...agents.inBuild.map((agent) => agent.modelRoute() && agent.variables(sandbox)),
      ) as Record<string, string>,
      stdout: job.logs.open('command.log'),
    };
    if (settings.command !== undefined) {
      return runLimited(sandbox, 'The command', limit, { ...step, argv: ['sh', '-c', settings.command] });
    }
    return agents.builder.build({ sandbox, environment, limit, step, redactor: job.redactor });
  }
}
