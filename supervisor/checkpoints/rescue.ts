/** The last checkpoint of a build whose supervisor or sandbox died, from the files that it left. */
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../shared/errors.ts';
import { Mirror } from '../../shared/git/mirror.ts';
import type { ClaimRepository } from '../../shared/schemas/claims.ts';
import type { AgentName, RunnerSettings } from '../../shared/schemas/settings.ts';
import { JsonFile } from '../../shared/system/json-file.ts';
import { AGENTS } from '../agents/registry.ts';
import { lockFile } from '../environment/snapshots/file-lock.ts';
import type { JobFolder } from '../job/job-folder.ts';
import { buildRecord, reopenBuildSandbox } from '../job/reopen-build.ts';
import type { Sandbox } from '../sandboxes/sandbox.ts';
import type { SecretSearch } from '../secrets/search.ts';
import { BuildSessions } from '../sessions/build-sessions.ts';
import type { OwnSession } from '../sessions/options.ts';
import { linesOfParts } from '../sessions/parts.ts';
import { storeOfClaim } from '../sessions/store.ts';
import { Checkpoints } from './checkpoints.ts';
import { RepositoryCheckpoints, type CheckpointJob } from './repository-checkpoints.ts';
import { WatchedCheckout } from './watched-checkout.ts';

/** What is at stake while a command runs. The file exists from its start until the last checkpoint is on the host. */
export interface RunningWork {
  item: number;
  checkouts: { repository: ClaimRepository; mirror: string }[];
  /** Where set-up may have put git. The other variables can hold secrets. */
  path: string | undefined;
  agents: AgentName[];
  session?: OwnSession | undefined;
}

interface RescueContext {
  settings: RunnerSettings;
  /** What no transcript may hold. */
  secrets: SecretSearch;
}

type Send = () => Promise<unknown>;

export function runningWorkFile({ path }: JobFolder): JsonFile<RunningWork> {
  return new JsonFile(join(path, 'running-work.json'));
}

/**
 * Saves the work on the host, and returns how to send it. Where the files cannot be read any more, the build's earlier
 * checkpoint stands.
 */
export async function rescue(job: CheckpointJob, context: RescueContext): Promise<Send | undefined> {
  const file = runningWorkFile(job.folder);
  const work = file.read();
  if (!work) return undefined;
  // Its supervisor no longer keeps the snapshot below the files from being evicted.
  const snapshot = buildRecord(job.folder).read()?.snapshot;
  const lock = snapshot && (await lockFile(`${snapshot.folder}.lock`, 'shared'));
  try {
    const sandbox = await reopenBuildSandbox(job.folder).catch((error: unknown) =>
      job.note(`The build's files could not be read again. ${messageOf(error)}`),
    );
    const send = sandbox
      ? await saveFrom(sandbox, job, work, context).finally(() => sandbox.destroy())
      : undefined;
    rmSync(file.path, { force: true });
    return send;
  } finally {
    lock?.release();
  }
}

async function saveFrom(
  sandbox: Sandbox,
  job: CheckpointJob,
  work: RunningWork,
  { settings, secrets }: RescueContext,
): Promise<Send> {
  const { api, claim, folder } = job;
  const repositories: RepositoryCheckpoints[] = [];
  for (const { repository, mirror } of work.checkouts) {
    const checkout = new WatchedCheckout(sandbox, repository, work.path ? { PATH: work.path } : {});
    repositories.push(new RepositoryCheckpoints(job, checkout, await Mirror.open(mirror)));
  }
  for (const one of repositories) one.supersedeEarlier();
  const checkpoints = new Checkpoints(job, repositories);
  await checkpoints.takeLast();

  const agents = work.agents.map((name) => AGENTS[name].configure(settings));
  const store = storeOfClaim(api, claim);
  const sessions = new BuildSessions({ ...job, sandbox, agents, store, folder: folder.sessions, secrets });
  const { session } = work;
  if (session?.part)
    sessions.resume(session.id, session.part, await linesOfParts(api, work.item, session.part.earlier));
  if (session) sessions.markOwn(session);
  await sessions.finishReading();
  job.note('Took a last checkpoint from the files that the build left.');
  return () => Promise.all([checkpoints.deliver(), sessions.upload()]);
}
