import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { buildNetwork } from '../../../supervisor/docker/build-network.ts';
import type { Environment } from '../../../supervisor/sandboxes/sandbox.ts';
import { TestRepository } from '../../support/git.ts';
import { COMMIT_AND_PUSH, hostCheck, statesOf, TestHome } from '../../support/home.ts';
import { hasPodman, startTestPodman } from '../../support/podman.ts';
import { reopensFiles, reopensSnapshot, reopensWithoutServices } from '../sandboxes/contract/reopen.ts';
import { shell, start } from '../sandboxes/harness.ts';

const ONLY_LOOPBACK = `test "$(grep -o '^ *[a-z0-9]*:' /proc/net/dev | xargs)" = lo:`;

describe.skipIf(!hasPodman())('Podman', () => {
  let podman: Awaited<ReturnType<typeof startTestPodman>>;
  beforeAll(async () => {
    podman = await startTestPodman();
    vi.stubEnv('DOCKER_HOST', podman.host);
  });
  afterAll(() => podman.stop());

  it("shows a sandbox neither the host's subscription nor its proxy settings", async () => {
    const sandbox = await start({ isolation: 'builtin:container', image: podman.image } as Environment, {
      limits: { memoryMb: 256, processes: 64 },
    });
    expect(await shell(sandbox, 'grep -ls of-the-host /run/secrets/* /proc/*/environ || true')).toBe('');
  });

  it('starts an image whose resolv.conf is a link to nothing, as systemd leaves it', async () => {
    const linking = await podman.engine.createContainer({
      Image: podman.image,
      Cmd: ['ln', '-sf', '/run/systemd/resolve/stub-resolv.conf', '/etc/resolv.conf'],
      HostConfig: { NetworkMode: 'none' },
    });
    await linking.start();
    await linking.wait();
    const { Id: image } = await linking.commit({ repo: 'with-link' });
    await linking.remove();
    const sandbox = await start({ isolation: 'builtin:container', image } as Environment);
    expect(await shell(sandbox, 'readlink /etc/resolv.conf; cat /etc/hosts')).toMatch(
      /stub-resolv.*localhost/s,
    );
  });

  it('runs a claim with a Dockerfile, a feature and a service, none of which has a network', async () => {
    const { host, image, engine } = podman;
    const serve = "require('http').createServer((_, response) => response.end('db')).listen(5432)";
    const reachDb = `node -e "require('net').connect(5432, 'db', process.exit)"`;
    // Through its own proxy settings, which the build's arguments name.
    const reachGateway = `node -e "require('net').connect(new URL(process.env.https_proxy).port, '127.0.0.1', process.exit)"`;
    const repository = TestRepository.create({
      '.devcontainer/devcontainer.json': JSON.stringify({
        dockerComposeFile: 'compose.yaml',
        service: 'app',
        remoteUser: 'builder',
        features: { './tool': {} },
      }),
      '.devcontainer/compose.yaml': JSON.stringify({
        services: { app: { build: '.' }, db: { image, command: ['node', '-e', serve], expose: [5432] } },
      }),
      '.devcontainer/Dockerfile': `FROM ${image}\nRUN ${ONLY_LOOPBACK} && touch /made\n`,
      '.devcontainer/tool/devcontainer-feature.json': '{ "id": "tool", "version": "1.0.0" }',
      '.devcontainer/tool/install.sh': `#!/bin/sh\n${ONLY_LOOPBACK} && ${reachGateway} && touch /tool\n`,
      ...hostCheck(
        'inside',
        `test -f built.txt -a -f /made -a -f /tool -a $(whoami) = builder && ${ONLY_LOOPBACK} && ${reachDb}`,
      ),
    });
    const home = new TestHome({ runner: { isolation: 'builtin:container', image } }, { DOCKER_HOST: host });

    const item = await home.json(
      'run',
      repository.folder,
      '--command',
      `claude --version && ${COMMIT_AND_PUSH}`,
    );

    expect(statesOf(item), item.claims[0].reason + home.jobFile('image.log')).toEqual({ inside: 'pass' });
    await expect.poll(() => engine.listContainers({ all: true })).toHaveLength(0);
  });

  for (const part of [reopensFiles, reopensSnapshot, reopensWithoutServices])
    part(async () => ({ isolation: 'builtin:container', image: podman.image }));

  it('refuses a RUN line that asks for a network, which Podman would grant', async () => {
    const dockerfile = 'FROM any\nRUN --mount=type=tmpfs,target=/a \\\n  --network=host true';
    await expect(buildNetwork('none', dockerfile)).rejects.toThrow('Remove that flag');
    await expect(
      buildNetwork('none', 'FROM any\nRUN --network=none tool --network=host'),
    ).resolves.toBeDefined();
  });
});
