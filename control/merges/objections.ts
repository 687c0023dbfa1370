/** What a merge takes, and when it is refused or needs a reason. */
import { Refusal } from '../../shared/errors.ts';
import { headline } from '../../shared/evidence/headline.ts';
import { hostChecksToRun } from '../../shared/policy/evaluate.ts';
import type { Heads } from '../../shared/schemas/claims.ts';
import type { Evidence } from '../../shared/schemas/evidence.ts';
import type { LeftQueue } from '../../shared/schemas/merge-queue.ts';
import type { MergeMethod } from '../../shared/schemas/review.ts';
import { assess, type Assessment } from '../evidence/assess.ts';
import { factsOf } from '../evidence/facts.ts';
import { proposedHeads, type ItemRecords } from '../evidence/item-records.ts';
import { conflictOf } from '../evidence/merge-result.ts';
import { repositoriesWorkedIn } from '../items/repositories.ts';
import type { Services } from '../services.ts';
import { blockersOf } from '../store/blockers.ts';
import type { Db } from '../store/database.ts';
import type { PullToLand } from '../store/merge-requests.ts';
import type { ItemRow, PullRequestRow } from '../store/tables.ts';
import { followUpdates } from '../review/looks.ts';

export interface MergeOrder {
  /** The heads that the member reviewed. */
  heads: Heads;
  method?: MergeMethod | undefined;
  anyway?: string | undefined;
  by: string;
  /** The member's id. */
  member: string | null;
}

/** What the order merges, by the records as they are. None when all is merged already. It refuses what may not be queued. */
export async function pullsToMerge(services: Services, id: string, order: MergeOrder): Promise<PullToLand[]> {
  const assessment = await assess(services, id);
  const pulls = await reviewedPulls(services, assessment.records, order);
  if (pulls.length === 0) return pulls;
  const obstacle =
    conflictOf(assessment.records) ??
    (order.anyway === undefined ? objectionTo(assessment, pulls) : undefined);
  if (obstacle) throw new Refusal(409, obstacle.code, obstacle.reason);
  return pulls;
}

/**
 * The open pull requests, once each is known to be at the head that was both evaluated and reviewed. A head that only
 * adds clean merges of the base to the reviewed one counts as reviewed.
 */
async function reviewedPulls(
  services: Services,
  records: ItemRecords,
  order: MergeOrder,
): Promise<PullToLand[]> {
  const heads = await followUpdates(services, records.item, order.heads);
  const toMerge = (await repositoriesWorkedIn(services.db, records.item))
    .flatMap(
      (name) => records.pulls.find(({ repository, state }) => repository === name && state === 'open') ?? [],
    )
    .map(({ repository, number, branch, base, head }) => ({ repository, number, branch, base, head }));
  for (const pull of toMerge) {
    const { repository, head } = pull;
    const reviewed = heads[repository];
    if (reviewed === head && records.heads.some((one) => one.repository === repository && one.head === head))
      continue;
    throw new Refusal(
      409,
      'head_moved',
      reviewed === undefined
        ? `The item also changes ${repository}, at ${head.slice(0, 7)}. Review that, and merge again.`
        : `You reviewed ${reviewed.slice(0, 7)}, and ${pull.branch} of ${repository} has moved to ${head.slice(0, 7)}. Review what was pushed, and merge again.`,
    );
  }
  const reviewed = Object.entries(heads);
  const isProposed = ([repository, head]: [string, string]): boolean =>
    records.pulls.some(
      (pull) => pull.repository === repository && pull.head === head && pull.state !== 'closed',
    );
  const isPushed = ([repository, head]: [string, string]): boolean =>
    toMerge.length > 0 && records.heads.some((one) => one.repository === repository && one.head === head);
  const lost = reviewed.find((one) => !isProposed(one) && !isPushed(one));
  if (reviewed.length > 0 && !lost) return toMerge;
  throw new Refusal(
    409,
    'nothing_to_merge',
    `Item ${records.item.number} has no open pull request${lost ? ` at ${lost[1].slice(0, 7)} in ${lost[0]}` : ''}. Ask for a build, or link one.`,
  );
}

/** Why merging these pull requests needs a member's reason, if it does. */
export function objectionTo(assessment: Assessment, toMerge: PullToLand[]): LeftQueue | undefined {
  const why = whyReasonIsNeeded(assessment, toMerge);
  return why === undefined
    ? undefined
    : { code: 'reason_required', reason: `${why} Fix that, or merge anyway with a reason.` };
}

/** Why the item may not merge by itself, though a member could merge it. It is asked until the item lands. */
export async function objectionToAutoMerge(
  db: Db,
  item: ItemRow,
  { notAutoMerged }: Evidence,
): Promise<LeftQueue | undefined> {
  const earlier = (await blockersOf(db, item.id)).find(({ state }) => state !== 'merged');
  const reason = [
    item.autoMerge === null && 'Auto-merge was switched off.',
    item.paused !== null && 'The item is paused.',
    earlier && `It comes after item ${earlier.item}.`,
    notAutoMerged,
  ].find(Boolean);
  return reason ? { code: 'auto_merge_held', reason } : undefined;
}

function whyReasonIsNeeded(
  { records, sources, evidence }: Assessment,
  toMerge: PullToLand[],
): string | undefined {
  if (evidence.verdict !== 'pass') return `The verdict is not a pass (${headline(evidence)}).`;
  // Until an item has had a claim, its verdict leaves out the checks that a runner does.
  const { policy, changedPaths } = sources;
  const facts = policy && factsOf(records, policy, changedPaths);
  if (policy && facts?.claim === 'never' && (policy.tests || hostChecksToRun(policy, facts).length > 0))
    return 'No runner has run the checks of this item.';
  const proposed = proposedHeads(records);
  const isCandidate = ({ repository, number }: PullRequestRow): boolean =>
    toMerge.some((pull) => pull.repository === repository && pull.number === number);
  const leftBehind = [
    ...records.heads.filter((head) => !proposed.includes(head)),
    ...records.pulls.filter((pull) => pull.state === 'open' && !isCandidate(pull)),
  ].map(({ repository, head }) => `${head.slice(0, 7)} in ${repository}`);
  return leftBehind.length > 0
    ? `The merge would leave out work of the item: ${leftBehind.join(', ')}.`
    : undefined;
}
