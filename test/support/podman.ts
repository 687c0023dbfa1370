import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Docker from 'dockerode';
import { execa } from 'execa';
import { importTestImage, testImage } from './docker-image.ts';
import { hasRootFor, hasSystemProgram } from './system-programs.ts';

/** For `describe.skipIf(!hasPodman())`. */
export function hasPodman(): boolean {
  return (
    hasRootFor('A private Podman service') &&
    hasSystemProgram('podman', 'podman') &&
    hasSystemProgram('catatonit', 'catatonit')
  );
}

/** A real Podman service of the test's own, with the test image. It stops should the test run be killed. */
export async function startTestPodman() {
  const folder = mkdtempSync(join(tmpdir(), 'ol-podman-'));
  const socketPath = join(folder, 'podman.sock');
  const settings = join(folder, 'containers.conf');
  writeFileSync(
    settings,
    `[containers]
    # Podman's own are above the hard limits of many test machines.
    default_ulimits = []
    [network]
    network_config_dir = "${folder}/networks"
    [engine]
    cgroup_manager = "cgroupfs"
    events_logger = "file"
    lock_type = "file"
    tmp_dir = "${folder}/tmp"`,
  );
  const registries = join(folder, 'registries.conf');
  writeFileSync(
    registries,
    `[[registry]]
    location = "docker.io"
    blocked = true`,
  );
  // What Podman hands to containers by itself: on RHEL the host's subscription, and anywhere the proxy settings.
  const [mounts, secrets] = [join(folder, 'mounts.conf'), join(folder, 'secrets')];
  mkdirSync(secrets);
  writeFileSync(join(secrets, 'entitlement'), 'of-the-host');
  writeFileSync(mounts, `${secrets}:/run/secrets\n`);
  const env = {
    CONTAINERS_CONF: settings,
    CONTAINERS_REGISTRIES_CONF: registries,
    HOME: folder,
    ftp_proxy: 'of-the-host',
  };
  const place = [
    '--root',
    join(folder, 'data'),
    '--runroot',
    join(folder, 'run'),
    '--default-mounts-file',
    mounts,
  ];
  const argv = ['podman', ...place, 'system', 'service', '--time=0', `unix://${socketPath}`];
  // In a mount namespace of its own, so that a container that a failed test leaves holds no mount of the machine.
  const service = execa('setpriv', ['--pdeathsig', 'TERM', 'unshare', '--mount', ...argv], { env });
  const ended = service.catch((error: unknown) => error);
  const engine = new Docker({ socketPath });
  while (!(await engine.ping().catch(() => false))) {
    if (service.exitCode !== null) throw await ended;
    await sleep(50);
  }
  await importTestImage(engine, join(folder, 'image'));
  // Podman's import leaves the tag out.
  const [imported] = await engine.listImages();
  const [repo, tag] = testImage.split(':');
  await engine.getImage(imported!.Id).tag({ repo: repo!, tag });
  return {
    host: `unix://${socketPath}`,
    image: testImage,
    engine,
    async stop() {
      service.kill();
      await ended;
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
