import { MAX_ITEM_SESSIONS } from '../limits.ts';
import type { Session } from '../schemas/items.ts';

/** Whether commands and edits are known. A transcript without one readable turn shows neither. */
export function hasDetail(sessions: readonly { turns: number }[]): boolean {
  return sessions.some(({ turns }) => turns > 0);
}

/** Why an item's sessions may have done more than its records show, if a limit or a fault has cut those short. */
export function whyIncomplete(sessions: readonly Session[]): string | undefined {
  if (sessions.length >= MAX_ITEM_SESSIONS) return `An item keeps at most ${MAX_ITEM_SESSIONS} sessions.`;
  const cutShort = sessions.find(({ incomplete }) => incomplete !== undefined);
  return cutShort && `The session ${cutShort.traceId} is recorded only in part. ${cutShort.incomplete}`;
}
