import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { build } from 'esbuild';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { GLOB_IMPORTS } from '../../scripts/glob-imports.mjs';
import { LEFT_OUT } from '../../scripts/left-out.mjs';
import { packageFile } from '../../shared/system/package-files.ts';
import { TestRepository } from '../support/git.ts';
import { TestHome } from '../support/home.ts';
import { atMost, inTurns, median, ROUNDS, show } from './measure.ts';

/** A dynamic import must save at least this much CPU time. Otherwise it is to be a plain one. */
const LEAST_GAIN_MS = 5;

const SOURCE_FOLDERS = ['activities', 'cli', 'control', 'shared', 'supervisor', 'workers'];

/** The CPU milliseconds of one run of Node, with the programs that it starts. */
async function cpuOfNode(args: string[], options: object) {
  const script = 'TIMEFORMAT="%3U %3S"; time "$@" > /dev/null';
  const { stderr } = await execa('bash', ['-c', script, 'bash', process.execPath, ...args], {
    ...options,
    extendEnv: false,
    stdin: 'ignore',
  });
  const [user, system] = stderr.split('\n').at(-1)!.split(' ').map(Number);
  return 1000 * (user! + system!);
}

test('the CPU time of short commands, as built', async () => {
  const home = new TestHome({
    runner: { command: 'echo Started; sleep 600', isolation: 'builtin:bubblewrap' },
  });
  await home.dev();
  const repository = TestRepository.create({ 'a.txt': 'a' });
  const item = await home.item(repository);
  const { id: claim } = await home.build(item);
  await home.printed('Started');
  const { url, keys } = home.stack();
  const { secret } = await home.api(keys.runner).call('POST /v1/claims/:claim/key', { params: { claim } });
  const inBuild = { OUTERLAYER_URL: url, OUTERLAYER_API_KEY: secret, OUTERLAYER_ITEM: String(item) };
  const node =
    (args: string[], env = {}) =>
    () =>
      cpuOfNode(args, { cwd: repository.folder, env: { ...home.env, ...env } });
  const onHost = packageFile('dist', 'outerlayer.js');
  const emit = [packageFile('dist', 'sandbox', 'outerlayer.cjs'), 'emit', 'smoke', '--result', 'pass'];

  const ms = await inTurns(ROUNDS, {
    'node -e 0': node(['-e', '0']),
    'outerlayer --help': node([onHost, '--help']),
    'outerlayer work list': node([onHost, 'work', 'list']),
    "a build's emit": node(emit, inBuild),
    'the same when it has to ask git for the commit': node([...emit, '--commit', 'HEAD'], inBuild),
  });

  for (const [name, value] of Object.entries(ms))
    show(name, value, 'ms', `${(value / ms['node -e 0']).toFixed(2)} times node -e 0`);
  // A plain import that brings execa or zod into every command would miss these.
  atMost(3.25, 'outerlayer --help / node -e 0', ms['outerlayer --help'] / ms['node -e 0'], 'times');
  atMost(3, "a build's emit / node -e 0", ms["a build's emit"] / ms['node -e 0'], 'times');
  expect(ms['the same when it has to ask git for the commit'] - ms["a build's emit"]).toBeGreaterThan(
    LEAST_GAIN_MS,
  );
});

/** Every `import()` of the source, with the file that holds it. */
function dynamicImports() {
  return SOURCE_FOLDERS.flatMap((folder) =>
    readdirSync(packageFile(folder), { recursive: true, encoding: 'utf8' })
      .filter((name) => name.endsWith('.ts'))
      .flatMap((name) => {
        const file = join(folder, name);
        const found = readFileSync(packageFile(file), 'utf8').matchAll(/(?<!typeof )\bimport\(\s*'([^']+)'/g);
        const targets = Array.from(found, ([, path]) =>
          path!.startsWith('.') ? `./${join(dirname(file), path!)}` : path!,
        );
        return [...new Set(targets)].map((target) => ({ file, target }));
      }),
  );
}

/** The packages that the built programs load from node_modules. The others are bundled. */
function unbundledPackages() {
  const built = readdirSync(packageFile('dist'))
    .filter((name) => name.endsWith('.js') && name !== 'workflows.js')
    .map((name) => readFileSync(packageFile('dist', name), 'utf8'));
  const isLoaded = (name: string) =>
    built.some((text) => new RegExp(`(from|import|require)[(\\s]*"${name}"`).test(text));
  return Object.keys(manifest.dependencies).filter(isLoaded);
}

/** Bundles a program that loads `file`, and then prints the CPU milliseconds that loading `target` adds. */
async function buildProbe(
  { file, target }: { file: string; target: string },
  outdir: string,
  external: string[],
) {
  const contents = `
    import * as client from './shared/client/client.ts';
    import * as importer from './${file}';
    globalThis.kept = [client, importer];
    const before = process.cpuUsage();
    await import('${target}');
    const { user, system } = process.cpuUsage(before);
    console.log((user + system) / 1000);`;
  await build({
    stdin: { contents, resolveDir: packageFile() },
    outdir,
    outExtension: { '.js': '.mjs' },
    bundle: true,
    platform: 'node',
    format: 'esm',
    minifyWhitespace: true,
    // The supervisor is one file, where a dynamic import puts off running a module but not parsing it.
    splitting: !file.startsWith('supervisor/'),
    external,
    plugins: [...LEFT_OUT, GLOB_IMPORTS],
    banner: {
      js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
    },
  });
  return join(outdir, 'stdin.mjs');
}

test('what each dynamic import saves a process that does not need it', async () => {
  // Inside the package, where a probe finds the same packages and files as the built programs do.
  mkdirSync(packageFile('node_modules', '.cache'), { recursive: true });
  const folder = mkdtempSync(packageFile('node_modules', '.cache', 'start-up-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const external = unbundledPackages();
  const imports = dynamicImports();
  expect(imports).not.toEqual([]);

  for (const [index, found] of imports.entries()) {
    const outdir = join(folder, String(index));
    const probe = await buildProbe(found, outdir, external);
    const samples: number[] = [];
    while (samples.length < Math.ceil(ROUNDS / 3))
      samples.push(Number((await execa(process.execPath, [probe])).stdout));
    show(found.target, median(samples), 'ms', `in ${found.file}`);
    expect.soft(median(samples), `${found.target} in ${found.file}`).toBeGreaterThanOrEqual(LEAST_GAIN_MS);
  }
});
