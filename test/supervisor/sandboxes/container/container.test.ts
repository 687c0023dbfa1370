import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { startSandbox } from '../../../../supervisor/sandboxes/start.ts';
import type { Environment } from '../../../../supervisor/sandboxes/sandbox.ts';
import { deriveImage, hasDocker, useDocker } from '../../../support/docker.ts';
import { reopen, reopensWithoutServices, startBuild } from '../contract/reopen.ts';
import { container, run, shell, specOf, start, temporaryFolder } from '../harness.ts';

async function imageWith(name: string, changes: string[], line?: string): Promise<Environment> {
  return { isolation: 'builtin:container', image: await deriveImage(name, changes, line) };
}

describe.skipIf(!hasDocker())('a container', () => {
  it("gives steps the image's user and variables, and ignores its entrypoint", async () => {
    const environment = await imageWith('with-user', [
      'USER builder',
      'ENV PATH=/opt/bin:/usr/bin GREETING=a=b NODE_OPTIONS=--require=/no-such',
      'ENTRYPOINT ["false"]',
      'CMD ["--no-such"]',
    ]);
    const umask = process.umask(0o077);
    onTestFinished(() => void process.umask(umask));
    const sandbox = await start(environment);
    await sandbox.put(`${sandbox.paths.work}/folder/file`, '');
    expect(await shell(sandbox, 'touch new folder/file folder/new $HOME/new; id; echo $GREETING $PATH')).toBe(
      'uid=1234(builder) gid=1234(builder) groups=1234(builder),50(staff)\na=b /outerlayer/.tools/bin:/opt/bin:/usr/bin\n',
    );
    expect(await shell(sandbox, 'NODE_OPTIONS= outerlayer --help >/dev/stderr')).not.toBe('');
    expect(await shell(sandbox, 'grep CapEff /proc/self/status')).toMatch(/\t0+\n/);
  });

  it('finds localhost and its own name, and the names that a step adds', async () => {
    const lookUp = `for (const name of ['localhost', os.hostname(), 'added']) console.log(await dns.promises.lookup(name, 4))`;
    const line = `echo 127.0.0.2 added >> /etc/hosts; node -e "(async () => { ${lookUp} })()"`;
    const printed = await shell(await start(await imageWith('as-root', ['USER root'])), line);
    expect(printed.match(/127[.\d]+/g)).toEqual(['127.0.0.1', '127.0.0.1', '127.0.0.2']);
  });

  it('gives steps the home that the image made, and adds to its profiles', async () => {
    const line = `mkdir -p /home/builder/.claude/projects /app; cd /home/builder; touch .claude/projects/old /app/old
      echo registry >.npmrc; printf 'export A=1' >.profile; echo 'export B=2' >.bash_profile; touch .gitconfig`;
    const environment = {
      ...(await imageWith('with-home', ['ENV CLAUDE_CONFIG_DIR=/elsewhere'], line)),
      user: 'builder',
      link: { path: '/app', target: '/sandbox/work', replaces: true },
    };
    const [sandbox, plain] = await Promise.all([
      start(environment),
      start({ ...environment, link: { ...environment.link, replaces: false } }, { emptyHome: true }),
    ]);

    expect(sandbox.paths.home).toBe('/home/builder');
    const login = `bash -lc 'echo $A $B $CLAUDE_CONFIG_DIR; command -v outerlayer'`;
    expect(await shell(sandbox, `cat ~/.npmrc; ${login}; touch new; ls /app/`)).toBe(
      'registry\n1 2\n/outerlayer/.tools/bin/outerlayer\nnew\n',
    );
    await shell(
      sandbox,
      'cd; echo >>.gitconfig; echo >>.profile; mkdir .claude/projects; touch .claude/projects/new',
    );
    expect(await sandbox.list('/home/builder/.claude/projects', 9)).toMatchObject([{ path: 'new' }]);
    expect(await shell(plain, 'ls -A ~; ls /app/')).toBe('.profile\nold\n');
  });

  it("is reopened with the user, home and variables that it had, also after its image's tag has moved", async () => {
    const line = 'mkdir -p /home/builder';
    const { job, sandbox } = await startBuild(await imageWith('moving', ['USER builder', 'ENV A=1'], line));
    await shell(sandbox, 'cd; mkdir -p .claude/projects; touch .claude/projects/new');
    await imageWith('moving', ['USER root', 'ENV A=2']);

    const reopened = await reopen(job);
    expect(await shell(reopened, 'whoami; echo $A ~/.claude/projects/*')).toBe(
      'builder\n1 /home/builder/.claude/projects/new\n',
    );
  });

  reopensWithoutServices(container);

  it('keeps its files when it cannot be reopened', async () => {
    const [source, away] = [temporaryFolder(), join(temporaryFolder(), 'away')];
    const { job, sandbox } = await startBuild(await container(), { inputs: [{ source, name: 'given' }] });
    await shell(sandbox, 'touch made');
    renameSync(source, away);
    await expect(reopen(job)).rejects.toThrow(source);
    renameSync(away, source);
    expect(await shell(await reopen(job), 'ls')).toBe('made\n');
  });

  it('runs as a user that the image knows by number alone', async () => {
    const sandbox = await start(await imageWith('with-numbers', ['USER 77:88']));
    expect(await shell(sandbox, 'touch new; id -u; id -G')).toBe('77\n88\n');
  });

  it("runs our tools without the image's Node and C++ libraries", async () => {
    const line = 'rm /usr/bin/node $(find / -xdev -name "libstdc++*" -o -name "libm.so*")';
    const sandbox = await start(await imageWith('without-node', [], line));
    expect(await shell(sandbox, 'outerlayer --help')).not.toBe('');
    expect(await run(sandbox, ['node'])).toMatchObject({ status: 127 });
  });

  it.each([
    ['unknown-user', ['USER stranger'], undefined, /names "stranger"/],
    ['without-shell', [], 'rm /usr/bin/sh', /has no sh/],
  ])('says why the image %s cannot start, and leaves nothing', async (name, changes, line, message) => {
    const spec = specOf();
    await expect(startSandbox(await imageWith(name, changes, line), spec)).rejects.toThrow(message);
    const { engine } = await useDocker();
    expect(await engine.listContainers({ all: true, filters: { name: [spec.claim] } })).toEqual([]);
    expect(existsSync(spec.folder)).toBe(false);
  });

  it('reports a step that runs out of memory, and goes on', async () => {
    const sandbox = await start(await container(), { limits: { memoryMb: 128, processes: 100 } });
    expect(await run(sandbox, ['sh', '-c', 'tail /dev/zero || exit 3'])).toMatchObject({
      kind: 'out_of_memory',
    });
    expect(await run(sandbox, ['sh', '-c', 'kill -9 $$'])).toMatchObject({ kind: 'exited', status: 137 });
  });

  it('holds steps to its process and CPU limits, and keeps no log', async () => {
    const { claim } = specOf();
    const sandbox = await start(await container(), {
      name: claim,
      limits: { memoryMb: 256, processes: 32, cpus: 0.5 },
    });
    const quota = 'cat /sys/fs/cgroup/cpu.max /sys/fs/cgroup/cpu/cpu.cfs_quota_us 2>/dev/null || true';
    expect(await shell(sandbox, quota)).toMatch(/^50000\s/);
    const forks = await run(sandbox, ['sh', '-c', 'for n in $(seq 40); do sleep 1000 & done']);
    expect(forks.output).toMatch(/fork/);

    const { HostConfig } = await (
      await useDocker()
    ).engine
      .getContainer(`outerlayer-test-${claim}`)
      .inspect();
    expect(HostConfig).toMatchObject({ LogConfig: { Type: 'none' }, Memory: 256 * 2 ** 20 });
  });
});
