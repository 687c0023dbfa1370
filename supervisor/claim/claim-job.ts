import { Client } from '../../shared/client/client.ts';
import { messageOf } from '../../shared/errors.ts';
import type { Access, Plan, StageEntry } from '../../shared/schemas/claims.ts';
import type { ChangedPart } from '../../shared/schemas/evidence.ts';
import type { ModelUse } from '../../shared/schemas/sessions.ts';
import type { Secrets } from '../../shared/system/read-secrets.ts';
import type { GroupOutcome } from '../../shared/temporal/contracts.ts';
import { tracer } from '../../shared/tracing/tracing.ts';
import { ClaimWatch } from '../job/claim-watch.ts';
import type { JobFolder, JobSpec } from '../job/job-folder.ts';
import { JobLogs } from '../logs/job-logs.ts';
import { Job, type AccessRequest } from './job.ts';

/** Work that tear-down must see to its end. */
interface Unfinished {
  /** Called while the sandboxes still run. */
  finish(): Promise<unknown>;
  /** Resolves when the control plane has its results. */
  upload(): Promise<unknown>;
}

/** The job of a claim, which reports to the control plane. */
export class ClaimJob extends Job {
  /** The control plane's client. It holds the runner key, and waits out any outage. */
  readonly api: Client;
  /** The parameters of a route under `/v1/claims/:claim`. */
  readonly params: { claim: string };
  readonly logs: JobLogs;
  readonly watch: ClaimWatch = new ClaimWatch();
  /** By name, so that a second try replaces the first. Tear-down finishes the newest first. */
  readonly unfinished: Map<string, Unfinished> = new Map();
  /** Aborted at the workflow's time limit. A command that has not started yet is killed as it starts. */
  readonly commandTime: AbortController = new AbortController();
  readonly #endedStages: StageEntry[] = [];
  #plan: Plan | undefined;
  #unsentUse: ModelUse | undefined;
  #wait: string | undefined;
  #reports: Promise<unknown> = Promise.resolve();

  constructor(folder: JobFolder, spec: JobSpec, secrets: Secrets) {
    super(folder, spec, secrets);
    this.api = new Client(() => this.runnerFolder.endpoint(), { patienceMs: Infinity });
    this.params = { claim: spec.ref.claim };
    this.logs = new JobLogs(folder.path, this.redactor, (name, offset, body) =>
      this.api.call('PUT /v1/claims/:claim/logs/:name', {
        params: { ...this.params, name },
        query: { offset },
        body,
      }),
    );
  }

  access(body: AccessRequest, signal?: AbortSignal): Promise<Access> {
    return this.api.call('POST /v1/claims/:claim/access', { params: this.params, body, signal });
  }

  /** It never changes, so it is read once. */
  async plan(): Promise<Plan> {
    const request = { params: this.params, signal: this.stopping };
    return (this.#plan ??= await this.api.call('GET /v1/claims/:claim/plan', request));
  }

  async unaccepted(changes: ChangedPart[]): Promise<ChangedPart[]> {
    const request = { params: this.params, signal: this.stopping };
    const { fingerprints } = await this.api.call('GET /v1/claims/:claim/accepted-changes', request);
    return changes.filter(({ fingerprint }) => !fingerprints.includes(fingerprint));
  }

  override async offerForAcceptance(changes: ChangedPart[]): Promise<void> {
    const request = { params: this.params, body: { changes }, signal: this.stopping };
    await this.api.call('POST /v1/claims/:claim/changes-to-accept', request);
  }

  /** Tells the log and the item that a stage has begun. It does not wait for the control plane. */
  beginStage(name: string): void {
    const body = { name, at: new Date().toISOString(), ended: this.#endedStages.splice(0) };
    this.logs.note(`stage: ${name}`);
    this.#reports = this.#reports
      .then(() => this.api.call('POST /v1/claims/:claim/stages', { params: this.params, body }))
      .catch((error: unknown) => console.error(`stage ${name}: ${messageOf(error)}`));
  }

  /** Runs a step in a span of its own. Its end is reported with the next stage that begins. */
  runStage<Outcome extends GroupOutcome>(name: string, work: () => Promise<Outcome>): Promise<Outcome> {
    return tracer.span(name, { parent: this.spec.ref.trace, adopts: true }, async () => {
      const outcome = await work().finally(() =>
        this.#endedStages.push({ name, at: new Date().toISOString() }),
      );
      if (outcome.status === 'failed') tracer.note({}, outcome.code);
      return outcome;
    });
  }

  /** The item shows it, as it does a wait for a model. No model has been used yet. */
  override noteWait(line: string | undefined): void {
    super.noteWait(line);
    if (line !== this.#wait) this.reportModelUse(line === undefined ? {} : { waitingFor: line });
    this.#wait = line;
  }

  /** Of the reports that pile up while one is on its way, only the newest is sent. */
  override reportModelUse(use: ModelUse): void {
    const isQueued = this.#unsentUse !== undefined;
    this.#unsentUse = use;
    if (isQueued) return;
    this.#reports = this.#reports
      .then(() => {
        const body = this.#unsentUse ?? use;
        this.#unsentUse = undefined;
        return this.api.call('PUT /v1/claims/:claim/model-use', { params: this.params, body });
      })
      .catch((error: unknown) => console.error(`model use: ${messageOf(error)}`));
  }

  /** Resolves when the control plane has all. The logs go last, since they tell of an upload that failed. */
  async deliver(): Promise<void> {
    await Promise.all(Array.from(this.unfinished.values(), (work) => work.upload()));
    await Promise.all([this.#reports, this.logs.close()]);
  }
}
