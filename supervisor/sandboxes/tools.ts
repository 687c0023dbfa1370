import { chmodSync, copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { findHostNode } from '../../shared/system/host-node.ts';
import { ownFiles } from '../own-files.ts';
import { agentFiles, type AgentMount } from './agent-files.ts';
import { paths, toolsPath } from './protocol.ts';
import { relocateBuiltins, relocated } from './relocated-node.ts';
import type { Environment, SandboxSpec } from './sandbox.ts';

/** A host file or folder that a sandbox sees read-only. */
export interface Mount {
  source: string;
  target: string;
}

export interface Tools {
  /** The mounts of our tools and of the inputs, in the order in which to mount them. */
  mounts: Mount[];
  /** Those of the mounts that are agents' programs. */
  agents: AgentMount[];
  launcherArgv: string[];
}

/** Starts the runner's Node inside a sandbox. No name here has "node" in it, since agents run `pkill node`. */
export const NODE_ARGV: string[] = [
  toolsPath('loader'),
  '--library-path',
  toolsPath('lib'),
  toolsPath('runtime'),
];

/**
 * Lays out what a sandbox sees at `paths.inputs`. The host's Node comes with its own loader and libraries,
 * so it runs on any image. Large files are mounted and not copied.
 */
export async function prepareTools(environment: Environment, spec: SandboxSpec): Promise<Tools> {
  const root = join(spec.folder, 'inputs');
  const onHost = (target: string): string => join(root, relative(paths.inputs, target));
  const node = await nodeFiles(spec);
  const agents = agentFiles(environment, spec.agents);
  const files = [...node.mounts, ...agents.mounts.flatMap((agent) => [agent, ...agent.companions])];
  const folders = spec.inputs.map(({ source, name }) => ({ source, target: join(paths.inputs, name) }));
  const programs = [...ownFiles.sandboxPrograms()].map(([name, content]) => ({
    target: toolsPath(name),
    content,
  }));
  const scripts = Object.entries({
    outerlayer: `#!/bin/sh\nexec ${NODE_ARGV.join(' ')} ${toolsPath('outerlayer.cjs')} "$@"\n`,
    ...agents.scripts,
  }).map(([name, content]) => ({ target: toolsPath('bin', name), content }));

  // The modes are set one by one, since the image's user must read these whatever our umask is.
  // The files are many and small, so asynchronous calls would take several times as long.
  const parents = [...files, ...node.copies, ...programs, ...scripts].map(({ target }) => dirname(target));
  for (const target of new Set([...parents, ...folders.map((mount) => mount.target)].flatMap(withParents))) {
    mkdirSync(onHost(target), { recursive: true });
    chmodSync(onHost(target), 0o755);
  }
  for (const { target } of files) writeFileSync(onHost(target), '');
  for (const { source, target } of node.copies) {
    copyFileSync(source, onHost(target));
    chmodSync(onHost(target), 0o644);
  }
  for (const { target, content } of [...programs, ...scripts]) {
    writeFileSync(onHost(target), content);
    chmodSync(onHost(target), 0o755);
  }

  return {
    mounts: [{ source: root, target: paths.inputs }, ...files, ...folders],
    agents: agents.mounts,
    launcherArgv: [...NODE_ARGV, toolsPath('launcher.cjs')],
  };
}

async function nodeFiles(spec: SandboxSpec): Promise<{ mounts: Mount[]; copies: Mount[] }> {
  const { loader, libraries, builtins } = await findHostNode();
  const program = { source: process.execPath, target: toolsPath('runtime') };
  const shared = libraries.map(({ name, path }) => ({ source: path, target: toolsPath('lib', name) }));
  if (builtins.length > 0) {
    const binary = shared.find(({ target }) => basename(target).startsWith('libnode.')) ?? program;
    binary.source = await relocateBuiltins(binary.source, builtins, spec);
  }
  return {
    mounts: [{ source: loader, target: toolsPath('loader') }, program, ...shared],
    copies: builtins.map((path) => ({ source: path, target: relocated(path) })),
  };
}

/** From `paths.inputs` down to `folder`. */
function withParents(folder: string): string[] {
  return folder === paths.inputs ? [folder] : [...withParents(dirname(folder)), folder];
}
