import { commitsIn } from '../../../shared/claims/candidate.ts';
import { isSameMessage } from '../../../shared/evidence/same-message.ts';
import { git } from '../../../shared/git/run.ts';
import { VALIDATORS_FOLDER } from '../../../shared/policy/folders.ts';
import { repositoryOf } from '../../../shared/qualified-name.ts';
import type { Candidate, Plan, PlannedCheck } from '../../../shared/schemas/claims.ts';
import type { CheckItem } from '../../../shared/schemas/evidence.ts';
import type { RunnerResult } from '../../../shared/schemas/runner-results.ts';
import { baseCheckLog } from '../../../shared/stages.ts';
import type { JobContext } from '../../claim/context.ts';
import type { PreparedSandboxes } from '../../environment/snapshots/prepared-sandboxes.ts';
import { baseOf, KeptRun } from './base.ts';
import { addsNoFailure } from './failure-output.ts';
import { CheckRunner, type CheckReport } from './runner.ts';
import { CheckSandboxes } from './sandboxes.ts';

/** The failures that say something of the code. Any other is the host's, or the check's own. */
const OF_THE_CODE = ['exit_status', 'item_failed'];
/** Such a command looks at the change itself, which the base cannot show. */
const READS_CHANGE = /OUTERLAYER_(EVAL_INPUT|BRANCH)|\borigin\//;

/** Finds out whether the base fails a check as the candidate does. Each run there has a new sandbox, with no input. */
export class BaseFailures {
  readonly #claim: JobContext;
  readonly #runner: CheckRunner;

  constructor(claim: JobContext, sandboxes: PreparedSandboxes) {
    this.#claim = claim;
    this.#runner = new CheckRunner(claim, new CheckSandboxes(claim, sandboxes, 'base'), { watchesGit: true });
  }

  /** Marks the items that fail on the base in the same way, and the whole check if it has no failure of its own. */
  async mark(
    check: PlannedCheck,
    { candidate, checks }: Pick<Plan, 'candidate' | 'checks'>,
    head: CheckReport,
  ): Promise<Pick<RunnerResult, 'items' | 'failsOnBase'>> {
    const { failure, items, output } = head;
    if (!failure || !OF_THE_CODE.includes(failure.code)) return { items };
    if (check.readsSessions || READS_CHANGE.test(check.command)) return { items };
    const base = await baseOf(this.#claim, candidate);
    const earlier = check.parallel
      ? []
      : checks.slice(0, checks.indexOf(check)).filter(({ parallel }) => !parallel);
    const run = (at: Candidate): Promise<CheckReport> => this.#run(check, earlier, at);
    const hasFailingItem = items?.some(({ result }) => result === 'fail');
    // A check that names no failure, as `test -f notes.txt`, may ask for something that the change has yet to add.
    if (!hasFailingItem && !output?.namesFailure && !(await this.#oncePassed(check, base, run)))
      return { items };

    const onBase = await run(base);
    if (onBase.readsBranches) return { items };
    const marked = items?.map((item) =>
      onBase.items?.some((other) => failAlike(item, other)) ? { ...item, failsOnBase: true as const } : item,
    );
    const endsAlike = failure.code === 'item_failed' || failure.reason === onBase.failure?.reason;
    const addsNothing = hasFailingItem
      ? marked?.every((item) => item.result === 'pass' || 'failsOnBase' in item)
      : addsNoFailure(output, onBase.output);
    return { items: marked, failsOnBase: (endsAlike && addsNothing) || undefined };
  }

  /** Whether the check passed where the base's validators last changed, so that a later commit has broken it. */
  async #oncePassed(
    check: PlannedCheck,
    base: Candidate,
    run: (at: Candidate) => Promise<CheckReport>,
  ): Promise<boolean> {
    const { mirror, repository } = this.#claim.source(repositoryOf(check.name));
    const commits = commitsIn(base, repository);
    const found = await git(mirror.folder, ['rev-list', '-1', commits.commit, '--', VALIDATORS_FOLDER]);
    const commit = found.toString().trim();
    if (commit === '' || commit === commits.commit) return false;
    return !(await run({ ...base, [repository.name]: { ...commits, commit } })).failure;
  }

  async #run(check: PlannedCheck, earlier: PlannedCheck[], candidate: Candidate): Promise<CheckReport> {
    const { name } = check;
    const commands = JSON.stringify([...earlier, check].map((one) => [one.name, one.command]));
    const kept = await KeptRun.of<CheckReport>(this.#claim, name, commands, candidate);
    const known = kept.read();
    if (known) {
      this.#claim.job.logs.note(`check ${name}: its run on the base is kept from an earlier claim`);
      return known;
    }
    const target = { candidate, commands: [commands], writeInput: async () => {} };
    const { failure, items, output, readsBranches } = await this.#runner.run(
      { ...check, parallel: true },
      target,
      baseCheckLog(name),
      earlier,
    );
    if (!failure || OF_THE_CODE.includes(failure.code))
      kept.write({ failure, items, output, readsBranches }, { hasFailed: failure !== undefined });
    return { failure, items, output, readsBranches };
  }
}

function failAlike(one: CheckItem, other: CheckItem): boolean {
  const areFails = one.result === 'fail' && other.result === 'fail';
  return areFails && one.id === other.id && isSameMessage(one.reason ?? '', other.reason ?? '');
}
