// A file's access time shows that a step read it, whichever program did. That needs no privilege, in any kind of sandbox.
import { NODE_ARGV } from '../../sandboxes/tools.ts';
import type { SetUpSteps } from '../set-up-steps.ts';

const READ = '1';

/** Both programs get the tracked paths on standard input, and keep them as bytes. */
const START = String.raw`
const fs = require('fs');
const paths = fs.readFileSync(0, 'latin1').split('\0').slice(0, -1).map((path) => Buffer.from(path, 'latin1'));
const statOf = (path) => { try { return fs.lstatSync(path); } catch {} };
const markUnread = (path) => fs.lutimesSync(path, 0, Math.floor(fs.lstatSync(path).mtimeMs / 1000));
`;

/** Git reads each file that is no older than its index, so the index is dated to the next second. */
const MARK = `${START}
paths.filter(statOf).forEach(markUnread);
setTimeout(() => fs.utimesSync('.git/index', new Date(), new Date()), 1020 - (Date.now() % 1000));
`;

/** Prints a digit for each path, or nothing where reading leaves no trace. To move or hard-link a file is to use it too. */
const COLLECT = `${START}
const isUsed = (path) => { const stat = statOf(path); return !stat || stat.atimeMs !== 0 || stat.nlink > 1; };
const probe = '.git/read-probe';
fs.writeFileSync(probe, 'probe');
markUnread(probe);
fs.readFileSync(probe);
if (isUsed(probe)) process.stdout.write(paths.map((path) => (isUsed(path) ? ${READ} : 0)).join(''));
`;

/** Marking changes a file's status, for which git would read it again. A snapshot keeps neither setting. */
const SHELL = `git config core.trustctime false && git config core.checkStat minimal &&
commit=$1 && shift && git ls-tree -r -z --name-only "$commit" | NODE_OPTIONS= "$@"`;

/**
 * Runs `work`, and says which of the commit's `paths`, in git's order, it read in the checkout at `cwd`.
 * `read` is undefined on a file system that keeps no access times.
 */
export async function watchReads<Result>(
  steps: SetUpSteps,
  { cwd, commit, paths }: { cwd: string; commit: string; paths: string[] },
  work: () => Promise<Result>,
): Promise<{ result: Result; read: string[] | undefined }> {
  const run = (program: string): Promise<string> =>
    steps.read('Finding the files that the prepare step reads', {
      cwd,
      argv: ['sh', '-c', SHELL, 'reads', commit, ...NODE_ARGV, '-e', program],
    });
  await run(MARK);
  const result = await work();
  const digits = await run(COLLECT);
  return {
    result,
    read: digits.length === paths.length ? paths.filter((_, at) => digits[at] === READ) : undefined,
  };
}
