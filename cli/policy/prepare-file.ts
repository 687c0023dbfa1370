import { lstatSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { aboutKey, excerpt, type KeyPath } from '../../shared/documents/problem.ts';
import { readDocument } from '../../shared/documents/read-document.ts';
import type { FileProblem } from '../../shared/policy/policy.ts';
import { PREPARE_PATHS } from '../../shared/prepare/files.ts';
import { PrepareFile } from '../../shared/prepare/prepare-file.ts';
import { inputMatcher } from '../../supervisor/environment/snapshots/inputs.ts';
import type { Project } from '../init/project.ts';
import { filesOfPolicyFolder } from './load-local.ts';

/** An error is what would fail every claim's set-up. */
export function checkPrepareFile(
  root: string,
  project: Project,
): { errors: FileProblem[]; warnings: FileProblem[] } {
  const onDisk = filesOfPolicyFolder(root);
  const [file, twin] = PREPARE_PATHS.filter((path) => onDisk.includes(path));
  if (file === undefined) return { errors: [], warnings: [] };
  const warnings = twin
    ? [{ file: twin, line: 1, message: `${file} exists too, and is the one that counts; keep one` }]
    : [];
  if (lstatSync(join(root, file)).isSymbolicLink())
    return { errors: [{ file, line: 1, message: 'this is a symbolic link; it must be a file' }], warnings };
  const read = readDocument(readFileSync(join(root, file)), PrepareFile);
  if ('problems' in read) return { errors: read.problems.map((problem) => ({ file, ...problem })), warnings };

  const about = (path: KeyPath, message: string | undefined): FileProblem[] =>
    message === undefined ? [] : [{ file, line: read.lineOf(path), message: aboutKey(path, message) }];
  const { inputs = [] } = read.value;
  return {
    errors: [],
    warnings: [
      ...warnings,
      ...inputs.flatMap((input, at) => about(['inputs', at], whyUnmatched(input, project))),
    ],
  };
}

function whyUnmatched(input: string, { files }: Project): string | undefined {
  const [isListed, isAlwaysInput] = [inputMatcher([input], []), inputMatcher([], [])];
  // A version file is an input whatever is listed, so only its own name shows that this entry is meant for it.
  const matches = (path: string): boolean =>
    path === posix.normalize(input) || (isListed(path) && !isAlwaysInput(path));
  return files.some(matches)
    ? undefined
    : `"${excerpt(input)}" matches no file that git tracks, so it never causes a new snapshot`;
}
