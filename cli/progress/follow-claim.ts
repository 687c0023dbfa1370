import { setTimeout as sleep } from 'node:timers/promises';
import { ASKED_REASON } from '../../shared/claims/reason.ts';
import { allPages } from '../../shared/client/all-pages.ts';
import type { Item } from '../../shared/schemas/items.ts';
import { hasTerminal, TerminalQuestion } from './ask-terminal.ts';
import type { Client } from '../../shared/client/client.ts';
import { showItem } from './show-item.ts';
import { hasEnded } from '../../shared/claims/status.ts';
import type { Claim } from '../../shared/schemas/claims.ts';
import { tell, type Printing } from '../output.ts';

const NO_RUNNER_HINT_MS = 10_000;

/** Shows each stage as it begins, until the claim has ended. When `cancelOn` aborts, the claim is cancelled. */
export async function followClaim(api: Client, { id, item }: Claim, cancelOn?: AbortSignal): Promise<Claim> {
  const startedAt = Date.now();
  let shown = 0;
  let waitingFor: string | undefined;
  let endingSince: number | undefined;
  let hinted = false;
  let cancelled = false;
  const question = new TerminalQuestion();
  for (;;) {
    if (cancelOn?.aborted && !cancelled) {
      cancelled = true;
      tell(`Cancelling item ${item}.`);
      await api.call('POST /v1/items/:item/cancel', { params: { item } });
    }
    const claim = await api.call('GET /v1/items/:item/claims/:claim', { params: { item, claim: id } });
    for (const { name } of claim.stages.slice(shown)) tell(`  ${name}`);
    if (claim.waitingFor && claim.waitingFor !== waitingFor) tell(`  waiting for: ${claim.waitingFor}`);
    waitingFor = claim.waitingFor;
    shown = claim.stages.length;
    question.update(api, item, claim.question);
    // The terminal's question outlasts the claim's slot.
    if (hasEnded(claim) && !(claim.question && hasTerminal())) return claim;
    const waitedMs = Date.now() - startedAt;
    if (claim.status === 'waiting' && !waitingFor && !hinted && waitedMs > NO_RUNNER_HINT_MS) {
      hinted = true;
      tell('  waiting for a runner with a free slot (`outerlayer runner list` shows them)');
    }
    // The verdict mostly follows the tear-down at once.
    if (claim.stages.at(-1)?.name === 'tear down' && !claim.question) endingSince ??= Date.now();
    await sleep(Math.min(endingSince ? 15 + (Date.now() - endingSince) / 10 : 80 + waitedMs / 100, 1000));
  }
}

/** Whether a comment is on its way to an agent. */
async function isAnswered(api: Client, item: number): Promise<boolean> {
  const comments = await allPages((query) =>
    api.call('GET /v1/items/:item/comments', { params: { item }, query }),
  );
  return comments.some(({ delivery }) => delivery?.state === 'pending');
}

interface FollowOptions extends Printing {
  /** Which of the claims that follow the first are waited for too. */
  through: 'takeovers' | 'amends';
  cancelOn?: AbortSignal;
}

/** Follows a claim, then prints the evidence. The exit status is 0 only for a success with the verdict `pass`. */
export async function followItem(api: Client, first: Claim, options: FollowOptions): Promise<void> {
  const claim = await followClaim(api, first, options.cancelOn);
  let item = await api.call('GET /v1/items/:item', { params: { item: claim.item } });
  const nextIn = ({ claims }: Item): Claim | undefined =>
    claims[claims.findIndex(({ id }) => id === claim.id) + 1];
  const hasAsked = claim.reason?.startsWith(ASKED_REASON) === true;
  // The item's workflow starts the amend a moment after the answer.
  while (
    hasAsked &&
    !options.cancelOn?.aborted &&
    !nextIn(item) &&
    !item.question &&
    (await isAnswered(api, item.item))
  ) {
    await sleep(300);
    item = await api.call('GET /v1/items/:item', { params: { item: claim.item } });
  }
  const next = nextIn(item);
  if (next && (options.through === 'amends' || claim.code === 'host_lost' || hasAsked)) {
    tell(`${claim.reason} The next ${next.queue} is for ${next.requestedBy}.`);
    return followItem(api, next, options);
  }
  await showItem(api, item, options);
  if (claim.status !== 'succeeded' || item.verdict !== 'pass') process.exitCode = 1;
}
