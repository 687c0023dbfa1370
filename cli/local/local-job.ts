import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '../../shared/errors.ts';
import type { Access } from '../../shared/schemas/claims.ts';
import type { ChangedPart } from '../../shared/schemas/evidence.ts';
import type { Item } from '../../shared/schemas/items.ts';
import { readSecrets } from '../../shared/system/read-secrets.ts';
import { Job, type AccessRequest } from '../../supervisor/claim/job.ts';
import type { HeldJob } from '../../supervisor/job/local-jobs.ts';
import { RunnerFolder } from '../../supervisor/job/runner-folder.ts';
import { TerminalLogs } from './terminal-logs.ts';

/** The job of `check` or `shell`. It has no control plane, and reaches origins as the user. */
export class LocalJob extends Job {
  override readonly runnerFolder: LocalRunnerFolder;
  readonly logs: TerminalLogs;
  /** The URL or path of each repository that it may read, by name. */
  readonly origins = new Map<string, string>();
  /** The item whose heads it checks out. Without one, the files are the user's own. */
  item: Item | undefined;

  constructor({ folder, spec }: HeldJob) {
    // No check gets `runner.secrets`, so one that only the runner's own environment holds is not missed.
    const { values } = readSecrets(spec.settings, process.env);
    super(folder, spec, { ...readSecrets({ ...spec.settings, secrets: {} }, process.env), values });
    this.runnerFolder = new LocalRunnerFolder(spec.runnerFolder, folder.path);
    this.logs = new TerminalLogs(folder.path, this.redactor);
  }

  async unaccepted(changes: ChangedPart[]): Promise<ChangedPart[]> {
    if (!this.item) return [];
    const shown = this.item.rows.flatMap(({ items = [] }) => items);
    return changes.filter(
      ({ fingerprint }) => !shown.some((one) => one.fingerprint === fingerprint && one.result === 'accepted'),
    );
  }

  async access({ repository, kind }: AccessRequest): Promise<Access> {
    const url = this.origins.get(repository);
    if (url !== undefined && kind === 'read') return { url };
    throw new Refusal(403, 'read_only', `This sandbox has no ${kind} access to ${repository}.`);
  }
}

/** The runner's folder, with its snapshots and images. What must go with the job lies in the job's folder instead. */
class LocalRunnerFolder extends RunnerFolder {
  readonly #job: string;
  readonly #temporaryMirrors = new Map<string, string>();

  constructor(path: string, job: string) {
    super(path);
    this.#job = job;
  }

  /** There may be no runner to empty the usual trash. */
  override subfolder(name: Parameters<RunnerFolder['subfolder']>[0]): string {
    if (name !== 'trash') return super.subfolder(name);
    const path = join(this.#job, name);
    mkdirSync(path, { recursive: true });
    return path;
  }

  override mirror(factory: string, repository: string): string {
    return this.#temporaryMirrors.get(repository) ?? super.mirror(factory, repository);
  }

  /** From now on, the repository's mirror is this folder of the job. */
  temporaryMirror(repository: string): string {
    const path = join(this.#job, 'mirrors', `${repository}.git`);
    this.#temporaryMirrors.set(repository, path);
    return path;
  }
}
