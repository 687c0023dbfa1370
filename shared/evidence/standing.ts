import type { Heads } from '../schemas/claims.ts';
import type { Blocker } from '../schemas/items.ts';
import type { Batch, Cause, ListedItem } from '../schemas/work-list.ts';

export interface Standing {
  words: string;
  tone?: 'good' | 'bad' | 'pending' | 'active';
  /** Why it has stopped, or what it waits for. */
  cause?: string | undefined;
}

const CAUSES: Record<Cause['kind'], string> = {
  'checks-failed': 'checks failed',
  'claim-failed': 'build failed',
  cancelled: 'cancelled',
  'no-change': 'no change',
  blocked: 'blocked',
};

/** An item's state in a few words, as every list gives it. */
export function standingOf({
  listState,
  verdict,
  claim,
  queued,
  question,
  cause,
  unchanged,
}: ListedItem): Standing {
  if (question) return { words: 'waiting for an answer', tone: 'pending' };
  if (queued) return { words: `merging, place ${queued.place}`, tone: 'active' };
  if (cause) return { words: CAUSES[cause.kind], tone: 'bad', cause: cause.text };
  if (claim?.status === 'running') return { words: `${claim.queue} running`, tone: 'active' };
  if (claim?.waitingFor)
    return { words: `${claim.queue} held`, tone: 'pending', cause: `Waits for: ${claim.waitingFor}` };
  if (claim) return { words: `${claim.queue} queued, place ${claim.place}`, tone: 'pending' };
  if (unchanged) return { words: 'nothing to change' };
  if (listState !== 'needs-person') return { words: listState.replace('-', ' ') };
  return verdict === 'pass'
    ? { words: 'ready for review', tone: 'good' }
    : { words: 'being evaluated', tone: 'pending' };
}

/** How many items of a batch stand where, such as `3 merged, 1 failed`. */
export function batchSummary({ counts }: Batch): string {
  const parts = {
    merged: counts.merged,
    merging: counts.merging,
    'ready for review': counts.ready,
    running: counts.running,
    queued: counts.queued,
    failed: counts.failed,
    'waiting for a person': counts['needs-person'] - counts.ready - counts.failed,
    'not built': counts['not-built'],
    closed: counts.closed,
  };
  return Object.entries(parts)
    .flatMap(([words, count]) => (count > 0 ? `${count} ${words}` : []))
    .join(', ');
}

/** What a merge of the whole batch takes: each item that passes, at its heads. */
export function readyIn({ items }: Batch): { item: number; heads: Heads }[] {
  return items.flatMap(({ item, heads }) => (heads ? { item, heads } : []));
}

/** Why a person must look at an item that has these blockers, if one must. */
export function whyBlocked(blockers: Blocker[]): string | undefined {
  const closed = blockers.find(({ state }) => state === 'closed');
  return (
    closed &&
    `It comes after item ${closed.item}, which was closed without a merge. Edit it so that it does not, or close it.`
  );
}
