import { cpSync, existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { packageFile } from '../../shared/system/package-files.ts';
import { temporaryFolder } from '../support/git.ts';

const SOURCE_FOLDERS = ['activities', 'cli', 'control', 'shared', 'supervisor', 'workers', 'workflows'];

/**
 * The real set-up and the real npm, in a project of tiny packages with the names of ours. As the real one does,
 * its `better-sqlite3` works only after its install script has run.
 */
async function project() {
  const root = temporaryFolder();
  const save = (path: string, content: string | object) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), typeof content === 'string' ? content : JSON.stringify(content), {
      mode: 0o755,
    });
  };
  const dependencies: Record<string, string> = {};
  for (const name of ['better-sqlite3', 'esbuild', '@swc/core', '@temporalio/core-bridge', 'linter']) {
    const isSqlite = name === 'better-sqlite3';
    const install = `echo 'module.exports = class { close() {} }' >binding.js`;
    save(`parts/${name}/package.json`, { name, version: '1.0.0', scripts: isSqlite ? { install } : {} });
    save(
      `parts/${name}/index.js`,
      isSqlite ? "module.exports = require('./binding.js')" : 'exports.transformSync = () => {}',
    );
    await execa(
      'tar',
      ['-czf', `../${name.replace(/\W/g, '')}.tgz`, '--transform=s,^\\.,package,', '-C', name, '.'],
      { cwd: join(root, 'parts') },
    );
    dependencies[name] = `file:${name.replace(/\W/g, '')}.tgz`;
  }
  const { linter, ...needed } = dependencies;
  save('package.json', {
    dependencies: needed,
    devDependencies: { linter },
    allowScripts: { [dependencies['better-sqlite3']!]: true },
  });
  for (const folder of SOURCE_FOLDERS) mkdirSync(join(root, folder));
  cpSync(packageFile('scripts'), join(root, 'scripts'), { recursive: true });
  save('scripts/build.mjs', 'process.exit(Number(process.env.BUILD_STATUS ?? 0));');
  for (const program of ['temporal', 'bwrap']) save(`bin/${program}`, '');
  const env = {
    PATH: `${root}/bin:${process.env.PATH}`,
    HOME: root,
    npm_config_offline: 'true',
    npm_config_update_notifier: 'false',
  };
  const run = (argv: string[], more: Record<string, string> = {}) =>
    execa(argv[0]!, argv.slice(1), { cwd: root, env: { ...env, ...more }, extendEnv: false, reject: false });
  await run(['npm', 'install', '--package-lock-only']);
  const has = (path: string) => existsSync(join(root, path));
  return {
    root,
    save,
    has,
    run,
    setUp: (more?: Record<string, string>) => run([process.execPath, 'scripts/setup.mjs'], more),
  };
}

test('a set-up is marked done only when its native parts load and its build succeeded', async () => {
  const { save, has, setUp } = await project();
  save('.npmrc', 'ignore-scripts=true');

  const skipped = await setUp();
  expect(skipped).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/better-sqlite3, but it does not work/),
  });
  expect(skipped.stderr).toContain('npm_config_ignore_scripts=false');
  expect(has('node_modules/.installed')).toBe(false);

  const unbuilt = await setUp({ npm_config_ignore_scripts: 'false', BUILD_STATUS: '3' });
  expect(unbuilt).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('Building failed') });
  expect([has('node_modules/.installed'), has('dist/.built')]).toEqual([true, false]);

  expect(await setUp()).toMatchObject({ exitCode: 0, stderr: 'Building…' });
  expect(await setUp()).toMatchObject({ exitCode: 0, stderr: '' });

  save('cli/new.ts', '');
  expect((await setUp({ BUILD_STATUS: '3' })).exitCode).toBe(1);
  expect(has('dist/.built')).toBe(false);
});

