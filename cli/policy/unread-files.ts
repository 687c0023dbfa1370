import { posix } from 'node:path';
import { likelyWord } from '../../shared/documents/likely-word.ts';
import { isContextPath } from '../../shared/policy/governed-context.ts';
import { POLICY_FOLDER, VALIDATORS_FOLDER } from '../../shared/policy/folders.ts';
import { isValidatorPath, POLICY_PATHS } from '../../shared/policy/load.ts';
import type { FileProblem, Policy } from '../../shared/policy/policy.ts';
import { commandsIn, TESTS_PATHS } from '../../shared/policy/tests-file.ts';
import { PREPARE_PATHS, SETUP_SCRIPT } from '../../shared/prepare/files.ts';
import { PROOFS_FILE } from '../../shared/proofs/proofs-file.ts';

/** Matches the paths that are meant for OuterLayer, including a misspelled folder or proofs file. */
const OURS =
  /^\.outer[-_]?layers?(?:[-_./]|$)|^outerlayer(?:[-_.]proofs?\b|\/(?:validators\/|policy\.|prepare\.ya?ml$|setup\.sh$))/i;
const NO_CONTENT = /(^|\/)\.(gitkeep|keep|gitignore|gitattributes|DS_Store)$/;

/**
 * Names each file of ours that nothing reads, and the name that it was probably meant to have.
 * `scripts` is the text of whatever can call a file, such as the setup script.
 */
export function unreadFiles(
  files: string[],
  { validators, tests }: Policy,
  scripts: string[],
): FileProblem[] {
  const briefs = validators.flatMap(({ run }) => (run?.judge ? posix.normalize(run.judge.brief) : []));
  const callers = [
    ...scripts,
    ...(tests ? commandsIn(tests) : []),
    ...validators.flatMap(({ run }) => run?.command ?? []),
  ].join('\n');
  const isRead = (path: string): boolean =>
    isValidatorPath(path) ||
    [...POLICY_PATHS, ...PREPARE_PATHS, ...TESTS_PATHS, SETUP_SCRIPT, PROOFS_FILE, ...briefs].includes(
      path,
    ) ||
    isCalled(path, callers);
  const missingBriefs = briefs.filter((brief) => !files.includes(brief));
  return files
    .filter((path) => OURS.test(path) && !NO_CONTENT.test(path) && !isRead(path))
    .map((file) => ({ file, line: 1, message: whyUnread(file, missingBriefs) }));
}

/** Whether a script or a check's command mentions the file, or its subfolder of `.outerlayer/`. */
function isCalled(path: string, callers: string): boolean {
  const folder = posix.dirname(path);
  const isOwnFolder = folder.startsWith(`${POLICY_FOLDER}/`) && !folder.startsWith(VALIDATORS_FOLDER);
  return callers.includes(path) || (isOwnFolder && callers.includes(folder));
}

function whyUnread(path: string, missingBriefs: string[]): string {
  if ([POLICY_FOLDER, VALIDATORS_FOLDER].includes(path))
    return 'this is a file or a symbolic link; it must be a folder';
  if (path === `${POLICY_FOLDER}/prepare.sh`)
    return `nothing reads this file; call it from prepare.yaml, with "run: sh ${path}"`;
  const likely = likelyWord(path, missingBriefs) ?? likelyName(path);
  if (isContextPath(path) && !missingBriefs.includes(likely ?? ''))
    return 'no judge has this file as its brief, so it is read only where this repository governs a factory';
  if (likely !== undefined) return `nothing reads this file; did you mean ${likely}?`;
  if (/\.(md|txt)$/i.test(path) && !/readme/i.test(path))
    return `nothing reads this file; for a judge's brief, name it as run.judge.brief in a file of ${VALIDATORS_FOLDER}/`;
  return "nothing reads this file; remove it, or call it from setup.sh or a check's command";
}

function likelyName(path: string): string | undefined {
  const name = posix.basename(path).trim();
  const stem = name.replace(/^\./, '').replace(/\.(ya?ml|json|toml|sh|bash)\b.*$/i, '');
  const isAmongValidators = /\/valid\w*\//i.test(path);
  if (!isAmongValidators) {
    if (/proofs?$/i.test(stem)) return PROOFS_FILE;
    const meant = likelyWord(stem, ['policy', 'setup', 'prepare', 'tests']);
    if (meant === 'tests') return TESTS_PATHS[0];
    if (meant === 'prepare') return PREPARE_PATHS[0];
    if (meant || /^policies$/i.test(stem)) return meant === 'setup' ? SETUP_SCRIPT : POLICY_PATHS[0];
  }
  const isData = /\.(ya?ml|json|toml)\b/i.test(name) || (isAmongValidators && !/\.(md|sh)$/i.test(name));
  return isData ? `${VALIDATORS_FOLDER}/${stem.replace(/\.(txt|y\w+)$/i, '')}.yaml` : undefined;
}
