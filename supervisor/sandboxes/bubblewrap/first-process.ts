// A sandbox's first process is the last to end, since the kernel ends all the others before it.
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Failure } from '../../../shared/errors.ts';
import { signalProcess } from '../../../shared/system/signal-process.ts';

const RECORD = 'first-process';
const END_SECONDS = 30;

/** Lets another process of the host end the sandbox of this folder. */
export async function recordFirstProcess(folder: string, pid: number): Promise<void> {
  await writeFile(join(folder, RECORD), (await identityOf(pid)) ?? '');
}

/** Resolves when no process of the folder's sandbox is left. */
export async function endFirstProcess(folder: string): Promise<void> {
  const identity = await readFile(join(folder, RECORD), 'utf8');
  const pid = parseInt(identity);
  const deadline = Date.now() + END_SECONDS * 1000;
  while ((await identityOf(pid)) === identity) {
    if (Date.now() > deadline) throw new Failure(`Its processes did not end within ${END_SECONDS} seconds.`);
    signalProcess(pid, 'SIGKILL');
    await sleep(10);
  }
}

/** Ids are reused, so this adds the start time and the boot. Undefined for a process that has ended. */
async function identityOf(pid: number): Promise<string | undefined> {
  const stat = await readFile(`/proc/${pid}/stat`, 'utf8').catch(() => undefined);
  const fields = stat?.slice(stat.lastIndexOf(')') + 2).split(' ');
  if (!fields || fields[0] === 'Z') return undefined;
  return `${pid} ${fields[19]} ${await readFile('/proc/sys/kernel/random/boot_id', 'utf8')}`;
}
