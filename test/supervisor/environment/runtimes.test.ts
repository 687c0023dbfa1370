import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { createServer } from 'node:http';
import { describe, expect, test } from 'vitest';
import { hasMise, useMiseImage } from '../../support/docker-mise.ts';
import { listen } from '../../support/gateway.ts';
import { TestRepository, type Files } from '../../support/git.ts';
import { COMMIT_AND_PUSH, hostCheck, statesOf, TestHome } from '../../support/home.ts';

/** A mirror of Node's downloads. Each release's `node` only prints its version. */
async function startMirror(versions: string[]) {
  const index = versions.map((version) => ({
    version,
    date: '2024-01-01',
    files: [`linux-${process.arch}`],
  }));
  const files = new Map<string, string | Buffer>([['/index.json', JSON.stringify(index)]]);
  for (const version of versions) {
    const name = `node-${version}-linux-${process.arch}`;
    const program = `#!/bin/sh\necho ${version}\n`;
    const { folder } = TestRepository.create({ 'bin/node': program, 'bin/npm': program });
    const archive = execFileSync('git', ['archive', '--format=tgz', `--prefix=${name}/`, 'HEAD'], {
      cwd: folder,
    });
    const sum = createHash('sha256').update(archive).digest('hex');
    files
      .set(`/${version}/${name}.tar.gz`, archive)
      .set(`/${version}/SHASUMS256.txt`, `${sum}  ${name}.tar.gz\n`);
  }
  const server = createServer(({ url }, response) => {
    response.writeHead(files.has(url!) ? 200 : 404).end(files.get(url!));
  });
  return listen(server);
}

describe.skipIf(!hasMise())('the real mise', () => {
  test("installs what the branch's version files name through the gateway, and a failure gives its reason", async () => {
    const [{ host, image }, mirror] = await Promise.all([
      useMiseImage(),
      startMirror(['v22.1.0', 'v20.1.0']),
    ]);
    const runner = {
      slots: 2,
      command: `test "$(node) $WORD" = "v20.1.0 before" && echo 22 > .nvmrc && sed -i s/before/after/ mise.toml && ${COMMIT_AND_PUSH}`,
      allowHosts: [new URL(mirror).host],
      env: { MISE_NODE_MIRROR_URL: `${mirror}/`, MISE_USE_VERSIONS_HOST: '0', MISE_NODE_COMPILE: '0' },
      build: { universalBase: image },
    };
    const home = new TestHome({ runner }, { DOCKER_HOST: host });
    await home.dev();
    const build = (files: Files) => home.built(files);

    const [installed, missing] = await Promise.all([
      build({
        ...hostCheck('runtime', 'echo "$(node) $(sh -lc node) $WORD, set up with $(cat ~/seen)"'),
        '.nvmrc': 'v20.1.0\n',
        'mise.toml': '[env]\nWORD = "before"\n',
        '.outerlayer/setup.sh': 'echo $(node) $WORD > ~/seen',
      }),
      build({
        '.tool-versions': 'node 21.0.0\n',
        '.devcontainer.json': '{ "build": { "dockerfile": "Dockerfile" } }',
        Dockerfile: 'ARG OUTERLAYER_UNIVERSAL\nFROM ${OUTERLAYER_UNIVERSAL}\nENV ADDED=1\n',
      }),
    ]);

    expect(statesOf(installed), home.jobFile('setup.log')).toEqual({
      runtime: 'pass',
      'checks:changed': 'fail',
    });
    expect(home.jobFile('checks/runtime.log')).toBe('v22.1.0 v22.1.0 after, set up with v22.1.0 after\n');
    expect(home.jobFile('runner.log')).toContain('a container of outerlayer-universal:');
    expect(home.jobFile('runner.log')).toContain('a container of outerlayer-recipe:');
    expect(missing.claims).toMatchObject([
      {
        code: 'environment_failed',
        reason: expect.stringMatching(/^"mise install" in \S+ exited with status 1/),
      },
    ]);
    expect(home.jobFile('prepare.log')).toContain('21.0.0');
  });
});
