import { failed } from '../../../shared/claims/failed.ts';
import { titleOf } from '../../../shared/stages.ts';
import type { Failed } from '../../../shared/temporal/contracts.ts';
import { unknownPrice } from '../../agents/choose.ts';
import { BuildSandbox } from '../../build/build-sandbox.ts';
import type { ClaimJob } from '../../claim/claim-job.ts';
import type { ClaimContext } from '../../claim/context.ts';
import { openJob } from '../../environment/open-job.ts';
import { PreparedSandboxes } from '../../environment/snapshots/prepared-sandboxes.ts';
import { CheckSandboxes } from '../checks/sandboxes.ts';
import { prepareCommand } from '../command/prepare.ts';
import type { StageContext } from '../stage.ts';
import { fetchMergeCommits } from './merge-commits.ts';

type Opened = Pick<StageContext, 'claim' | 'sandboxes'>;

/** The first stage. It makes the context of the others, so it is the one that gets none. */
export class Provision {
  readonly #job: ClaimJob;
  /** Kept from one try to the next. */
  #opened: Opened | undefined;

  constructor(job: ClaimJob) {
    this.#job = job;
  }

  async run(): Promise<StageContext | Failed> {
    this.#job.beginStage(titleOf('provision'));
    await this.closeSandboxes();
    const opened = (this.#opened ??= await open(this.#job));
    return provision(opened).finally(() => failIfMirrorWasDamaged(opened.claim));
  }

  /** Gives the item the lines that show why set-up failed. The claim has its reason without them. */
  async reportFailure(): Promise<void> {
    const { api, params, logs, stopping: signal } = this.#job;
    const log = logs.newest;
    await api
      .call('PUT /v1/claims/:claim/set-up-failure', {
        params,
        body: { log, output: log && logs.excerpt(log) },
        signal,
      })
      .catch((error: unknown) => logs.note(`The item did not get the end of ${log}: ${String(error)}`));
  }

  /** Stops every sandbox of the claim, and returns whether all are known to have stopped. */
  async closeSandboxes(): Promise<boolean> {
    return (await this.#opened?.claim.sandboxes.close()) ?? false;
  }
}

async function open(job: ClaimJob): Promise<Opened> {
  const details = await job.api.call('GET /v1/claims/:claim', { params: job.params, signal: job.stopping });
  const claim = await openJob(job, details);
  return { claim, sandboxes: new PreparedSandboxes(claim) };
}

async function provision({ claim, sandboxes }: Opened): Promise<StageContext | Failed> {
  const { job, environment, backEnd, details } = claim;
  const request = { params: job.params, signal: job.stopping };
  const unpriced = unknownPrice(claim.settings, claim.agents);
  if (unpriced) return failed('unknown_price', unpriced);
  job.logs.note(`sandbox: ${backEnd.describe(environment)}`);
  const builder = claim.settings.command === undefined ? claim.settings.agent : 'command';
  await job.api.call('PUT /v1/claims/:claim/isolation', {
    ...request,
    body: { isolation: environment.isolation, agent: details.runsAgent ? builder : undefined },
  });
  const context = { claim, sandboxes, checkSandboxes: new CheckSandboxes(claim, sandboxes) };
  await fetchMergeCommits(claim);
  if (!details.runsAgent) return context;

  const build = await BuildSandbox.start(claim, sandboxes);
  const { checks, otherChecks = [] } = await job.api.call('GET /v1/claims/:claim/policy', request);
  if (checks.some(({ command }) => command !== undefined)) context.checkSandboxes.startEarly();
  const prepared = await prepareCommand(claim, build, [...checks, ...otherChecks]);
  return 'status' in prepared ? prepared : { ...context, agent: { ...prepared, build } };
}

/** A checkout that met damage says nothing of the build, so the step is tried again on a new mirror. */
async function failIfMirrorWasDamaged({ sources }: ClaimContext): Promise<void> {
  const repaired = await Promise.all(sources.map(({ mirror }) => mirror.repair()));
  if (repaired.includes(true)) throw new Error('A mirror was damaged, and is made again.');
}
