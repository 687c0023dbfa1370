// Stands in for a supervisor: starts a sandbox, runs a line in it, prints "ready", and stays.
// With no line, it removes what an earlier one left.
import { dirname } from 'node:path';
import { removeSandboxes, startSandbox } from '../../../supervisor/sandboxes/start.ts';

const { environment, spec, line } = JSON.parse(process.argv[2]!);
if (line === undefined) {
  await removeSandboxes({ ...spec, environment, folder: dirname(spec.folder) });
} else {
  const sandbox = await startSandbox(environment, { ...spec, onConnection: () => {} });
  const { kind } = await sandbox.run({ argv: ['sh', '-c', line], stdout: process.stdout });
  if (kind !== 'exited') console.log(kind);
  console.log('ready');
}
