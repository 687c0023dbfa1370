import { chownSync, existsSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { removeSandboxes } from '../../../supervisor/sandboxes/start.ts';
import { SandboxLost } from '../../../supervisor/sandboxes/sandbox.ts';
import { hasDocker, useDocker } from '../../support/docker.ts';
import { hasSystemProgram, isRoot } from '../../support/system-programs.ts';
import { hasVm } from '../../support/vm.ts';
import { bubblewrap, container, shell, specOf, start, temporaryFolder, vm } from './harness.ts';
import { installHolder, isRunning, killWhenReady, leaveProcess } from './holding.ts';

const nobody = 65_534;

describe.skipIf(!hasSystemProgram('bwrap', 'bubblewrap'))('bubblewrap', () => {
  it('holds the memory limit without root', async () => {
    const hold = await installHolder(isRoot() ? nobody : undefined);
    const home = temporaryFolder();
    if (isRoot()) chownSync(home, nobody, nobody);
    const spec = specOf({ folder: join(home, 'build'), limits: { memoryMb: 256, processes: 4096 } });
    const line = `head -c 120M /dev/zero >/dev/shm/file
      exec node -e 'kept = Buffer.alloc(130 * 2 ** 20, 1); setTimeout(() => {}, 20_000)'`;
    expect(await killWhenReady(hold({ environment: bubblewrap, spec, line }))).toEqual(['out_of_memory']);
  });

  it('works without root and with a Node of its own, dies with its holder, and can then be removed', async () => {
    const hold = await installHolder(isRoot() ? nobody : undefined);
    const [home, outside] = [temporaryFolder(), temporaryFolder()];
    writeFileSync(join(outside, 'kept'), '', { mode: 0o400 });
    if (isRoot()) for (const path of [home, outside, join(outside, 'kept')]) chownSync(path, nobody, nobody);
    const spec = specOf({ folder: join(home, 'sandboxes', 'build') });
    const line = `command -v node; ${leaveProcess(spec.claim)} && echo left
      mkdir -p a/b; touch a/b/c; ln -s ${outside} a/out; chmod 0 a/b; chmod 555 a`;

    expect(await killWhenReady(hold({ environment: bubblewrap, spec, line }))).toEqual([
      '/opt/node/bin/node',
      'left',
    ]);
    await expect.poll(() => isRunning(spec.claim)).toBe(false);
    expect(existsSync(spec.folder)).toBe(true);

    await hold({ environment: bubblewrap, spec });
    expect(readdirSync(home)).toEqual([]);
    expect(statSync(join(outside, 'kept')).mode & 0o777).toBe(0o400);
  });

  it('leaves no process once it is destroyed', async () => {
    const { claim } = specOf();
    const sandbox = await start(bubblewrap);
    await shell(sandbox, leaveProcess(claim));
    expect(isRunning(claim)).toBe(true);
    await sandbox.destroy();
    expect(isRunning(claim)).toBe(false);
  });
});

describe.skipIf(!hasDocker())('a container', () => {
  it('goes with its holder, and its folder can then be removed', async () => {
    const { engine } = await useDocker();
    const [environment, hold, spec] = [await container(), await installHolder(), specOf()];
    const states = async () =>
      (await engine.listContainers({ all: true, filters: { name: [spec.claim] } })).map(({ State }) => State);

    expect(
      await killWhenReady(hold({ environment, spec, line: `${leaveProcess(spec.claim)} && echo left` })),
    ).toEqual(['left']);
    await expect.poll(states).toEqual([]);

    await hold({ environment, spec });
    expect(existsSync(dirname(spec.folder))).toBe(false);
  });

  it('is removed only for its own owner and claim', async () => {
    const environment = await container();
    const { claim } = specOf();
    const mine = await start(environment, { owner: 'one', claim, name: `${claim}-build` });
    const otherOwner = await start(environment, { owner: 'two', claim, name: `${claim}-build` });
    const otherClaim = await start(environment, { owner: 'one' });

    await removeSandboxes({ environment, owner: 'one', claim, folder: join(temporaryFolder(), 'missing') });
    await expect(shell(mine, 'true')).rejects.toThrow(SandboxLost);
    for (const sandbox of [otherOwner, otherClaim]) expect(await shell(sandbox, 'echo here')).toBe('here\n');
  });
});

describe.skipIf(!hasVm())('a microVM', () => {
  it('dies with its holder, and can then be removed', async () => {
    const [environment, hold, spec] = [
      await vm(),
      await installHolder(undefined, ['/usr/bin', '/bin']),
      specOf(),
    ];
    // With its relay stopped, the guest never learns that its host is gone.
    const line =
      'kill -STOP $(grep -lsx dd /proc/[0-9]*/comm | cut -d/ -f3 | sort -n | head -n 1) && echo stopped';

    expect(await killWhenReady(hold({ environment, spec, line }))).toEqual(['stopped']);
    await expect.poll(() => isRunning(spec.folder)).toBe(false);
    expect(existsSync(join(spec.folder, 'writes'))).toBe(true);

    await hold({ environment, spec });
    expect(existsSync(dirname(spec.folder))).toBe(false);
  });
});
