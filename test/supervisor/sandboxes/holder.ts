// Stands in for a supervisor: starts a sandbox, runs a line in it, prints "ready", and stays.
// With no line, it removes what an earlier one left. With a job, it keeps the build's record there, or reopens that build.
import { dirname } from 'node:path';
import { JobFolder } from '../../../supervisor/job/job-folder.ts';
import { buildRecord, reopenBuildSandbox } from '../../../supervisor/job/reopen-build.ts';
import { recordOf, removeSandboxes, startSandbox } from '../../../supervisor/sandboxes/start.ts';

const { environment, spec, line, job } = JSON.parse(process.argv[2]!);
if (line === undefined) {
  await removeSandboxes({ ...spec, environment, folder: dirname(spec.folder) });
} else {
  const folder = job && new JobFolder(job);
  const sandbox =
    (folder && (await reopenBuildSandbox(folder))) ??
    (await startSandbox(environment, { ...spec, onConnection: () => {} }));
  if (folder) buildRecord(folder).write(recordOf(spec, sandbox));
  const env = { SCRATCH: sandbox.paths.scratch };
  const { kind } = await sandbox.run({ argv: ['sh', '-c', line], env, stdout: process.stdout });
  if (kind !== 'exited') console.log(kind);
  console.log('ready');
}
