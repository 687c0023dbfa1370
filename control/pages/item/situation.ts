import { hasEnded, isMergeClaim } from '../../../shared/claims/status.ts';
import { BUILD_OUTCOME } from '../../../shared/evidence/build-outcome.ts';
import type { Claim } from '../../../shared/schemas/claims.ts';
import type { Row } from '../../../shared/schemas/evidence.ts';
import type { Item } from '../../../shared/schemas/items.ts';
import type { QueuePlace } from '../../../shared/schemas/merge-queue.ts';
import { NOT_NEEDED } from '../../automations/read-item-state.ts';

/** Where an item stands, which decides what its page says first and which action it puts forward. */
export type Situation =
  | { kind: 'closed' | 'merged' | 'new' | 'passed' }
  | { kind: 'live'; claim: Claim }
  /** The agent has given up its slot until its question is answered. */
  | { kind: 'asking' }
  | { kind: 'queued'; queued: QueuePlace }
  /** The claim failed, was cancelled or made no change, so the other rows matter little. */
  | { kind: 'stopped'; claim: Claim }
  | { kind: 'flagged'; failing: Row[] };

export function situationOf({ state, claims, rows, verdict, queued, question }: Item): Situation {
  if (state !== 'open') return { kind: state };
  if (queued) return { kind: 'queued', queued };
  const live = claims.find(({ status }) => status === 'running') ?? claims.find((claim) => !hasEnded(claim));
  if (live) return { kind: 'live', claim: live };
  if (question) return { kind: 'asking' };
  if (verdict === 'pass') return { kind: 'passed' };

  const build = rows.find(({ id }) => id === BUILD_OUTCOME);
  // A request that was cancelled before a runner took it changed nothing.
  const made = claims.filter(
    (one) => !isMergeClaim(one) && (one.status !== 'cancelled' || one.host !== undefined),
  );
  const last = made.at(-1);
  if (!last && build?.code === 'no_pull_request') return { kind: 'new' };
  if (last && (build ? build.state === 'fail' : last.status === 'failed'))
    return { kind: 'stopped', claim: last };
  return {
    kind: 'flagged',
    failing: rows.filter(({ state, level }) => state === 'fail' && level === 'warn'),
  };
}

/** The newest claim on the item's own work, if that came to no good end. */
export function interruptedClaim({ claims }: Item): Claim | undefined {
  const last = claims.findLast((claim) => !isMergeClaim(claim));
  return last && ['failed', 'cancelled'].includes(last.status) && last.code !== NOT_NEEDED ? last : undefined;
}

/** The running claim, if it has an agent or a command. */
export function talkingClaim({ claims }: Item): Claim | undefined {
  return claims.find(
    ({ status, agent, ranAgent }) => status === 'running' && (agent !== undefined || ranAgent),
  );
}

/** Whether it reads no more comments. */
export function isCommandOver({ ranAgent, stages, cancelledBy }: Claim): boolean {
  return cancelledBy !== undefined || (ranAgent && stages.at(-1)?.name !== 'command');
}
