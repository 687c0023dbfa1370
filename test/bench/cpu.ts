import { once } from 'node:events';
import { execa } from 'execa';

/** The CPU milliseconds of a process and all below it while `work` runs. Perf also counts those that are killed. */
export async function cpuDuring(pid: number, work: () => Promise<unknown>, tries = 5): Promise<number> {
  const { stdout } = await execa('ps', ['-e', '-o', 'pid=,ppid=']);
  const all = stdout.split('\n').map((line) => line.trim().split(/ +/).map(Number));
  const family = [pid];
  for (const parent of family) family.push(...all.filter((one) => one[1] === parent).map((one) => one[0]!));
  const perf = execa('perf', [
    'stat',
    '-x,',
    '-e',
    'task-clock',
    '-p',
    family.join(),
    '--',
    'sh',
    '-c',
    'echo; cat',
  ]);
  try {
    await Promise.race([perf, once(perf.stdout, 'data')]);
  } catch (error) {
    // Perf refuses a list in which a process has ended meanwhile.
    if (tries === 1) throw error;
    return cpuDuring(pid, work, tries - 1);
  }
  await work();
  perf.stdin.end();
  return Number.parseFloat((await perf).stderr);
}
