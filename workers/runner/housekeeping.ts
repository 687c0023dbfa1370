import { readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { JobFolder } from '../../activities/host/job/job-folder.ts';
import type { RunnerFolder } from '../../activities/host/job/runner-folder.ts';
import { askSupervisor } from '../../activities/host/job/supervisor-link.ts';
import { claimStanding } from '../../activities/host/steps/claim-watch.ts';
import type { Client } from '../../shared/client/client.ts';

const DAY_MS = 24 * 60 * 60_000;

/** Frees the slot and the sandboxes of each ended claim that has no supervisor left to do so. */
export async function finishOrphans(jobs: JobFolder[], api: Client): Promise<void> {
  for (const job of jobs) {
    const spec = job.spec.read();
    if (!spec || (await askSupervisor(job, { step: 'ping' }))) continue;
    const standing = await claimStanding(api, spec.ref.claim);
    if (standing.kind === 'ended' && job.isLive()) await job.finish(standing.outcome);
  }
}

/** Removes the folders of claims that ended, and the mirrors that no claim has used, for `keepDays`. */
export async function removeOldFiles(folder: RunnerFolder, keepDays: number): Promise<void> {
  const now = Date.now();
  for (const job of folder.jobs()) {
    const endedAt = job.result.read()?.endedAt;
    // A runner that is killed between an assignment and its provision leaves a folder with no job.
    const isEmpty = !job.spec.read() && now - (await stat(job.path)).mtimeMs > DAY_MS;
    if (isEmpty || (endedAt && now - Date.parse(endedAt) > keepDays * DAY_MS))
      await rm(job.path, { recursive: true, force: true });
  }
  const mirrors = folder.subfolder('mirrors');
  for (const path of (await readdir(mirrors)).map((name) => join(mirrors, name))) {
    // A live claim marked its mirrors as used less than a day ago.
    if (now - (await stat(path)).mtimeMs > (keepDays + 1) * DAY_MS)
      await rm(path, { recursive: true, force: true });
  }
}
