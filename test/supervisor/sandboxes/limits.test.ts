import Docker from 'dockerode';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { RunnerSettings } from '../../../shared/schemas/settings.ts';
import { checkHost, chooseEnvironment } from '../../../supervisor/sandboxes/choose.ts';
import { hasDocker, useDocker } from '../../support/docker.ts';
import { hasSystemProgram } from '../../support/system-programs.ts';
import { bubblewrap, container, run, shell, start } from './harness.ts';

/** A command that holds this much memory until it is killed, or long after it should have been. */
const holding = (mb: number) =>
  `node -e 'kept = Buffer.alloc(${mb} * 2 ** 20, 1); setTimeout(() => {}, 20_000)'`;

describe.skipIf(!hasSystemProgram('bwrap', 'bubblewrap'))('under bubblewrap', () => {
  const limited = (processes = 4096) => start(bubblewrap, { limits: { memoryMb: 256, processes } });

  it('a step that needs too much memory is reported, and the sandbox goes on', async () => {
    const sandbox = await limited();
    expect(await run(sandbox, ['sh', '-c', holding(600)])).toMatchObject({ kind: 'out_of_memory' });
    expect(await run(sandbox, ['sh', '-c', 'kill -9 $$'])).toMatchObject({ kind: 'exited', status: 137 });
  });

  it('the memory of all processes counts, also of those that an earlier step left in a session of their own', async () => {
    const sandbox = await limited();
    const left = holding(110).replace('20_000)', '200_000); fs.writeFileSync("full", "")');
    await shell(sandbox, `(setsid ${left} &); until [ -e full ]; do sleep 0.1; done`);
    expect(await run(sandbox, ['sh', '-c', holding(160)])).toMatchObject({ kind: 'out_of_memory' });
  });

  it('address space that is only reserved, and memory that forks share, take nothing from the limit', async () => {
    const sandbox = await limited();
    const reserve = 'kept = new WebAssembly.Memory({ initial: 30_000 }); setTimeout(() => {}, 600)';
    const forks =
      'kept=$(head -c 30M /dev/zero | tr "\\0" x); for n in $(seq 12); do (sleep 1; :) & all="$all $!"; done';
    expect(await shell(sandbox, `node -e '${reserve}'; ${forks}; for pid in $all; do wait $pid; done`)).toBe(
      '',
    );
  });

  it('files cannot fill the memory', async () => {
    const sandbox = await limited();
    expect((await run(sandbox, ['sh', '-c', 'head -c 600M /dev/zero >/dev/file'])).output).toMatch(
      /Read-only/,
    );
    expect(
      await run(sandbox, ['sh', '-c', 'head -c 600M /dev/zero >/dev/shm/file && sleep 20']),
    ).not.toMatchObject({ status: 0 });
  });

  it('a step that starts too many processes is killed, and its output says why', async () => {
    const sandbox = await limited(32);
    expect(await run(sandbox, ['sh', '-c', 'for n in $(seq 40); do sleep 20 & done; wait'])).toMatchObject({
      status: 137,
      output: expect.stringContaining('runner.limits.processes'),
    });
  });
});

it.each([
  ['builtin:bubblewrap', { cpus: 0.5 }, 'runner.limits.cpus'],
  ['hooks', { memoryMb: 256, processes: 64 }, 'runner.limits.memoryMb and runner.limits.processes'],
])('%s refuses the limits %o, which it cannot hold', async (isolation, limits, named) => {
  const settings = RunnerSettings.parse({ isolation, limits });
  await expect(checkHost(settings)).rejects.toThrow(named);
  await expect(chooseEnvironment(settings)).rejects.toThrow(named);
});

it.skipIf(!hasDocker())(
  'an engine that drops the limits, as one without cgroups does, is refused once one is set',
  async () => {
    const environment = await container();
    const engine = (await useDocker()).engine;
    const create = engine.createContainer.bind(engine) as (
      options: Docker.ContainerCreateOptions,
    ) => Promise<Docker.Container>;
    const dropping = vi.spyOn(Docker.prototype, 'createContainer').mockImplementation(((
      options: Docker.ContainerCreateOptions,
    ) =>
      create({
        ...options,
        HostConfig: { ...options.HostConfig, Memory: 0, MemorySwap: 0, NanoCpus: 0 },
      })) as never);
    onTestFinished(() => dropping.mockRestore());

    await expect(start(environment, { limits: { memoryMb: 256, processes: 64, cpus: 0.5 } })).rejects.toThrow(
      'does not enforce runner.limits.memoryMb and runner.limits.cpus.',
    );
    expect(await shell(await start(environment), 'echo default')).toBe('default\n');
  },
);
