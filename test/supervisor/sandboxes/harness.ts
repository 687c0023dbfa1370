import { randomUUID } from 'node:crypto';
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Writable } from 'node:stream';
import { build } from 'esbuild';
import { packageFile } from '../../../shared/system/package-files.ts';
import { inject, onTestFinished } from 'vitest';
import { chooseEnvironment } from '../../../supervisor/sandboxes/choose.ts';
import { startSandbox } from '../../../supervisor/sandboxes/start.ts';
import type { Environment, Sandbox, SandboxSpec, Step } from '../../../supervisor/sandboxes/sandbox.ts';
import { DEFAULT_AGENT } from '../../../supervisor/agents/registry.ts';
import { Limits, RunnerSettings, VmSettings } from '../../../shared/schemas/settings.ts';
import { useDocker } from '../../support/docker.ts';

export const defaultAgent = DEFAULT_AGENT.configure(RunnerSettings.parse({}));

export const bubblewrap: Environment = { isolation: 'builtin:bubblewrap' };

export async function container(): Promise<Environment> {
  return { isolation: 'builtin:container', image: (await useDocker()).image };
}

export async function vm(derived?: string): Promise<Environment> {
  const image = derived ?? (await useDocker()).image;
  return chooseEnvironment({
    isolation: 'builtin:vm',
    image,
    vm: VmSettings.parse({ accelerator: 'emulation', diskGb: 1 }),
  });
}

/** An emulated guest starts soonest with one core and little memory. */
export const SMALL = Limits.parse({ memoryMb: 512, cpus: 1 });

export interface BackEnd {
  name: string;
  environment: () => Promise<Environment>;
  available: boolean;
  /** An emulated microVM moves about 2 MB a second, so it gets smaller loads. */
  isEmulated?: boolean;
  /** Its snapshots cannot be copy-on-write. */
  copies?: boolean;
  /** Its files do not outlast its processes. */
  losesFiles?: boolean;
}

export function temporaryFolder(parent: string = tmpdir()): string {
  const folder = mkdtempSync(join(parent, 'outerlayer-sandbox-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function specOf(changes: Partial<SandboxSpec> = {}): SandboxSpec {
  const claim = randomUUID();
  return {
    name: `${claim}-build`,
    owner: 'test',
    claim,
    folder: join(temporaryFolder(), 'build'),
    cache: join(inject('dockerFolder'), 'drives'),
    limits: Limits.parse({}),
    agents: [{ ...defaultAgent.program, executable: undefined }],
    inputs: [],
    onConnection: (connection) => connection.destroy(),
    ...changes,
  };
}

/** A sandbox that is destroyed when the test ends. */
export async function start(environment: Environment, changes: Partial<SandboxSpec> = {}): Promise<Sandbox> {
  const sandbox = await startSandbox(environment, specOf(changes));
  onTestFinished(() => sandbox.destroy());
  return sandbox;
}

export class Collector extends Writable {
  text = '';

  override _write(data: Buffer, _encoding: string, done: () => void): void {
    this.text += data.toString();
    done();
  }
}

export async function run(sandbox: Sandbox, argv: string[], step: Partial<Step> = {}) {
  const stdout = new Collector();
  return { ...(await sandbox.run({ argv, stdout, ...step })), output: stdout.text };
}

/** The output of a shell line that must succeed. */
export async function shell(sandbox: Sandbox, line: string, step: Partial<Step> = {}): Promise<string> {
  const result = await run(sandbox, ['sh', '-ec', line], step);
  if (result.kind !== 'exited' || result.status !== 0) throw new Error(`${line}: ${JSON.stringify(result)}`);
  return result.output;
}

/** The output of a module that must succeed, run by the sandbox's `node`. */
export function script(sandbox: Sandbox, source: string): Promise<string> {
  return shell(sandbox, 'node --input-type=module', { stdin: source, env: { GATEWAY: sandbox.gatewayUrl } });
}

/** Makes a package in `root` that holds `holder.ts` and what it needs to start a sandbox. Returns the program. */
export async function bundleHolder(root: string): Promise<string> {
  const outfile = join(root, 'dist', 'holder.mjs');
  await build({
    entryPoints: [join(import.meta.dirname, 'holder.ts')],
    outfile,
    bundle: true,
    platform: 'node',
    format: 'esm',
    // The native parts of dockerode's SSH client are optional.
    external: ['*.node'],
    banner: {
      js: `import { createRequire as requireFrom } from 'node:module';
        const [require, __dirname] = [requireFrom(import.meta.url), '.'];`,
    },
  });
  for (const file of ['package.json', 'dist/sandbox'])
    cpSync(packageFile(file), join(root, file), { recursive: true });
  return outfile;
}
