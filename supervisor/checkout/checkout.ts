import { posix } from 'node:path';
import type { Writable } from 'node:stream';
import { failed } from '../../shared/claims/failed.ts';
import { Failure, Refusal } from '../../shared/errors.ts';
import { noteDamage } from '../../shared/git/damage.ts';
import { GitFailure } from '../../shared/git/failure.ts';
import type { Mirror } from '../../shared/git/mirror.ts';
import type { ClaimRepository } from '../../shared/schemas/claims.ts';
import type { Failed } from '../../shared/temporal/contracts.ts';
import { cut, oneLine, printable } from '../../shared/text.ts';
import { gitRemotePath, submoduleRemotePath } from '../gateway/addresses.ts';
import { sink } from '../logs/sink.ts';
import { runLimited } from '../sandboxes/run-limited.ts';
import type { Sandbox } from '../sandboxes/sandbox.ts';
import type { TimeLimit } from '../time-limit.ts';
import { unappliedFilters } from './filters.ts';
import { CHECK_OUT, CHECK_OUT_SUBMODULE, NO_GIT_LFS } from './script.ts';
import { seedPath } from './seed.ts';
import type { Source } from './source.ts';
import { refuseUnchecked } from './submodules/refuse-unchecked.ts';
import type { EmptySubmodule, Submodules } from './submodules/submodules.ts';

export interface Checkout extends Source {
  commit: string;
  /** True for the commit that the checks run on, when no agent can repair the checkout any more. */
  isFinal?: boolean;
  /** The sandbox has an untouched checkout, which is behind or is what a new clone would be. */
  existing?: 'behind' | 'current' | undefined;
  /** True when a later checkout will move to the final commit. Submodules and notes are left until then. */
  isEarly?: boolean;
}

export interface CheckedOut {
  status: 'succeeded';
  /** Sentences on what the checkouts lack, for the agent. They are in the log too. */
  notes: string[];
}

interface CheckoutRun {
  sandbox: Sandbox;
  limit: TimeLimit;
  log: Writable;
}

const MAX_KEPT_OUTPUT = 8192;
const MAX_NOTES = 20;

/** Checks out each repository inside the sandbox, with its submodules. Stops at the first that fails. */
export async function checkOut(
  sandbox: Sandbox,
  checkouts: Checkout[],
  limit: TimeLimit,
  log: Writable,
): Promise<CheckedOut | Failed> {
  const notes: string[] = [];
  try {
    for (const checkout of checkouts) notes.push(...(await checkOutOne({ sandbox, limit, log }, checkout)));
  } catch (error) {
    // A failure of the host's git or of the control plane is not the build's fault, so it is thrown and retried.
    if (!(error instanceof Failure) || error instanceof GitFailure || error instanceof Refusal) throw error;
    return failed('environment_failed', error.message);
  }
  for (const note of notes) log.write(`${note}\n`);
  return { status: 'succeeded', notes: notes.slice(0, MAX_NOTES) };
}

async function checkOutOne(run: CheckoutRun, checkout: Checkout): Promise<string[]> {
  const { sandbox } = run;
  const { repository, mirror, seed, submodules, commit, existing = 'none', isEarly = false } = checkout;
  const { name, branch, primary } = repository;
  await seed?.make();
  const found = await runScript(
    run,
    name,
    CHECK_OUT,
    [
      sandbox.gatewayUrl + gitRemotePath(name),
      checkoutPath(sandbox, repository),
      commit,
      submodules && !primary ? redirections(sandbox, submodules, name) : '',
      branch,
      existing,
      seedPath(sandbox, name),
      String(isEarly),
    ],
    mirror,
  );
  if (isEarly) return [];
  const filters = found.includes('attributes') ? await unappliedFilters(mirror, commit) : [];
  const absent =
    submodules && found.includes('submodules') ? await checkOutSubmodules(run, checkout, submodules) : [];
  return [
    ...filters.map(
      (filter) =>
        `The runner does not set up the git filter "${filter}", so its files are checked out and committed unfiltered.`,
    ),
    ...absent.map(({ reason }) => reason),
  ].map((note) => `In ${name}: ${note}`);
}

