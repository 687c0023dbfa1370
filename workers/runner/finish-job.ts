import type { Logger } from 'pino';
import { Failure, messageOf } from '../../shared/errors.ts';
import { readSecrets, type SecretSources } from '../../shared/system/read-secrets.ts';
import type { Outcome } from '../../shared/temporal/contracts.ts';
import { sendLeftovers } from '../../supervisor/checkpoints/outbox.ts';
import { rescue, runningWorkFile } from '../../supervisor/checkpoints/rescue.ts';
import { ClaimJob } from '../../supervisor/claim/claim-job.ts';
import type { JobFolder } from '../../supervisor/job/job-folder.ts';
import { SecretSearch } from '../../supervisor/secrets/search.ts';

/** Ends the job of a supervisor that is gone. It is safe to repeat, and to call twice at once. */
export type FinishJob = (job: JobFolder, outcome: Outcome) => Promise<void>;

export function createFinishJob(secrets: SecretSources, log: Logger): FinishJob {
  const underWay = new Map<string, Promise<void>>();

  /** The agent's work is saved before its files are removed. Housekeeping sends a checkpoint that this could not. */
  async function finish(folder: JobFolder, outcome: Outcome): Promise<void> {
    const spec = folder.spec.read();
    const known = readSecrets(secrets, process.env);
    // Without the secrets' values, they could not be kept out of a checkpoint. Clearing orphans tries again.
    if (known.problem !== undefined && runningWorkFile(folder).read())
      throw new Failure(`The work in ${folder.path} waits to be saved. ${known.problem}`);
    if (spec && known.problem === undefined) {
      const { api, redactor, hidden, runnerFolder } = new ClaimJob(folder, spec, known);
      const { claim, item } = spec.ref;
      const note = (line: string): void => log.info({ claim }, `#${item}: ${redactor.text(line)}`);
      const job = { api, claim, folder, redactor, note };
      const search = new SecretSearch([runnerFolder.endpoint().key, ...hidden]);
      await rescue(job, { settings: spec.settings, secrets: search })
        .then((send) => (send ? send() : sendLeftovers(job, folder)))
        .catch((error: unknown) => note(`The last checkpoint was not delivered. ${messageOf(error)}`));
    }
    await folder.finish(outcome);
  }

  return (job, outcome) => {
    const finishing = underWay.get(job.path) ?? finish(job, outcome).finally(() => underWay.delete(job.path));
    underWay.set(job.path, finishing);
    return finishing;
  };
}
