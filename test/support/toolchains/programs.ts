import { spawnSync } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import { findProgram, packageFile } from '../../../shared/system/package-files.ts';
import { hasCondaProgram, installFromConda } from '../conda-programs.ts';
import { skip } from '../system-programs.ts';

/** The folder to put on the operator's PATH for this program: the host's own, or else conda-forge's. */
export function toolchain(program: string, specification: string): string[] | undefined {
  return hasCondaProgram(program, specification) ? [realpathSync(dirname(findProgram(program)!))] : undefined;
}

/** The same for a version that the host is unlikely to have. */
export function condaPrefix(specification: string): string[] | undefined {
  const name = specification.replace(/\W/g, '');
  const programs = packageFile('.tools', name, 'bin');
  if (!existsSync(programs) && findProgram('micromamba')) installFromConda(name, specification);
  return existsSync(programs)
    ? [realpathSync(programs)]
    : skip(`${specification} needs micromamba.`) || undefined;
}

export function succeeds(program: string, ...args: string[]): boolean {
  return spawnSync(program, args).status === 0;
}
