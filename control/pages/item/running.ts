/** A running build as a conversation, and the form that steers it. */
import type { Claim } from '../../../shared/schemas/claims.ts';
import type { Comment, Item, Session } from '../../../shared/schemas/items.ts';
import { html, type Content, type Html } from '../html.ts';
import { hidden, notes } from '../parts.ts';
import { composer } from './composer.ts';
import { commentContent } from './conversation.ts';
import { whenRead } from './delivery.ts';
import { may } from './forms.ts';
import { HELD_BACK, isHeldBack, logEnd } from './log/read.ts';
import { isCommandOver, talkingClaim } from './situation.ts';
import { entryRenderer } from './transcript/entries.ts';
import { readTail } from './transcript/read.ts';
import { logPath, transcriptPath, type ItemView } from './view.ts';

const MAX_COMMENTS = 20;
const LOG_LINES = 40;

interface Feed {
  /** Each with the time at which it was said. */
  said: { at: string; content: Content }[];
  /** Comments from before this time belong to a part that is not shown. */
  since: string;
  source: Content;
}

export async function runningSection(view: ItemView): Promise<Content> {
  const { item } = view;
  const claim = talkingClaim(item);
  if (!claim) return undefined;
  const session = sessionOf(item, claim);
  const { said, since, source } =
    (session && (await transcriptFeed(view, claim, session))) ?? (await logFeed(view, claim));
  const isUnread = ({ delivery }: Comment): boolean =>
    delivery !== undefined && delivery.state !== 'delivered';
  const isSaid = (comment: Comment): boolean =>
    !isUnread(comment) &&
    (comment.createdAt >= since ||
      (since === claim.createdAt &&
        comment.delivery?.state === 'delivered' &&
        comment.delivery.claim === claim.id));
  const message = (comment: Comment): Html =>
    html`<div id="said-${comment.id}" class="message ${comment.authorKind === 'person' && 'from-user'}">
      ${commentContent(view, comment, true)}
    </div>`;
  const comments = view.comments.filter(isSaid).slice(-MAX_COMMENTS);
  const inOrder = [...said, ...comments.map((one) => ({ at: one.createdAt, content: message(one) }))]
    .toSorted((one, other) => one.at.localeCompare(other.at))
    .map(({ content }) => content);
  // The form stands apart, since an update leaves in place whatever holds typed text.
  return [
    html`<section id="running" class="card running" aria-labelledby="running-title">
      <div class="running-title">
        <h2 id="running-title">The build, live</h2>
        ${source}
      </div>
      <div id="feed" class="feed" role="log" aria-labelledby="running-title" tabindex="0">
        <div id="feed-entries">
          ${inOrder.length === 0 && notes('It has said nothing yet.')} ${inOrder}
          ${view.comments.filter(isUnread).slice(-MAX_COMMENTS).map(message)}
        </div>
      </div>
    </section>`,
    !item.question && may(view, 'comments.write') && steeringForm(view, claim),
  ];
}

/** The part that this claim's own agent adds. A subagent's turns are no part of the conversation. */
function sessionOf({ sessions }: Item, { id }: Claim): Session | undefined {
  const own = sessions.filter(({ claim, subagent, bytes }) => claim === id && !subagent && bytes > 0);
  return own.findLast(({ agent }) => agent) ?? own.at(-1);
}

async function transcriptFeed(
  { visitor, item, path }: ItemView,
  claim: Claim,
  { traceId, bytes }: Session,
): Promise<Feed | undefined> {
  const params = { item: item.item, id: traceId };
  const { entries, isWhole } = await readTail(bytes, (offset) =>
    visitor.call('GET /v1/items/:item/sessions/:id/transcript', { params, query: { offset, end: bytes } }),
  );
  const [first] = entries;
  if (!first) return undefined;
  const url = transcriptPath(path, traceId);
  const render = entryRenderer(entries, { url, place: 'feed', isRunning: !isCommandOver(claim) });
  return {
    said: entries.map((entry) => ({ at: entry.at, content: render(entry) })),
    since: isWhole || first.at < claim.createdAt ? claim.createdAt : first.at,
    source: html`<a href="${url}">Whole transcript</a>`,
  };
}

/** A log has no times, so the comments follow it. */
async function logFeed({ visitor, item, path, logs }: ItemView, claim: Claim): Promise<Feed> {
  const log = logs.find((one) => one.claim === claim.id && one.name === 'command.log');
  if (!log) return { said: [], since: claim.createdAt, source: undefined };
  const content = [
    html`<pre id="feed-output" class="output">${await logEnd(visitor, item.item, log, LOG_LINES)}</pre>`,
    isHeldBack(log) && html`<p class="caution">${HELD_BACK}</p>`,
  ];
  return {
    said: [{ at: '', content }],
    since: claim.createdAt,
    source: html`<a href="${logPath(path, log)}">Whole output</a>`,
  };
}

function steeringForm(view: ItemView, claim: Claim): Html {
  return composer(view, {
    action: 'comments',
    id: 'steer',
    label: 'Tell the agent',
    rows: 2,
    lead: [hidden('amend', 'on'), hidden('top', 'on'), notes(whenRead(claim))],
    controls: html`<button class="primary">Send</button>`,
  });
}
