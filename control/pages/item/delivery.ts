/** Words for whether an agent has a comment, will get it, or will not. */
import type { Claim } from '../../../shared/schemas/claims.ts';
import type { Comment, Item } from '../../../shared/schemas/items.ts';
import { html, type Content } from '../html.ts';
import type { Tone } from '../notice.ts';
import { isCommandOver, talkingClaim } from './situation.ts';
import { claimNumber } from './view.ts';

/** Nothing for a comment that is not a member's. With the item, it also names the claim. */
export function deliveryNote({ authorKind, delivery }: Comment, item?: Item): Content {
  if (!delivery) return authorKind === 'person' && 'no agent was asked';
  switch (delivery.state) {
    case 'delivered':
      return html`<span class="badge good">the agent has it</span>
        ${item && `in claim ${claimNumber(item, delivery.claim)}`}`;
    case 'pending':
      return html`<span class="badge active">waiting for the agent</span>`;
    case 'held':
      return html`<span class="badge pending">no agent gets it yet</span> ${delivery.reason}`;
  }
}

/** `item` is as it was before the comment. */
export function postedNotice(item: Item, { delivery }: Comment): { text: string; tone: Tone } {
  if (!delivery) return { text: 'Posted. No agent was asked.', tone: 'good' };
  const claim = talkingClaim(item);
  const posted = item.question ? 'Answered.' : 'Posted.';
  if (delivery.state === 'held') {
    const inbox = claim?.agent === 'command' && !isCommandOver(claim) ? ` ${INBOX}` : '';
    return { text: `${posted}${inbox} ${delivery.reason}`, tone: 'pending' };
  }
  if (delivery.state === 'delivered') return { text: `${posted} The agent has it.`, tone: 'good' };
  if (claim?.question) return { text: `${posted} The agent goes on.`, tone: 'good' };
  const isRunning = item.claims.some(({ status }) => status === 'running');
  const when = claim ? whenRead(claim) : isRunning ? AFTERWARDS : 'The agent gets it next.';
  return { text: `${posted} ${when}`, tone: 'good' };
}

const INBOX = 'The running command gets it if it calls "outerlayer inbox".';
const AFTERWARDS = 'The agent gets it in an amend, once the running claim has ended.';

/** When a comment that is sent now reaches the agent of this running claim. */
export function whenRead(claim: Claim): string {
  if (claim.agent === undefined || isCommandOver(claim)) return AFTERWARDS;
  if (claim.agent === 'command') return `${INBOX} Otherwise an amend does.`;
  return `The agent gets it ${claim.ranAgent ? 'after its current tool call' : 'once it has started'}.`;
}
