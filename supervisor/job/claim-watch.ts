import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { failed } from '../../shared/claims/failed.ts';
import type { Client } from '../../shared/client/client.ts';
import { MAX_HELD_MS } from '../../shared/limits.ts';
import type { Failed } from '../../shared/temporal/contracts.ts';
import { endingIn } from './claim-status.ts';

const PAUSE_MS = 1000;
const DAY_MS = 24 * 60 * 60_000;

/** Follows a claim with one request that the control plane holds until the item changes, so a quiet claim costs it little. */
export class ClaimWatch {
  /** Counts the replies that told of a change, and the requests that failed. */
  changes = 0;
  readonly #events = new EventEmitter();

  /**
   * Resolves when the claim is over although nobody asked for its tear-down: its workflow was terminated, its
   * host was taken for lost, or its key ran out while the servers were away.
   */
  async untilEnded(api: Client, claim: string): Promise<Failed> {
    for (let after = 0, expiresAt = Date.now() + DAY_MS, askedAt = Date.now(); Date.now() < expiresAt;) {
      await sleep(Math.max(0, askedAt + PAUSE_MS - Date.now()));
      askedAt = Date.now();
      try {
        const signal = AbortSignal.timeout(MAX_HELD_MS + 5000);
        const reply = await api.call('GET /v1/claims/:claim/revision', {
          params: { claim },
          query: { after },
          signal,
        });
        expiresAt = Date.parse(reply.keyExpiresAt);
        if (reply.revision === after) continue;
        after = reply.revision;
      } catch (error) {
        const ending = endingIn(error);
        if (ending) return ending;
      }
      this.changes++;
      this.#events.emit('change');
    }
    return failed('key_expired', 'The item key expired before the claim ended.');
  }

  /** Resolves once `changes` is past `seen`. */
  async changeAfter(seen: number, signal: AbortSignal): Promise<void> {
    if (this.changes === seen) await once(this.#events, 'change', { signal });
  }
}
