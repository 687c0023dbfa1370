import { chmodSync, cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import { findProgram } from '../../../shared/system/package-files.ts';
import type { Environment, SandboxSpec } from '../../../supervisor/sandboxes/sandbox.ts';
import { bundleHolder, temporaryFolder } from './harness.ts';

/** A copy of the package that any user can read, with a Node outside the system folders. */
export async function installHolder(user?: number, programFolders: string[] = []) {
  const root = temporaryFolder();
  const program = await bundleHolder(root);
  cpSync(process.execPath, join(root, 'bin', 'node'));
  chmodSync(root, 0o755);
  const bwrap = findProgram('bwrap');
  if (bwrap) cpSync(bwrap, join(root, 'bin', 'bwrap'), { dereference: true });

  return (request: { environment: Environment; spec: SandboxSpec; line?: string; job?: string }) => {
    const holder = execa(join(root, 'bin', 'node'), [program, JSON.stringify(request)], {
      env: { PATH: [join(root, 'bin'), ...programFolders].join(':'), HOME: root },
      uid: user,
      gid: user,
    });
    onTestFinished(() => void holder.kill('SIGKILL'));
    return holder;
  };
}

/** Returns what the holder printed before it was ready. */
export async function killWhenReady(
  holder: ReturnType<Awaited<ReturnType<typeof installHolder>>>,
): Promise<string[]> {
  const lines: string[] = [];
  holder.stdout.on('data', (data: Buffer) => {
    lines.push(...data.toString().trim().split('\n'));
    if (lines.at(-1) === 'ready') holder.kill('SIGKILL');
  });
  await expect(holder).rejects.toMatchObject({ signal: 'SIGKILL', stderr: '' });
  return lines.slice(0, -1);
}

export function isRunning(marker: string): boolean {
  return readdirSync('/proc').some((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes(marker);
    } catch {
      return false;
    }
  });
}

/** A line that leaves a process behind, in a session of its own, with `marker` among its arguments. */
export const leaveProcess = (marker: string) =>
  `node -e 'child_process.spawn("sh", ["-c", "sleep 1000; :", "${marker}"], { detached: true, stdio: "ignore" }).unref()'`;