async function checkOutSubmodules(
  run: CheckoutRun,
  checkout: Checkout,
  submodules: Submodules,
): Promise<EmptySubmodule[]> {
  const { sandbox } = run;
  const { served, absent } = await submodules.at(checkout.repository.name, checkout.commit);
  if (checkout.isFinal) await refuseUnchecked(checkout, { served, absent }, submodules);
  for (const { entry, parent, repository, commit } of served) {
    const folder = posix.join(checkoutPath(sandbox, checkout.repository), parent);
    await runScript(run, `${repository} as a submodule`, CHECK_OUT_SUBMODULE, [
      sandbox.gatewayUrl + submoduleRemotePath(repository),
      posix.join(folder, entry.path),
      commit,
      folder,
      entry.name,
      entry.url,
    ]);
  }
  return absent;
}

/** Git settings that lead a repository's usual URLs to the gateway, for `git submodule add`. */
function redirections({ gatewayUrl }: Sandbox, submodules: Submodules, name: string): string {
  const section = `[url "${gatewayUrl}${submoduleRemotePath(name)}"]`;
  return submodules
    .spellingsOf(name)
    .map((url) => `${section}\ninsteadOf = ${JSON.stringify(printable(url))}\n`)
    .join('');
}

/** Resolves to the words that the script reported, and throws a `Failure` with git's own reason. */
async function runScript(
  { sandbox, limit, log }: CheckoutRun,
  what: string,
  script: string,
  args: string[],
  mirror?: Mirror,
): Promise<string[]> {
  let [report, errors] = ['', ''];
  const outcome = await runLimited(sandbox, `Checking out ${what}`, limit, {
    argv: ['sh', '-c', script, 'checkout', ...args],
    stdout: sink((chunk) => (report = (report + chunk.toString()).slice(-MAX_KEPT_OUTPUT))),
    stderr: sink((chunk) => {
      errors = (errors + chunk.toString()).slice(-MAX_KEPT_OUTPUT);
      log.write(chunk);
    }),
  });
  if (outcome.status !== 'failed') return report.split('\n');
  // What git meets while it packs the mirror's objects is told only to the sandbox.
  if (mirror) noteDamage(mirror.folder, errors);
  if (outcome.reason.endsWith(`status ${NO_GIT_LFS}.`)) {
    throw new Failure(
      `${what} uses Git LFS, and the sandbox has no git-lfs. Install it there, or set GIT_LFS_SKIP_SMUDGE=1 in runner.env to build with pointer files.`,
    );
  }
  const [, line = ''] = /^(?:Error downloading object|remote|fatal|error): (.*)/m.exec(errors) ?? [];
  // Git-lfs names the file twice and the object three times before it gives the cause.
  const cause = line.replace(/ \(\w+\): Smudge error: .*?\(\w{64}\):( \[\w{64}\])?/, ':');
  const isGitError = outcome.code === 'exit_status' && cause !== '';
  throw new Failure(
    isGitError ? `Checking out ${what} failed: ${cut(oneLine(printable(cause)), 600)}` : outcome.reason,
  );
}

export function checkoutPath(sandbox: Sandbox, { name }: Pick<ClaimRepository, 'name'>): string {
  return `${sandbox.paths.work}/${name}`;
}

/** The folder that commands start in, and the variables that tell them about the checkouts. */
export function checkoutContext(
  sandbox: Sandbox,
  repositories: ClaimRepository[],
): { cwd: string | undefined; env: Record<string, string> } {
  const listed = repositories.map(({ name, branch, primary }) => ({
    name,
    branch,
    path: checkoutPath(sandbox, { name }),
    primary,
  }));
  return {
    cwd: listed[0]?.path,
    env: { OUTERLAYER_BRANCH: listed[0]?.branch ?? '', OUTERLAYER_REPOSITORIES: JSON.stringify(listed) },
  };
}
