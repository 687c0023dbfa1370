/** What tells one transcript from another. */
import { sizeOf } from '../../../../shared/evidence/outline.ts';
import type { Item, Session } from '../../../../shared/schemas/items.ts';
import { html, type Html } from '../../html.ts';
import { time } from '../../parts.ts';
import { claimNumber, transcriptPath } from '../view.ts';

/** Such as `claim 2`. */
export function ownerOf(item: Item, { claim, subagent, recorder }: Session): string {
  const owner = claim ? `claim ${claimNumber(item, claim)}` : recorder === 'person' ? 'a member' : 'the item';
  return subagent ? `a subagent of ${owner}` : owner;
}

export function transcriptLink(
  path: string,
  { traceId, subagent, continues, savedAt, bytes }: Session,
): Html {
  return html`<a href="${transcriptPath(path, traceId)}"
      >${subagent ? "A subagent's transcript" : 'Transcript'}</a
    >
    <span class="notes"
      >${savedAt && [time(savedAt), ' · ']}${sizeOf(bytes)}${continues && ' · a resumed session'}</span
    >`;
}
