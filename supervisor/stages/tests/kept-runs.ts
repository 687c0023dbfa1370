import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { JsonFile } from '../../../shared/system/json-file.ts';
import type { JobContext } from '../../claim/context.ts';
import { readPrepareFile } from '../../environment/prepare-step.ts';
import { readRecipe } from '../../environment/read-recipe.ts';
import { failsTest, type SuiteRun } from './suite-run.ts';

/** Raise it when a report is read differently, so that no run is compared with one that was read the old way. */
const READING = 2;
const HOUR_MS = 3_600_000;
/** A test that failed on the base is not guarded. It may have failed by chance, so such a run is soon made again. */
const FAILING_RUN_MS = HOUR_MS / 2;

/** The run of one base commit, kept on this host for every claim that is based on it. No branch has a part in it. */
export class KeptRun {
  readonly #file: JsonFile<{ at: number; run: SuiteRun }>;
  readonly #maxAgeMs: number;

  private constructor(path: string, maxAgeHours: number) {
    this.#file = new JsonFile(path);
    this.#maxAgeMs = maxAgeHours * HOUR_MS;
  }

  static async of(claim: JobContext, command: string, commit: string): Promise<KeptRun> {
    const { details, environment, settings, backEnd, job, primary } = claim;
    const recipe = details.mayHaveRecipe ? await readRecipe(primary, environment) : undefined;
    const key = JSON.stringify([
      [READING, details.factory, command, commit],
      // The primary's base may have moved on from `commit`. It supplies only the prepare step and the recipe.
      [primary.repository.name, await readPrepareFile(primary).catch(() => undefined), recipe],
      details.repositories.slice(1).map(({ name, base }) => [name, base]),
      [environment, await backEnd.snapshots?.systemId(environment), settings.env, settings.allowHosts],
    ]);
    const name = createHash('sha256').update(key).digest('hex').slice(0, 32);
    return new KeptRun(
      join(job.runnerFolder.subfolder('test-runs'), `${name}.json`),
      settings.prepare.maxAgeHours,
    );
  }

  /** Undefined when there is none, or it is too old or damaged. */
  read(): SuiteRun | undefined {
    try {
      const kept = this.#file.read();
      if (!kept) return undefined;
      const hasFailures = kept.run.exit !== undefined || failsTest(kept.run);
      const maxAgeMs = Math.min(this.#maxAgeMs, hasFailures ? FAILING_RUN_MS : Infinity);
      return Date.now() - kept.at <= maxAgeMs && Array.isArray(kept.run.tests) ? kept.run : undefined;
    } catch {
      return undefined;
    }
  }

  write(run: SuiteRun): void {
    if (!run.problem) this.#file.write({ at: Date.now(), run });
  }
}
