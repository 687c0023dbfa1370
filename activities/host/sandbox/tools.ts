import { chmod, copyFile, mkdir, readdir, writeFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { packageFile } from '../../../shared/system/package-files.ts';
import { findHostNode } from '../../../shared/system/host-node.ts';
import { paths } from './protocol.ts';
import type { Environment, SandboxSpec } from './sandbox.ts';

/** A host file or folder that a sandbox sees read-only. */
export interface Mount {
  source: string;
  target: string;
}

export interface Tools {
  /** In order. They hold our tools and the inputs. */
  mounts: Mount[];
  launcherArgv: string[];
}

const NO_CLAUDE = '#!/bin/sh\necho "This runner has no Claude Code." >&2\nexit 127\n';

/** The path inside a sandbox of one of our tools. */
export function toolsPath(...parts: string[]): string {
  return join(paths.inputs, '.tools', ...parts);
}

/**
 * Lays out what a sandbox sees at `paths.inputs`. The host's Node comes with its own loader and libraries,
 * so it runs on any image. They are mounted and not copied, so there is no cache that could go stale.
 */
export async function prepareTools(
  environment: Environment,
  { folder, inputs }: SandboxSpec,
): Promise<Tools> {
  const root = join(folder, 'inputs');
  const onHost = (target: string): string => join(root, relative(paths.inputs, target));
  const { loader, libraries } = await findHostNode();
  // No name here has "node" in it, which an agent may use to end its own servers.
  const runtime = [toolsPath('loader'), '--library-path', toolsPath('lib'), toolsPath('runtime')];
  const files: Mount[] = [
    { source: loader, target: toolsPath('loader') },
    { source: process.execPath, target: toolsPath('runtime') },
    ...libraries.map(({ name, path }) => ({ source: path, target: toolsPath('lib', name) })),
  ];
  const folders: Mount[] = inputs.map(({ source, name }) => ({ source, target: join(paths.inputs, name) }));

  // The modes are set one by one, since the image's user must read these whatever our umask is.
  const inner = [paths.inputs, toolsPath(), toolsPath('bin'), toolsPath('lib')];
  for (const target of [...inner, ...folders.map((mount) => mount.target)]) {
    await mkdir(onHost(target), { recursive: true });
    await chmod(onHost(target), 0o755);
  }
  const script = onHost(toolsPath('bin', 'outerlayer'));
  const programs = await readdir(packageFile('dist', 'sandbox'));
  await Promise.all([
    ...files.map(({ target }) => writeFile(onHost(target), '')),
    ...programs.map(async (name) => {
      await copyFile(packageFile('dist', 'sandbox', name), onHost(toolsPath(name)));
      await chmod(onHost(toolsPath(name)), 0o644);
    }),
    writeFile(script, `#!/bin/sh\nexec ${runtime.join(' ')} ${toolsPath('outerlayer.cjs')} "$@"\n`),
  ]);
  await chmod(script, 0o755);
  if (environment.isolation === 'builtin:bubblewrap') {
    // With no program mounted over it, this still hides a `claude` in the host's /usr/bin.
    const target = toolsPath('bin', 'claude');
    await writeFile(onHost(target), NO_CLAUDE, { mode: 0o755 });
    if (environment.claude !== undefined) files.push({ source: environment.claude, target });
  }

  return {
    mounts: [{ source: root, target: paths.inputs }, ...files, ...folders],
    launcherArgv: [...runtime, toolsPath('launcher.cjs')],
  };
}
