import { AWAITING_ANSWER } from '../claims/reason.ts';
import type { Row } from '../schemas/evidence.ts';
import type { Facts } from '../schemas/facts.ts';

export const BUILD_OUTCOME = 'build:outcome';

export const SET_UP_FAILED = 'environment_failed';

/** The only row of a batch's or a schedule's item that was closed since its agent found nothing to change. */
export const UNCHANGED_ROW: Row = {
  id: BUILD_OUTCOME,
  level: 'warn',
  state: 'not_checkable',
  text: 'A change is proposed',
  code: 'unchanged',
  reason: 'The agent found nothing to change, so the item is closed.',
};

export interface BuildFacts {
  /** Whether a pull request of the item is open or merged. */
  hasPullRequest: boolean;
  /** Its open pull requests change no file. */
  isEmpty: boolean;
  claim: Facts['claim'];
  /** What its agent has asked, until a member answers. */
  question: string | undefined;
  /** Why the newest claim that has ended did so. */
  lastReason: string | undefined;
  /** Set when that claim's set-up failed. */
  setUpFailure?: Pick<Row, 'claim' | 'log' | 'output'> | undefined;
  /** The claim whose unfinished work is at the heads, if there is one. */
  unfinished: { claim: string; reason: string } | undefined;
}

/** The row that keeps an item from passing with no change, or with one that its agent did not finish. */
export function buildOutcomeRows({
  hasPullRequest,
  isEmpty,
  claim,
  question,
  lastReason,
  setUpFailure,
  unfinished,
}: BuildFacts): Row[] {
  const common = { id: BUILD_OUTCOME, level: 'warn' } as const;
  if (question !== undefined)
    return [
      {
        ...common,
        state: 'waiting',
        text: "The agent's question is answered",
        code: AWAITING_ANSWER,
        reason: question,
      },
    ];
  if (!hasPullRequest) {
    if (claim === 'ended' && setUpFailure)
      return [
        {
          ...common,
          ...setUpFailure,
          state: 'fail',
          text: 'The sandbox can be set up',
          code: SET_UP_FAILED,
          reason: lastReason,
        },
      ];
    const row = { ...common, text: 'A change is proposed', code: 'no_pull_request' };
    if (claim === 'ended')
      return [{ ...row, state: 'fail', reason: lastReason ?? 'No pull request is open.' }];
    const reason = claim === 'live' ? 'A claim is under way.' : 'The item has not been built.';
    return [{ ...row, state: 'waiting', reason }];
  }
  if (isEmpty) {
    const state = claim === 'live' ? 'waiting' : 'fail';
    const reason = "The change is empty: the branch's commits leave every file as it was.";
    return [{ ...common, state, text: 'A change is proposed', code: 'empty_change', reason }];
  }
  if (!unfinished) return [];
  const { claim: fingerprint, reason } = unfinished;
  const text = 'The newest build finished its work';
  return [{ ...common, text, state: 'fail', code: 'unfinished', reason, fingerprint }];
}
