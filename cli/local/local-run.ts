import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Failure, UsageError } from '../../shared/errors.ts';
import { hasPrepareFiles } from '../../shared/prepare/files.ts';
import { findRecipes } from '../../shared/recipe/find.ts';
import type { Overrides } from '../../shared/schemas/settings.ts';
import type { JobContext } from '../../supervisor/claim/context.ts';
import { openJob } from '../../supervisor/environment/open-job.ts';
import { PreparedSandboxes } from '../../supervisor/environment/snapshots/prepared-sandboxes.ts';
import { addLocalJob, removeAbandonedLocalJobs } from '../../supervisor/job/local-jobs.ts';
import { RunnerFolder } from '../../supervisor/job/runner-folder.ts';
import { backEndOf } from '../../supervisor/sandboxes/registry.ts';
import { CheckSandboxes } from '../../supervisor/stages/checks/sandboxes.ts';
import { loadHostKey } from '../../workers/runner/host-key.ts';
import { home } from '../home.ts';
import { sandboxOverrides, type SandboxOptions } from '../input/sandbox-options.ts';
import { readSettings } from '../input/settings-file.ts';
import { catchInterrupts, whenAborted } from '../interrupts.ts';
import { LocalJob } from './local-job.ts';
import type { LocalChange } from './local-change.ts';

/** How long interrupted work may take to undo what it began. Some, such as the pull of an image, cannot be stopped. */
const UNDO_MS = 3000;

export interface OpenedJob {
  context: JobContext;
  prepared: PreparedSandboxes;
  sandboxes: CheckSandboxes;
}

export interface LocalRun {
  job: LocalJob;
  /** Picks the kind of sandbox, and obtains its image. Call it once. */
  open(change: LocalChange): Promise<OpenedJob>;
}

/** Runs `work` as a job of this home. However that ends, the job's sandboxes and files are gone afterwards. */
export async function runLocally<Result>(
  options: SandboxOptions & { toolFolders?: string[] },
  work: (run: LocalRun) => Promise<Result>,
): Promise<Result> {
  const { runner: own } = await readSettings();
  const settings = {
    ...own,
    toolFolders: [...new Set([...own.toolFolders, ...(options.toolFolders ?? [])])],
  };
  const overrides = sandboxOverrides(options, settings);
  const isolation = overrides.isolation ?? settings.isolation;
  if (isolation !== undefined && !backEndOf({ isolation }).isolates) {
    throw new UsageError(
      `The isolation "${isolation}" has no sandbox, so the code would run on this host. Give --isolation container, bubblewrap or vm.`,
    );
  }
  const interrupted = catchInterrupts();
  // A reader that goes away, as `head` does, must not end this process before it has cleaned up.
  process.stderr.on('error', () => {});
  // What a sandbox is given to read must be readable by its user. The job folder's own mode keeps others out.
  process.umask(0o022);
  const runner = new RunnerFolder(join(home(), 'runner'));
  const sweeping = removeAbandonedLocalJobs(runner);
  // With the runner's own id, both use the same images.
  const held = await addLocalJob(runner, { owner: loadHostKey(runner.path).fingerprint, settings });
  const job = new LocalJob(held);
  let context: JobContext | undefined;
  const working = work({
    job,
    open: async (change) => {
      context = await openChange(job, change, overrides);
      const prepared = new PreparedSandboxes(context);
      return { context, prepared, sandboxes: new CheckSandboxes(context, prepared) };
    },
  });
  const ended = Promise.allSettled([working]);
  try {
    await Promise.race([ended, whenAborted(interrupted)]);
    if (interrupted.aborted) throw new Failure(`Stopped by ${String(interrupted.reason)}.`);
    return await working;
  } finally {
    job.stop();
    const areStopped = await context?.sandboxes.close();
    await Promise.race([ended, sleep(UNDO_MS, undefined, { ref: false })]);
    await job.logs.close();
    await Promise.all([held.remove(areStopped ?? false), sweeping]);
  }
}

async function openChange(job: LocalJob, change: LocalChange, overrides: Overrides): Promise<JobContext> {
  const { factory, repositories, linked, mirror } = change;
  const [{ base }] = repositories;
  const [recipes, mayPrepare] = await Promise.all([findRecipes(mirror, base), hasPrepareFiles(mirror, base)]);
  const details = { factory, repositories, linked, overrides, mayHaveRecipe: recipes.length > 0, mayPrepare };
  const context = await openJob(job, details);
  job.logs.note(`Sandbox: ${context.backEnd.describe(context.environment)}`);
  return context;
}
