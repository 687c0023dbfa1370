import type { JobFolder } from '../../activities/host/job/job-folder.ts';
import { askSupervisor } from '../../activities/host/job/supervisor-link.ts';
import { claimStanding } from '../../activities/host/steps/claim-watch.ts';
import type { Client } from '../../shared/client/client.ts';

/** Frees the slot and the sandboxes of each ended claim that has no supervisor left to do so. */
export async function finishOrphans(jobs: JobFolder[], api: Client): Promise<void> {
  for (const job of jobs) {
    const spec = job.spec.read();
    if (!spec || (await askSupervisor(job, { step: 'ping' }))) continue;
    const standing = await claimStanding(api, spec.ref.claim);
    if (standing.kind === 'ended' && job.isLive()) await job.finish(standing.outcome);
  }
}
