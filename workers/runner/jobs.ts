import type { Logger } from 'pino';
import type { HostJobs } from '../../activities/host.ts';
import { failed } from '../../shared/claims/failed.ts';
import { readSecrets, type SecretSources } from '../../shared/system/read-secrets.ts';
import type { GroupOutcome } from '../../shared/temporal/contracts.ts';
import { askSupervisor } from '../../supervisor/job/ask-supervisor.ts';
import { askOrKill } from '../../supervisor/job/frozen-supervisor.ts';
import type { JobFolder, JobSpec } from '../../supervisor/job/job-folder.ts';
import { stepName, type StepRequest } from '../../supervisor/job/protocol.ts';
import type { RunnerFolder } from '../../supervisor/job/runner-folder.ts';
import type { FinishJob } from './finish-job.ts';
import type { Slots } from './slots.ts';
import type { Supervisors } from './supervisors.ts';

interface Parts {
  folder: RunnerFolder;
  slots: Slots;
  supervisors: Supervisors;
  jobDefaults: Omit<JobSpec, 'ref'>;
  secrets: SecretSources;
  finishJob: FinishJob;
  log: Logger;
}

/** Gives each claim a slot and a supervisor, and passes its steps on to that supervisor. */
export function createJobs({
  folder,
  slots,
  supervisors,
  jobDefaults,
  secrets,
  finishJob,
  log,
}: Parts): HostJobs {
  return {
    async step(ref, request, signal) {
      const job = folder.job(ref);
      if (request.step === 'provision') {
        await slots.occupy({ ...jobDefaults, ref }, signal);
        if (job.isLive()) await supervisors.start(job, readSecrets(secrets, process.env));
      }
      return outcomeOf(job, request, () => askSupervisor(job, request, signal));
    },

    stopCommand(ref, signal) {
      const job = folder.job(ref);
      return outcomeOf(job, { step: 'command' }, () => askOrKill(job, { step: 'stop-command' }, signal));
    },

    async tearDown(ref, outcome, signal) {
      slots.unreserve(ref);
      const job = folder.job(ref);
      supervisors.dismiss(job);
      if (job.isLive() && !(await askOrKill(job, { step: 'tear-down', outcome }, signal)))
        await finishJob(job, outcome);
      const summary = outcome.status === 'failed' ? outcome.code : outcome.status;
      log.info({ claim: ref.claim }, `#${ref.item} ${job.spec.read() ? 'ended' : 'skipped'}: ${summary}`);
    },
  };
}

/** What the supervisor answers, or what it stored before it was gone. */
async function outcomeOf(
  job: JobFolder,
  step: StepRequest,
  ask: () => Promise<GroupOutcome | undefined>,
): Promise<GroupOutcome> {
  return (
    (job.isLive() ? await ask() : undefined) ??
    job.stepOutcome(stepName(step)).read() ??
    failed('host_lost', "The claim's supervisor is gone, and its sandbox with it.")
  );
}
