import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { packageFile } from '../../shared/system/package-files.ts';

/** The newest release. The builds that it started must finish after an upgrade. */
export const RELEASE = '2462af3';
export const FIRST_RELEASE = 'd1f4e75';

/**
 * The path of a release's `outerlayer` command. It is built once, in .tools/, with this checkout's packages.
 *
 * Its source is kept as a file, since a shallow clone or an export has no history. Such a file is made with:
 *
 *     git archive -9 -o test/upgrade/release-2462af3.tar.gz 2462af3 activities cli control shared supervisor \
 *       workers workflows images scripts package.json tsconfig.json tsconfig.client.json
 */
export async function releasedProgram(release: string = RELEASE): Promise<string> {
  const archive = packageFile('test', 'upgrade', `release-${release}.tar.gz`);
  const inputs = createHash('sha256').update(packageFile());
  for (const file of [archive, packageFile('package-lock.json')]) inputs.update(readFileSync(file));
  const folder = packageFile('.tools', `release-${release}-${inputs.digest('hex').slice(0, 8)}`);
  if (!existsSync(folder)) await build(archive, folder);
  return join(folder, 'dist', 'outerlayer.js');
}

async function build(archive: string, folder: string) {
  const draft = `${folder}.draft-${process.pid}`;
  rmSync(draft, { recursive: true, force: true });
  mkdirSync(join(draft, '.tools'), { recursive: true });
  await execa('tar', ['-xzf', archive], { cwd: draft });
  for (const shared of ['node_modules', '.tools/temporal', '.tools/bwrap']) {
    if (existsSync(packageFile(shared))) symlinkSync(packageFile(shared), join(draft, shared));
  }
  await execa(process.execPath, ['scripts/build.mjs'], { cwd: draft });
  // Another test file may have built it meanwhile.
  if (existsSync(folder)) rmSync(draft, { recursive: true });
  else renameSync(draft, folder);
}
