import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findProgram, packageFile } from '../../../shared/system/package-files.ts';
import { temporaryFolder } from '../git.ts';
import type { GitHub } from './index.ts';
import { MEMBER } from './records.ts';

/** A `PATH` with git alone, so that the machine's own `gh` is never found. */
export function pathWithoutGh(): string {
  const folder = temporaryFolder();
  symlinkSync(findProgram('git')!, join(folder, 'git'));
  return folder;
}

/** The environment of a member whose `gh` is the stand-in's, and logged in. */
export function ghEnvironment(github: GitHub): Record<string, string> {
  const PATH = pathWithoutGh();
  const program = packageFile('test', 'support', 'github', 'gh-program.mjs');
  writeFileSync(join(PATH, 'gh'), `#!/bin/sh\nexec '${process.execPath}' '${program}' "$@"\n`, {
    mode: 0o755,
  });
  const { token } = github.app.issueToken({ author: MEMBER, permissions: github.app.permissions });
  return { PATH, STAND_IN_API: github.apiUrl, GH_ENTERPRISE_TOKEN: token };
}
