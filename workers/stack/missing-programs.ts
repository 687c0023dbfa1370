import { spawnSync } from 'node:child_process';
import { accessSync, constants, existsSync } from 'node:fs';
import { findProgram, packageFile } from '../../shared/system/package-files.ts';

/** Does for an installed package what set-up does for a checkout. A failure is left to whoever needs the program. */
export function installMissingPrograms(): void {
  // Builds can do without bubblewrap, so it gets one try.
  const wantsBubblewrap =
    process.platform === 'linux' && !findProgram('bwrap') && !existsSync(packageFile('.tools'));
  if ((findProgram('temporal') && !wantsBubblewrap) || !isWritable(packageFile())) return;
  spawnSync(process.execPath, [packageFile('scripts', 'install-programs.mjs')], { stdio: ['ignore', 2, 2] });
}

function isWritable(folder: string): boolean {
  try {
    accessSync(folder, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
