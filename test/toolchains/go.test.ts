import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { hasMise, useMiseImage } from '../support/docker-mise.ts';
import type { Files } from '../support/git.ts';
import { hasSystemProgram } from '../support/system-programs.ts';
import { checksumDatabase, goModule } from '../support/toolchains/go-proxy.ts';
import { answering, fileIn, useMirror, type Answer } from '../support/toolchains/mirror.ts';
import { digest, fetchedOnce } from '../support/toolchains/packages.ts';
import { toolchain } from '../support/toolchains/programs.ts';
import { Starter, type NewTest } from '../support/toolchains/starter.ts';

const path = hasSystemProgram('zip', 'zip') ? toolchain('go', 'go-nocgo=1.25') : undefined;

/** Each snapshot compiles the standard library anew, which is quicker with no vet and no inlining. */
const QUICK = '-vet=off -gcflags=all=-l';

const WORKSPACE = {
  'go.work': 'go 1.21\nuse (\n./app\n./other\n)\n',
  'other/go.mod': 'module example.com/other\ngo 1.21\n',
  'other/other.go': 'package other\n',
};

const NEW_TEST = {
  name: 'TestWaves',
  files: {
    'wave.go': 'package app\nfunc Wave() {}\n',
    'wave_test.go': 'package app\nimport "testing"\nfunc TestWaves(t *testing.T) { Wave() }\n',
  },
};

/** Plays a later release: it says so, and gives the installed Go a go.mod that it takes. */
const LATER_GO = `#!/bin/sh
echo 'the later Go runs' >&2
unset GOROOT GOTOOLCHAIN_INTERNAL_SWITCH_VERSION
sed s/1.99.0/1.21/ go.mod > /tmp/go.mod && cp go.sum /tmp
GOTOOLCHAIN=local GOFLAGS="$GOFLAGS -modfile=/tmp/go.mod" exec ${path?.[0]}/go "$@"
`;

describe.skipIf(!path)('Go', () => {
  if (!path) return;
  const greeting = goModule('example.com/greeting', 'v1.0.0', {
    'go.mod': 'module example.com/greeting\n',
    'greeting.go': 'package greeting\nconst Word = "Hello"\n',
  });
  const platform = `linux-${process.arch === 'x64' ? 'amd64' : process.arch}`;
  const laterGo = goModule('golang.org/toolchain', `v0.0.1-go1.99.0.${platform}`, {
    'bin/go': LATER_GO,
    'bin/gofmt': '',
    'lib/README': '',
    'pkg/tool/README': '',
  });
  const database = checksumDatabase(laterGo);
  const answers: Record<string, Answer> = { ...greeting.answers, ...laterGo.answers, ...database.answers };
  /** Holds gotestsum and what it needs. */
  let modules: string | undefined;
  const mirror = useMirror(answering(answers), ({ host, pathname }) =>
    modules && host === 'proxy.golang.org'
      ? fileIn(`${modules}/cache/download`, decodeURIComponent(pathname))
      : undefined,
  );

  async function project(
    folder: string,
    version: string,
    others: Files,
    { docker, newTest }: { docker?: { host: string; image: string }; newTest?: NewTest } = {},
  ) {
    const fetch = `GOMODCACHE="$PWD" GOFLAGS=-modcacherw ${path?.[0]}/go install -n gotest.tools/gotestsum@v1.13.0 2> /dev/null`;
    modules = await fetchedOnce('gotestsum', fetch);
    const files = {
      [`${folder}go.mod`]: `module example.com/app\ngo ${version}\nrequire example.com/greeting v1.0.0\n`,
      [`${folder}go.sum`]: greeting.sums,
      [`${folder}app.go`]:
        'package app\nimport "example.com/greeting"\nconst Text = greeting.Word + ", world"\n',
      [`${folder}app_test.go`]: `package app\nimport "testing"\n// AC-1
        func TestText(t *testing.T) { if Text != "Hello, world" { t.Fatal(Text) } }\n`,
      ...others,
    };
    const runner = {
      env: {
        GOSUMDB: database.key,
        GONOSUMDB: 'gotest.tools,github.com,golang.org/x',
        GOFLAGS: QUICK,
      },
      build: { universalBase: docker?.image },
    };
    const env = docker && { DOCKER_HOST: docker.host };
    return Starter.create(await mirror(), files, {
      testFile: `${folder}app_test.go`,
      path,
      runner,
      env,
      newTest,
    });
  }

  test('a module that asks for a later Go passes beside a package.json for tooling, and a broken test is flagged', async () => {
    const starter = await project(
      '',
      '1.99.0',
      { 'package.json': '{}', 'package-lock.json': '{}' },
      { newTest: NEW_TEST },
    );
    expect(await starter.passes()).toMatch(/the later Go runs[^]*DONE 1 test/);
    expect(await starter.flagsOffline('sed -i s/world/moon/ app.go')).toContain('Hello, moon');
  });

  test("a broken test in a workspace's member is flagged, and a member that does not compile fails no set-up", async () => {
    const starter = await project('app/', '1.21', {
      ...WORKSPACE,
      'other/broken.go': 'package other\nvar A = B\n',
      'other/a.h': '',
    });
    // `go test -n` lists what it would compile.
    const isWarm = "! go test -n ./app 2>&1 | grep -E '/compile .* -p (testing|example.com/greeting) '";
    expect(await starter.flags(`${isWarm} && sed -i s/world/moon/ app/app.go`)).toContain('Hello, moon');
  });

  test.skipIf(!hasMise())(
    'a workspace passes in the universal image, which gets Go through mise',
    async () => {
      const [root, name] = (await execa(`${path[0]}/go`, ['env', 'GOROOT', 'GOVERSION'], { lines: true }))
        .stdout;
      const flags = [
        '-ch',
        '-I',
        'gzip -1',
        '--exclude=testdata',
        '--exclude=./src/cmd',
        '--transform=s,^\\.,go,',
      ];
      const members = ['./VERSION', './go.env', './bin', './pkg', './src'];
      const tar = await execa('tar', [...flags, ...members], {
        cwd: root,
        encoding: 'buffer',
        stripFinalNewline: false,
      });
      const release = `dl.google.com/go/${name}.${platform}.tar.gz`;
      answers[release] = Buffer.from(tar.stdout);
      answers[`${release}.sha256`] = digest('sha256', answers[release]);
      answers['mise-versions.jdx.dev/tools/go.toml'] =
        `[versions]\n"${name!.slice(2)}" = { created_at = 2025-01-01T00:00:00Z }\n`;

      const starter = await project('app/', '1.21', WORKSPACE, { docker: await useMiseImage() });

      expect(await starter.passes()).toContain('a container of outerlayer-universal:');
      expect((await mirror()).requests).toContain(`https://${release}`);
    },
  );
});
