import type { Switches } from '../../shared/schemas/automations.ts';
import type { Claim } from '../../shared/schemas/claims.ts';
import type { ClaimRequest } from '../store/claims.ts';
import type { WaitingRequest } from '../store/requests.ts';

export interface PastClaim extends ClaimRequest {
  ordinal: number;
  status: Claim['status'];
  code: string | null;
  reachedHost: boolean;
  commandSucceeded: boolean;
  /** The `staleKey` of the proofs that it tried to record and could not. */
  unrecordedProofsKey: string | null;
  /** What the item had cost when it started. */
  costBefore: number;
}

/** Everything that decides what happens next to an item. */
export interface ItemState {
  isOpen: boolean;
  /** False for an item that no automation may act on. */
  isAutomated: boolean;
  isPaused: boolean;
  hasQuestion: boolean;
  switches: Switches;
  /** Oldest first, without those that were withdrawn as not needed. */
  claims: PastClaim[];
  pullRequest: 'none' | 'open' | 'ended';
  /** The requests that no claim has taken yet, oldest first. */
  requests: WaitingRequest[];
  /** The checks that fail at the current heads, and that an agent could fix. */
  failedChecks: string[];
  hasConflict: boolean;
  stale: Stale;
  costUsd: number;
  costCapUsd: number | null;
  /** The ordinal of the newest claim when the automations last asked for a person, or 0. */
  askedAfter: number;
}

export interface Stale {
  candidateKey: string;
  /** The criteria whose proof is from an earlier commit or an earlier text, each with the item's edition. */
  proofs: string[];
  /** The hash of each host check that has no current result. */
  checks: string[];
}
