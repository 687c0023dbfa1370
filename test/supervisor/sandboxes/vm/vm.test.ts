import { closeSync, mkdirSync, openSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { release } from 'node:os';
import { join } from 'node:path';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { checkHost } from '../../../../supervisor/sandboxes/choose.ts';
import { checkVm } from '../../../../supervisor/sandboxes/vm/check.ts';
import { messageOf, UsageError } from '../../../../shared/errors.ts';
import { VmSettings } from '../../../../shared/schemas/settings.ts';
import { deriveImage, useDocker } from '../../../support/docker.ts';
import { TestRepository } from '../../../support/git.ts';
import { COMMIT_AND_PUSH, hostCheck, statesOf, TestHome } from '../../../support/home.ts';
import { hasVm } from '../../../support/vm.ts';
import { run, shell, start, temporaryFolder, vm } from '../harness.ts';

const emulated = {
  isolation: 'builtin:vm',
  vm: { accelerator: 'emulation', diskGb: 1 },
  limits: { memoryMb: 512, cpus: 1 },
};

afterEach(() => vi.unstubAllEnvs());

/** The processor's flags do not tell: some kernels offer KVM without them. */
function opensKvm() {
  try {
    closeSync(openSync('/dev/kvm', 'r+'));
    return true;
  } catch {
    return false;
  }
}

/** A claim and the runner's probe give the same one. */
async function refusalOf(settings: Partial<VmSettings>): Promise<string> {
  const parsed = VmSettings.parse(settings);
  const error = await checkVm(parsed).catch((thrown: unknown) => thrown);
  expect(error).toBeInstanceOf(UsageError);
  await expect(checkHost({ isolation: 'builtin:vm', vm: parsed })).rejects.toEqual(error);
  return (error as UsageError).message;
}

describe.skipIf(!hasVm())('a microVM', () => {
  it("gives steps the image's user, variables and owners, and holds them to its limits", async () => {
    const changes = ['USER builder', 'ENV GREETING=a=b NODE_OPTIONS=--require=/no-such'];
    const image = await deriveImage(
      'for-vm',
      changes,
      'echo old >/owned; chown 1234:50 /owned; mkdir -p /home/builder; echo kept >/home/builder/.npmrc',
    );
    const sandbox = await start(await vm(image), {
      folder: join(temporaryFolder(), 'a, b'),
      limits: { memoryMb: 128, processes: 32, cpus: 0.9 },
    });
    const line =
      'echo new >>/owned; stat -c %u:%g /owned; id; echo $GREETING; cat /sys/fs/cgroup/cpu.max; ls /sys/class/net';
    expect(await shell(sandbox, line)).toBe(
      '1234:50\nuid=1234(builder) gid=1234(builder) groups=1234(builder),50(staff)\na=b\n90000 100000\nlo\n',
    );
    expect(await shell(sandbox, 'touch ~/new; cat ~/.npmrc')).toBe('kept\n');
    expect(await run(sandbox, ['dd', 'if=/dev/zero', 'of=/dev/null', 'bs=200M', 'count=1'])).toMatchObject({
      kind: 'out_of_memory',
    });
    const forks = await run(sandbox, ['sh', '-c', 'for n in $(seq 40); do sleep 1000 & done']);
    expect(forks.output).toMatch(/fork/);
  });

  it('is refused with what to install or set', async () => {
    const folder = temporaryFolder();
    const kernel = join(folder, 'boot', 'vmlinuz-1.0');
    expect(await refusalOf({ kernel })).toMatch(/cannot be read.*Install linux-image-cloud-amd64/);
    mkdirSync(join(folder, 'boot'));
    writeFileSync(kernel, '');
    expect(await refusalOf({ kernel })).toContain('lib/modules/1.0/modules.dep');

    symlinkSync('/bin/sh', join(folder, 'busybox'));
    vi.stubEnv('PATH', `${folder}:${process.env.PATH}`);
    expect(await refusalOf({})).toMatch(/is not\. Install: busybox-static$/);
    vi.stubEnv('PATH', folder);
    expect(await refusalOf({})).toMatch(/Install: qemu-system-x86 squashfs-tools/);
  });

  it('is emulated on a host without KVM, unless KVM is required', async ({ skip }) => {
    const { accelerator } = await checkVm();
    skip(opensKvm() && accelerator === 'kvm', 'KVM works on this host');
    expect(accelerator).toBe('emulation');
    // The runner's probe starts no guest, so a device that opens and runs none is found by the claim alone.
    const refusal = opensKvm()
      ? await checkVm(VmSettings.parse({ accelerator: 'kvm' })).catch(messageOf)
      : await refusalOf({ accelerator: 'kvm' });
    expect(refusal).toMatch(/^KVM does not work here.*runner\.vm\.accelerator/);
  });

  it('is tried by doctor', async () => {
    const { host, image } = await useDocker();
    const home = new TestHome({ runner: { ...emulated, image } }, { DOCKER_HOST: host });
    const { ready, checks } = await home.json('doctor');
    const detail = `a microVM of ${image} (emulated, which is slow)`;
    expect(checks).toContainEqual({ name: 'builtin:vm', ok: true, detail });
    expect(ready).toBe(true);
    expect(home.processes()).toEqual([]);
  });

  it('sends checkpoints, from which the next claim goes on when the supervisor is killed', async () => {
    const { host, image } = await useDocker();
    const command = `if [ -e edit ]; then git log --format=%s; cat edit; exit 1; fi
      touch a; git add a; git commit -qm Step; echo kept > edit; sleep 600`;
    const home = new TestHome(
      { runner: { ...emulated, command, image, checkpointSeconds: 2 } },
      { DOCKER_HOST: host },
    );
    await home.dev();
    const item = await home.item(TestRepository.create());
    await home.build(item);
    await expect
      .poll(async () => (await home.show(item)).patches)
      .toMatchObject([{ checkpoint: { commits: 1, files: 1 } }]);
    process.kill(home.supervisors()[0]!.pid, 'SIGKILL');
    await home.ended(item, 2);
    expect(home.jobFile('command.log')).toBe('Step\nStart\nkept\n');
  });

  it('builds and checks a claim on a kernel of its own, while the runner is killed and started again', async () => {
    const { host, image } = await useDocker();
    // No folder is shared, so the command learns from the remote that it may go on.
    const wait = 'until git ls-remote origin main | grep -qv $(git rev-parse HEAD); do sleep 0.5; done';
    const command = `uname -r; touch /built; echo waiting; ${wait}; ${COMMIT_AND_PUSH}; echo ended`;
    const home = new TestHome({ runner: { ...emulated, command, image } }, { DOCKER_HOST: host });
    await home.dev('--no-runner');
    const first = await home.runner();
    const repository = TestRepository.create(
      hostCheck('fresh', 'uname -r && test -f built.txt -a ! -e /built'),
    );
    const item = await home.item(repository);
    await home.build(item);

    await home.printed('waiting');
    await first.stop('SIGKILL');
    await home.runner();
    expect(home.jobFile('command.log')).not.toContain('ended');
    repository.git(
      'update-ref',
      'refs/heads/main',
      repository.git('commit-tree', '-p', 'main', '-m', 'Go', 'main^{tree}'),
    );

    const ended = await home.ended(item);
    expect(ended).toMatchObject({ verdict: 'pass', claims: [{ status: 'succeeded' }] });
    expect(statesOf(ended)).toEqual({ fresh: 'pass' });
    const { logs } = await home.json('work', 'logs', '--item', item);
    const kernel = logs['checks/fresh.log'].trim();
    expect(kernel).toMatch(/^\d+\.\d+/);
    expect(kernel).not.toBe(release());
    expect(logs['command.log']).toBe(`${kernel}\nwaiting\nended\n`);
    const drives = readdirSync(join(home.path, 'runner', 'drives'));
    expect(drives.map((name) => name.split('-')[0]).sort()).toEqual(['claude', 'sha256']);
    await expect.poll(() => home.processes().filter((one) => one.command.includes('qemu'))).toEqual([]);
  });
});
