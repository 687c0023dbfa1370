import { existsSync } from 'node:fs';
import { readdir, rm, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { JobFolder } from '../../supervisor/job/job-folder.ts';
import type { RunnerFolder } from '../../supervisor/job/runner-folder.ts';
import { localJobs, removeAbandonedLocalJobs } from '../../supervisor/job/local-jobs.ts';
import { PING_MS, pingSupervisor, wakeOrKill } from '../../supervisor/job/frozen-supervisor.ts';
import { checkEngine, mayHaveEngine } from '../../supervisor/docker/engine.ts';
import { removeImage, removeStrayContainers } from '../../supervisor/docker/remove.ts';
import { askForEnding } from '../../supervisor/job/claim-status.ts';
import type { Client } from '../../shared/client/client.ts';
import { sendLeftovers } from '../../supervisor/checkpoints/outbox.ts';
import type { FinishJob } from './finish-job.ts';

const DAY_MS = 24 * 60 * 60_000;

/** Frees the slot and the sandboxes of each ended claim whose supervisor is gone or frozen. */
export async function finishOrphans(jobs: JobFolder[], api: Client, finishJob: FinishJob): Promise<void> {
  for (const job of jobs) {
    const spec = job.spec.read();
    const supervisor = spec && (await pingSupervisor(job, PING_MS));
    if (!spec || supervisor === 'answers') continue;
    const ending = await askForEnding(api, spec.ref.claim);
    if (!ending || !job.isLive()) continue;
    // One that wakes tears down by itself, and the next round finishes the job of one that is killed.
    if (supervisor === 'silent') await wakeOrKill(job);
    else await finishJob(job, ending);
  }
}

/** Sends the last checkpoints of ended jobs, which the control plane was away for or refused. */
export async function sendLateCheckpoints(folder: RunnerFolder, api: Client): Promise<void> {
  const results = await Promise.allSettled(
    folder.jobs().map(async (job) => {
      const claim = existsSync(job.checkpoints) && !job.isLive() && job.spec.read()?.ref.claim;
      if (claim) await sendLeftovers({ api, claim }, job);
    }),
  );
  for (const result of results) if (result.status === 'rejected') throw result.reason;
}

/** Removes old job folders, mirrors, drives and images, and the containers of claims that have ended. */
export async function runHousekeeping(folder: RunnerFolder, owner: string, keepDays: number): Promise<void> {
  await removeOldFiles(folder, keepDays);
  await removeAbandonedLocalJobs(folder);
  const hasEngine =
    mayHaveEngine() &&
    (await checkEngine().then(
      () => true,
      () => false,
    ));
  if (!hasEngine) return;
  await removeStrayContainers(owner, () =>
    [...folder.jobs(), ...localJobs(folder)].flatMap((job) =>
      job.isLive() ? (job.spec.read()?.ref.claim ?? []) : [],
    ),
  );
  for await (const lastUseFile of unused(folder.subfolder('images'), keepDays)) {
    if (await removeImage(basename(lastUseFile))) await rm(lastUseFile, { force: true });
  }
}

/** Removes the folders of claims that ended, and the mirrors and drives that no claim has used, for `keepDays`. */
export async function removeOldFiles(folder: RunnerFolder, keepDays: number): Promise<void> {
  const now = Date.now();
  for (const job of folder.jobs()) {
    const endedAt = job.result.read()?.endedAt;
    // A runner that is killed between an assignment and its provision leaves a folder with no job.
    const isEmpty = !job.spec.read() && now - (await stat(job.path)).mtimeMs > DAY_MS;
    if (isEmpty || (endedAt && now - Date.parse(endedAt) > keepDays * DAY_MS))
      await rm(job.path, { recursive: true, force: true });
  }
  for (const name of ['mirrors', 'drives', 'test-runs'] as const) {
    for await (const path of unused(folder.subfolder(name), keepDays))
      await rm(path, { recursive: true, force: true });
  }
}

async function* unused(folder: string, keepDays: number): AsyncGenerator<string> {
  for (const path of (await readdir(folder)).map((name) => join(folder, name))) {
    // A live claim marked what it uses less than a day ago.
    if (Date.now() - (await stat(path)).mtimeMs > (keepDays + 1) * DAY_MS) yield path;
  }
}