test('`npm start` leaves out the packages for development, and the first test command adds them', async () => {
  const { root, save, has, run, setUp } = await project();
  save('start.mjs', "await import('./scripts/setup.mjs')");
  const start = () => run([process.execPath, 'start.mjs']);

  expect(await start()).toMatchObject({ exitCode: 0 });
  expect([has('node_modules/esbuild'), has('node_modules/linter')]).toEqual([true, false]);
  // What a running stack may yet load stays where it is.
  const inUse = () => statSync(join(root, 'node_modules/better-sqlite3/binding.js'));
  const { ino, ctimeMs } = inUse();
  expect(await setUp()).toMatchObject({ exitCode: 0, stderr: expect.stringContaining('Building…') });
  expect(await start()).toMatchObject({ exitCode: 0, stderr: '' });
  expect(has('node_modules/linter')).toBe(true);
  expect(inUse()).toMatchObject({ ino, ctimeMs });
});

test('set-ups that start together take turns, also after one was killed in its turn', async () => {
  const { save, setUp } = await project();
  save('scripts/build.mjs', "if (process.env.DIE) process.kill(process.ppid, 'SIGKILL');");
  const both = await Promise.all([setUp(), setUp()]);
  expect(both).toMatchObject([{ exitCode: 0 }, { exitCode: 0 }]);
  const said = both.map(({ stderr }) => stderr).join('\n');
  expect(said.match(/Installing packages|Building/g)).toEqual(['Installing packages', 'Building']);

  save('cli/new.ts', '');
  expect((await setUp({ DIE: '1' })).signal).toBe('SIGKILL');
  expect(await setUp()).toMatchObject({ exitCode: 0, stderr: 'Building…' });
});

test.skipIf(process.platform !== 'linux')(
  'the packages are not replaced under a process that runs on them',
  async () => {
    const { root, save, has, setUp } = await project();
    await setUp();
    const native = 'node_modules/better-sqlite3/native';
    cpSync('/bin/sh', join(root, native), { dereference: true });
    const stack = execa(join(root, native), { argv0: 'sh', stdin: 'pipe', reject: false });
    onTestFinished(() => void stack.kill('SIGKILL'));
    save('package-lock.json', `${readFileSync(join(root, 'package-lock.json'), 'utf8')}\n`);

    expect(await setUp()).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining(`process ${stack.pid}`),
    });
    expect([has(native), has('node_modules/.installed')]).toEqual([true, true]);
    stack.stdin.end();
    await stack;
    expect(await setUp()).toMatchObject({ exitCode: 0 });
  },
);

test('a program whose install was cut off is installed again', async () => {
  const root = temporaryFolder();
  cpSync(packageFile('scripts'), join(root, 'scripts'), { recursive: true });
  mkdirSync(join(root, 'bin'));
  writeFileSync(join(root, 'bin', 'temporal'), '');
  const install = (then: string) => {
    const make = '/bin/mkdir -p $5/bin; echo >$5/bin/bwrap';
    writeFileSync(join(root, 'bin', 'micromamba'), `#!/bin/sh\n${make}; ${then}`, { mode: 0o755 });
    const options = { cwd: root, env: { PATH: join(root, 'bin') }, extendEnv: false, reject: false };
    return execa(process.execPath, ['scripts/install-programs.mjs'], options);
  };

  expect((await install('kill -9 $PPID')).signal).toBe('SIGKILL');
  expect((await install('exit 1')).stderr).toContain('bubblewrap could not be installed');
  expect(existsSync(join(root, '.tools', 'bwrap'))).toBe(false);
  expect((await install('')).stderr).toBe('Installing bubblewrap…');
  expect((await install('')).stderr).toBe('');
});

test('allowScripts decides on every install script, by name, since the lock file has no addresses to pin', () => {
  const { packages } = JSON.parse(readFileSync(packageFile('package-lock.json'), 'utf8'));
  const withScripts = Object.keys(packages).filter((path) => path !== '' && packages[path].hasInstallScript);
  const names = new Set(withScripts.map((path) => path.split('node_modules/').at(-1)!));
  expect(Object.keys(manifest.allowScripts)).toEqual([...names].sort());
  expect(manifest.allowScripts['better-sqlite3']).toBe(true);
});

test('SQLite stays at the last version that has a binary for Node 20, while that Node is supported', () => {
  expect([manifest.engines.node, manifest.dependencies['better-sqlite3']]).toEqual(['>=20.19', '12.9.0']);
});
