import { cpSync, mkdirSync, readdirSync, readFileSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { findProgram, packageFile } from '../../shared/system/package-files.ts';
import { temporaryFolder, TestRepository } from '../support/git.ts';
import { COMMIT_AND_PUSH, TestHome } from '../support/home.ts';

// A real install compiles SQLite for minutes, so this links the declared dependencies, and no others.
test('what npm packs runs a build outside the checkout', async () => {
  const folder = temporaryFolder();
  const pack = ['pack', '--ignore-scripts', '--offline', '--json', '--pack-destination', folder];
  const [{ filename }] = JSON.parse((await execa('npm', pack, { cwd: packageFile() })).stdout);
  await execa('tar', ['-xf', filename], { cwd: folder });
  const installed = join(folder, 'package');
  const { bin, dependencies } = JSON.parse(readFileSync(join(installed, 'package.json'), 'utf8'));
  for (const name of Object.keys(dependencies)) {
    const link = join(installed, 'node_modules', name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(realpathSync(packageFile('node_modules', name)), link);
  }
  const programs = ['temporal', 'bwrap'].map((name) => dirname(findProgram(name)!));
  const { env } = new TestHome(
    {},
    { PATH: [dirname(process.execPath), process.env.PATH, ...programs].join(':') },
  );
  const options = { cwd: folder, env, extendEnv: false };

  const args = ['run', TestRepository.create().folder, '--command', COMMIT_AND_PUSH, '--json'];
  const { stdout } = await execa(join(installed, bin.outerlayer), args, options);
  expect(JSON.parse(stdout)).toMatchObject({ verdict: 'pass', claims: [{ status: 'succeeded' }] });
  const installer = await execa(
    process.execPath,
    [join(installed, 'scripts', 'install-programs.mjs')],
    options,
  );
  expect(installer.stderr).toBe('');

  // As npm 12 leaves it in a global install, where it runs no install script.
  const sqlite = join(installed, 'node_modules', 'better-sqlite3');
  rmSync(sqlite);
  for (const part of ['package.json', 'lib'])
    cpSync(packageFile('node_modules', 'better-sqlite3', part), join(sqlite, part), { recursive: true });
  symlinkSync(packageFile('node_modules', 'bindings'), join(installed, 'node_modules', 'bindings'));
  const refused = await execa(join(installed, bin.outerlayer), args, { ...options, reject: false });
  expect(refused.failed).toBe(true);
  expect(refused.stderr).toContain(`Run: npm run install --prefix ${sqlite}`);
});

test('every chunk loads in a Node that cannot require ES modules, as 22.11 cannot', async () => {
  const chunks = readdirSync(packageFile('dist')).filter((name) => /^(?!supervisor).*-\w{8}\.js$/.test(name));
  const script = 'console.log(process.argv.slice(1).map((name) => require(`./${name}`)).length)';
  const args = ['--no-experimental-require-module', '-e', script, ...chunks];
  const { stdout } = await execa(process.execPath, args, { cwd: packageFile('dist') });
  expect(Number(stdout)).toBeGreaterThan(50);
});
