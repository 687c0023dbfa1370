import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { z } from 'zod';
import { Failure } from '../../../shared/errors.ts';
import { signalProcess } from '../../../shared/system/signal-process.ts';
import type { Launched } from '../back-end.ts';
import { startProcess } from '../host-process.ts';
import { HOSTS_FILE } from '../hosts-file.ts';
import { paths } from '../protocol.ts';
import type { SandboxSpec } from '../sandbox.ts';
import { prepareTools } from '../tools.ts';
import { transport } from '../transport.ts';
import { recordFirstProcess } from './first-process.ts';
import { hidingArguments } from './hiding.ts';
import { findBubblewrap, isolationArguments, sharedMemoryArguments, userId } from './program.ts';
import { nodeView, systemArguments, systemProgramFolders } from './system-view.ts';
import { toolView, type BubblewrapEnvironment } from './tool-folders.ts';
import { underLimits } from './watch-limits.ts';
import { mountWritable, moveWritable } from './writable-folders.ts';

const etcFiles = {
  passwd: `sandbox:x:${userId}:${userId}:sandbox:${paths.home}:/bin/sh\nnobody:x:65534:65534:nobody:/:/bin/false\n`,
  group: `sandbox:x:${userId}:\nnogroup:x:65534:\n`,
  hosts: HOSTS_FILE,
  'nsswitch.conf': 'passwd: files\ngroup: files\nhosts: files\n',
};

const Info = z.object({ 'child-pid': z.int().min(2) });

export async function launchBubblewrap(
  environment: BubblewrapEnvironment,
  spec: SandboxSpec,
): Promise<Launched> {
  const tools = await prepareTools(environment, spec);
  const { folder } = spec;
  const toolchains = toolView(environment.toolFolders ?? []);
  const node = await nodeView(toolchains.shown);
  const args = [
    isolationArguments,
    await sharedMemoryArguments(spec.limits),
    systemArguments(),
    node.args,
    await mountWritable(spec),
    await makeEtcFiles(folder),
    toolchains.args,
    await hidingArguments(toolchains, folder),
    tools.mounts.flatMap(({ source, target }) => ['--ro-bind', source, target]),
    ['--remount-ro', '/', '--chdir', '/', '--info-fd', '3'],
  ].flat();
  // bwrap gets no variables: the sandbox's first process is a copy of bwrap, whose environment any step can read.
  const child = await startProcess(findBubblewrap(), [...args, ...tools.launcherArgv]);
  const firstPid = json(child.channel).then(
    (value) => Info.safeParse(value).data?.['child-pid'],
    () => undefined,
  );

  const stop = async (): Promise<void> => {
    // The kernel ends every other process before bwrap learns that the first one is gone.
    const first = await firstPid;
    if (first !== undefined && child.isRunning()) signalProcess(first, 'SIGKILL');
    await child.ended;
  };

  return {
    stream: transport(child.stdout, child.stdin),
    env: toolchains.variables,
    programFolders: [...toolchains.programFolders, ...node.programFolders, ...systemProgramFolders()],
    errorOutput: () => child.errorOutput(),
    holdLimits: async (run) => {
      const first = await firstPid;
      if (first === undefined)
        throw new Failure('bubblewrap did not name its first process, so no limit would hold.');
      if (spec.reopenable) await recordFirstProcess(folder, first);
      return underLimits(run, first, spec.limits, () => child.isRunning());
    },
    save: async (snapshot) => {
      await stop();
      await moveWritable(folder, snapshot);
      return 0;
    },
    destroy: stop,
  };
}

/** Makes the sandbox's files of /etc, and returns the arguments that mount them. */
async function makeEtcFiles(folder: string): Promise<string[]> {
  const files = Object.entries(etcFiles).map(async ([name, content]) => {
    await writeFile(join(folder, name), content);
    return ['--ro-bind', join(folder, name), join('/etc', name)];
  });
  return (await Promise.all(files)).flat();
}
