import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { RunnerSettings } from '../../shared/schemas/settings.ts';
import { JsonFile } from '../../shared/system/json-file.ts';
import type { ClaimRef, Outcome, GroupOutcome } from '../../shared/temporal/contracts.ts';
import { removeSandboxes } from '../sandboxes/start.ts';
import type { Environment } from '../sandboxes/sandbox.ts';

/** What the runner hands a supervisor. The settings are fixed here, so a restart changes no running claim. */
export interface JobSpec {
  ref: ClaimRef;
  /** The runner's folder, which holds the mirrors and the address of the control plane. */
  runnerFolder: string;
  owner: string;
  settings: RunnerSettings;
  honoursOverrides: boolean;
}

/** One claim's files on its host. No sandbox can write here, except below `sandboxes`. */
export class JobFolder {
  readonly path: string;
  readonly spec: JsonFile<JobSpec>;
  readonly environment: JsonFile<Environment>;
  readonly result: JsonFile<Outcome & { endedAt: string }>;
  readonly itemKey: string;
  readonly sandboxes: string;
  /** The build's transcripts, without their secrets. */
  readonly sessions: string;
  /** The host's copy of the checkpoints, until the control plane has them. */
  readonly checkpoints: string;
  /** The checkouts that no checkpoint could hold. */
  readonly kept: string;
  /** What the host prepares for sandboxes to read, and what it holds on their behalf. */
  readonly transient: string;
  readonly seeds: string;

  constructor(path: string) {
    this.path = path;
    this.spec = new JsonFile(join(path, 'job.json'));
    this.environment = new JsonFile(join(path, 'environment.json'));
    this.result = new JsonFile(join(path, 'result.json'));
    this.itemKey = join(path, 'item-key');
    this.sandboxes = join(path, 'sandboxes');
    this.sessions = join(path, 'sessions');
    this.checkpoints = join(path, 'checkpoints');
    this.kept = join(path, 'kept');
    this.transient = join(path, 'transient');
    this.seeds = join(this.transient, 'seeds');
  }

  /** Whether the job has started and not ended, and so holds a slot. */
  isLive(): boolean {
    return existsSync(this.spec.path) && !existsSync(this.result.path);
  }

  /** A finished step's outcome. Temporal can drop a result during an outage and ask again. */
  stepOutcome(name: string): JsonFile<GroupOutcome> {
    return new JsonFile(join(this.path, 'steps', `${name}.json`));
  }

  /**
   * Removes all but the logs and records, and frees the slot. Safe to repeat. `areStopped` says that every
   * sandbox is known to have stopped.
   */
  async finish(outcome: Outcome, { areStopped = false } = {}): Promise<void> {
    await rm(this.itemKey, { force: true });
    await this.removeSandboxes(areStopped);
    await rm(this.transient, { recursive: true, force: true });
    this.result.write({ ...outcome, endedAt: new Date().toISOString() });
  }

  async removeSandboxes(areStopped: boolean): Promise<void> {
    const [spec, environment] = [this.spec.read(), this.environment.read()];
    if (!spec || !environment) return;
    const { owner, ref } = spec;
    await removeSandboxes({ environment, areStopped, owner, claim: ref.claim, folder: this.sandboxes });
  }
}
