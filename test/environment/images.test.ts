import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname } from 'node:path';
import { execa } from 'execa';
import { describe, expect, onTestFinished, test } from 'vitest';
import { findProgram } from '../../shared/system/package-files.ts';
import { hasCondaProgram } from '../support/conda-programs.ts';
import { useClaudeImage } from '../support/docker-claude.ts';
import { hasDocker, useDocker } from '../support/docker.ts';
import { TestRepository, type Files } from '../support/git.ts';
import { COMMIT_AND_PUSH, hostCheck, statesOf, TestHome } from '../support/home.ts';

const RECIPE = '.devcontainer/devcontainer.json';

async function startHome(runner: object) {
  const { host } = await useDocker();
  const home = new TestHome({ runner }, { DOCKER_HOST: host });
  await home.dev();
  const build = async (files: Files) => {
    const item = await home.item(TestRepository.create(files));
    await home.build(item);
    return home.ended(item);
  };
  return { home, build };
}

/** A base that has every tool of the universal image, so that building on it downloads nothing. */
async function makeBase(): Promise<string> {
  const [{ engine }, { image }] = await Promise.all([useDocker(), useClaudeImage()]);
  const mise = findProgram('mise')!;
  const { stdout } = await execa('ldd', [mise]);
  const libraries = Array.from(stdout.matchAll(/=> (\S+) \(0x/g), ([, path]) => path!);
  const container = await engine.createContainer({ Image: image, Cmd: ['sh'] });
  for (const [path, files] of [['/usr/bin', [mise]] as const, ['/usr/lib', libraries] as const]) {
    const members = files.flatMap((file) => ['-C', dirname(file), file.split('/').at(-1)!]);
    await container.putArchive(execa('tar', ['-ch', ...members], { buffer: false }).readable(), { path });
  }
  await container.commit({ repo: 'outerlayer-test-base' });
  await container.remove();
  return 'outerlayer-test-base';
}

describe.skipIf(!hasDocker())('with Docker', () => {
  test("the base commit's recipe makes the sandboxes, and its image is built once", async () => {
    const { engine, image } = await useDocker();
    const holds = `test "$(whoami) $(cat /made) $PLACE" = "builder hello $PWD" && greet && test "$(cat ~/order)" = 1234`;
    const files = {
      ...hostCheck('holds', holds),
      [RECIPE]: JSON.stringify({
        build: { dockerfile: 'Dockerfile', context: '../tools', args: { WORD: 'hello' }, target: 'wanted' },
        remoteUser: 'builder',
        containerEnv: { PLACE: '${containerWorkspaceFolder}' },
        remoteEnv: { PATH: '${containerEnv:PATH}:/tools' },
        onCreateCommand: 'printf 1 > ~/order',
        postCreateCommand: ['sh', '-c', 'printf 2 >> ~/order'],
        postStartCommand: {
          waits: 'until [ -e ~/go ]; do sleep 0.05; done; printf 3 >> ~/order',
          goes: 'touch ~/go',
        },
        features: {},
      }),
      '.devcontainer/Dockerfile': `FROM ${image} AS wanted\nARG WORD\nCOPY . /tools\nRUN echo $WORD > /made && test "$(ls -A /tools)" = greet\nFROM wanted\nRUN false\n`,
      'tools/greet': '#!/bin/sh\n',
      'tools/private': 'left out',
      'tools/.dockerignore': 'private\r\n',
      '.outerlayer/setup.sh': 'printf 4 >> ~/order',
    };
    const command = `${holds} && echo '{ "image": "../no" }' > ${RECIPE} && ${COMMIT_AND_PUSH}`;
    const { home, build } = await startHome({ image, command });

    expect(statesOf(await build(files))).toEqual({ holds: 'pass' });
    const log = home.jobFile('image.log');
    expect(statesOf(await build({ ...files, other: 'file' }))).toEqual({ holds: 'pass' });

    expect(log).toContain('COPY . /tools');
    expect(home.jobFile('image.log')).toBe(log);
    expect(home.jobFile('setup.log')).toContain('not supported, and ignored: features');
    expect(await engine.listImages({ filters: { label: ['outerlayer.image=recipe'] } })).not.toEqual([]);

    const broken = await build({
      ...files,
      '.devcontainer/Dockerfile': `FROM ${image} AS wanted\nRUN exit 9`,
    });
    expect(broken.claims).toMatchObject([
      { code: 'environment_failed', reason: expect.stringContaining('Building the recipe image failed') },
    ]);

    const { folder } = TestRepository.create({ [RECIPE]: '{ "image": "../no" }' });
    const flagged = await home.json('run', folder, '--image', image, '--command', COMMIT_AND_PUSH);
    expect(flagged.claims).toMatchObject([{ status: 'succeeded' }]);
  }, 180_000);

  test('a universal image that cannot be built gives bubblewrap, and is tried once', async () => {
    let requests = 0;
    const registry = createServer((_request, response) => (requests++, response.writeHead(404).end()));
    await once(registry.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void registry.close());
    const universalBase = `127.0.0.1:${(registry.address() as AddressInfo).port}/missing`;
    const { home, build } = await startHome({ command: COMMIT_AND_PUSH, build: { universalBase } });

    expect((await build({ a: 'a' })).claims).toMatchObject([{ status: 'succeeded' }]);
    expect(requests).toBeGreaterThan(0);
    requests = 0;
    expect((await build({ b: 'b' })).claims).toMatchObject([{ status: 'succeeded' }]);

    expect(requests).toBe(0);
    expect(home.jobFile('runner.log').match(/Bubblewrap is used in place of a container/g)).toHaveLength(2);
  });

  test.skipIf(!hasCondaProgram('mise', 'mise=2026.4.3'))(
    "the universal image is built on first need, and its mise follows the branch's files",
    async () => {
      const command = `test "$(node)" = pinned && sed -i s/before/after/ mise.toml && ${COMMIT_AND_PUSH}`;
      const { home, build } = await startHome({ command, build: { universalBase: await makeBase() } });

      const item = await build({
        ...hostCheck(
          'runtime',
          `test "$(node) $(sh -lc node) $WORD $(cat ~/word)" = "pinned pinned after after"`,
        ),
        'mise.toml': '[tools]\nnode = "path:{{config_root}}/runtime"\n[env]\nWORD = "before"\n',
        'runtime/bin/node': '#!/bin/sh\necho pinned\n',
        '.outerlayer/setup.sh': 'echo $WORD > ~/word',
      });

      expect(statesOf(item), home.jobFile('runner.log') + home.jobFile('setup.log')).toEqual({
        runtime: 'pass',
      });
      expect(home.jobFile('runner.log')).toContain('outerlayer-universal:');
    },
    180_000,
  );
});
