import { mkdir, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { shellQuoted } from '../../../shared/text.ts';
import { ownFiles } from '../../own-files.ts';
import type { Launched } from '../back-end.ts';
import { startProcess } from '../host-process.ts';
import type { SandboxPaths, SandboxSpec } from '../sandbox.ts';
import { transport } from '../transport.ts';
import { endProcessesOf, hookVariables, workFolder } from './clean-up.ts';

/** Starts the launcher on the host itself, as the runner's account. Nothing is isolated. */
export async function launchOnHost(spec: SandboxSpec): Promise<Launched> {
  const { folder, claim, agents } = spec;
  const work = workFolder(dirname(folder));
  const paths: SandboxPaths = {
    work,
    home: join(folder, 'home'),
    scratch: join(folder, 'scratch'),
    inputs: folder,
    programs: join(folder, 'bin'),
  };
  await mkdir(paths.programs, { recursive: true });
  const own = join(folder, 'programs');
  await mkdir(own, { recursive: true });
  await Promise.all([...ownFiles.sandboxPrograms()].map(([name, code]) => writeFile(join(own, name), code)));
  const command = [process.execPath, join(own, 'outerlayer.cjs')].map(shellQuoted);
  await writeFile(join(paths.programs, 'outerlayer'), `#!/bin/sh\nexec ${command.join(' ')} "$@"\n`, {
    mode: 0o755,
  });
  // Where the runner has no program, this keeps a build from finding the account's own.
  for (const { command: name, executable = '/bin/false' } of agents)
    await symlink(executable, join(paths.programs, name));

  const env = hookVariables(claim, work);
  const child = await startProcess(process.execPath, [join(own, 'launcher.cjs')], env);
  return {
    stream: transport(child.stdout, child.stdin),
    paths,
    env,
    programFolders: [],
    errorOutput: () => child.errorOutput(),
    save: () => Promise.reject(new Error('Without isolation there are no snapshots.')),
    destroy: async () => {
      child.kill();
      await endProcessesOf(claim);
      await child.ended;
    },
  };
}
