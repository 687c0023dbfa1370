import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import type { Factory } from '../support/fleet.ts';
import { signalIfAlive } from '../support/processes.ts';
import type { mountSmallDisk } from '../support/small-disk.ts';
import type { Victim } from './faults.ts';

type Runner = Factory['runners'][number];

/** The faults that may end a claim. `struck` has the items that met one, as `<factory>-<number>`. */
export function hostFaults(factories: Factory[]) {
  const struck = new Set<string>();
  const supervisorsOn = (factory: string, { home }: Runner) =>
    home
      .supervisors()
      .map(({ pid, command }) => ({ pid, of: `${factory}-${/jobs\/\D+(\d+)/.exec(command)![1]}` }));
  const allSupervisors = () =>
    factories.flatMap(({ factory, runners }) => runners.flatMap((runner) => supervisorsOn(factory, runner)));

  let frozen: number | undefined;
  let turn = 0;
  const supervisors: Victim['part'] = {
    kill() {
      const all = allSupervisors();
      const one = all[turn++ % all.length];
      if (!one) return;
      struck.add(one.of);
      signalIfAlive(one.pid, 'SIGKILL');
    },
    start() {},
    signal(name) {
      if (name === 'SIGSTOP') frozen = allSupervisors()[0]?.pid;
      if (frozen) signalIfAlive(frozen, name);
    },
  };

  /** The disk is that of the factory's first runner. */
  async function fillDisk(
    { factory, runners }: Factory,
    disk: ReturnType<typeof mountSmallDisk>,
    seconds: number,
  ) {
    const noteStruck = () => supervisorsOn(factory, runners[0]!).forEach(({ of }) => struck.add(of));
    noteStruck();
    disk.fill();
    for (let tenths = 0; tenths < 10 * seconds; tenths++) {
      await sleep(100);
      noteStruck();
    }
    disk.free();
  }

  /** Ends every process of the factory's first runner, erases all that it stored, and frees its name. Returns when it died. */
  async function destroyHost({ api, factory, runners: [runner] }: Factory) {
    const { name, home, kill } = runner!;
    for (const { of } of supervisorsOn(factory, runner!)) struck.add(of);
    const at = Date.now();
    const killAll = () => home.processes().map(({ pid }) => signalIfAlive(pid, 'SIGKILL'));
    const ending = kill();
    await expect.poll(killAll).toEqual([]);
    await ending;
    rmSync(join(home.path, 'runner'), { recursive: true });
    await api.call('DELETE /v1/hosts/:name', { params: { name } });
    return at;
  }

  return { struck, supervisors, fillDisk, destroyHost };
}
