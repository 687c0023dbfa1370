import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { commitsIn } from '../../../shared/claims/candidate.ts';
import { mergeBase } from '../../../shared/git/history.ts';
import { git } from '../../../shared/git/run.ts';
import type { Candidate } from '../../../shared/schemas/claims.ts';
import { JsonFile } from '../../../shared/system/json-file.ts';
import type { Source } from '../../checkout/source.ts';
import type { JobContext } from '../../claim/context.ts';
import { readPrepareFile } from '../../environment/prepare-step.ts';
import { readRecipe } from '../../environment/read-recipe.ts';

/** Raise it when a run is read differently, so that none is compared with one that was read the old way. */
const READING = 4;
const HOUR_MS = 3_600_000;
/** What failed on the base is held against no change. It may have failed by chance, so such a run is soon made again. */
const FAILING_RUN_MS = HOUR_MS / 2;

/**
 * The candidate without the item's change: each repository at the commit where the change left its base. What has come
 * to the base since is in neither, so it explains no failure. For a merge, that is what it was merged onto.
 */
export async function baseOf(claim: JobContext, candidate: Candidate): Promise<Candidate> {
  const changed = claim.sources.filter(
    ({ repository }) => repository.primary || repository.name in candidate,
  );
  const forks = changed.map(async (source) => {
    const { head, base, commit } = commitsIn(candidate, source.repository);
    await claim.fetch(source, [base, commit]);
    // Another repository that cannot be fetched fails its checkout, which says why.
    const isThere = source.repository.primary || (await source.mirror.hasCommits([base, commit]));
    const fork = isThere ? await mergeBase(source.mirror.folder, base, commit) : undefined;
    return [source.repository.name, { head, base, commit: fork ?? base }] as const;
  });
  return Object.fromEntries(await Promise.all(forks));
}

/** One command's run on a base, kept on this host for every claim that is based on it. No claim reads a run of other files than its base's. */
export class KeptRun<Run> {
  readonly #file: JsonFile<{ until: number; run: Run }>;
  readonly #maxAgeMs: number;

  private constructor(path: string, maxAgeHours: number) {
    this.#file = new JsonFile(path);
    this.#maxAgeMs = maxAgeHours * HOUR_MS;
  }

  /** `name` is that of the check or the row. With `byTree`, commits that have the same files share a run. */
  static async of<Run>(
    claim: JobContext,
    name: string,
    command: string,
    base: Candidate,
    { byTree = false } = {},
  ): Promise<KeptRun<Run>> {
    const { details, environment, settings, backEnd, job, primary } = claim;
    const sources = claim.sources.filter(({ repository }) => repository.name in base);
    const recipe = details.mayHaveRecipe ? await readRecipe(primary, environment) : undefined;
    const contentOf = async ({ repository, mirror }: Source): Promise<string[]> => {
      const { commit } = commitsIn(base, repository);
      // Another repository's commit may not have been fetched.
      const tree = byTree && (await git(mirror.folder, ['rev-parse', `${commit}^{tree}`]).catch(() => false));
      return [repository.name, String(tree || commit)];
    };
    const key = JSON.stringify([
      [READING, details.factory, name, command],
      await Promise.all(claim.sources.map(contentOf)),
      // A base may have moved on from the commit that is checked out. It supplies only the prepare step and the recipe.
      [recipe, await Promise.all(sources.map((source) => readPrepareFile(source).catch(() => undefined)))],
      [environment, await backEnd.snapshots?.systemId(environment), settings.env, settings.allowHosts],
    ]);
    const file = `${createHash('sha256').update(key).digest('hex').slice(0, 32)}.json`;
    return new KeptRun(join(job.runnerFolder.subfolder('test-runs'), file), settings.prepare.maxAgeHours);
  }

  /** Undefined when there is none, or it is too old or damaged. */
  read(): Run | undefined {
    try {
      const kept = this.#file.read();
      const leftMs = (kept?.until ?? 0) - Date.now();
      return leftMs > 0 && leftMs <= this.#maxAgeMs ? kept?.run : undefined;
    } catch {
      return undefined;
    }
  }

  write(run: Run, { hasFailed }: { hasFailed: boolean }): void {
    this.#file.write({
      until: Date.now() + Math.min(this.#maxAgeMs, hasFailed ? FAILING_RUN_MS : Infinity),
      run,
    });
  }
}
