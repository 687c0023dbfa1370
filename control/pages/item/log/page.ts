import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { hasEnded } from '../../../../shared/claims/status.ts';
import { sizeOf } from '../../../../shared/evidence/outline.ts';
import { counted } from '../../../../shared/text.ts';
import { notFound } from '../../../api/authorize.ts';
import { itemPagePath } from '../../../page-paths.ts';
import type { Services } from '../../../services.ts';
import { html, type Content, type Html } from '../../html.ts';
import { sendPage } from '../../layout.ts';
import { notes, nothing, time } from '../../parts.ts';
import { visitorOf } from '../../visitor.ts';
import { PLAIN_TEXT, sendUpload } from '../send-upload.ts';
import { ITEM_ROUTE, kindOf, logPath, subpageHeading } from '../view.ts';
import { isHeldBack, logFile, PART_BYTES, readPart, type LogFile } from './read.ts';
import { MAX_MATCHES, MAX_QUERY_LENGTH, searchLog } from './search.ts';
import { logAfter, surroundingsOf } from './surroundings.ts';
import { coloured, marked } from './terminal.ts';

/** How much is shown above a match. */
const LEAD_BYTES = 2048;

const Offset = z.coerce.number<number>().int().min(0).optional();
const Params = z.object({ name: z.string().max(100) });
const Query = z.object({
  q: z.string().max(MAX_QUERY_LENGTH).default(''),
  /** Where the shown part starts. Without this or `at`, the page shows the end. */
  from: Offset,
  /** Where a match starts. */
  at: Offset,
  /** Asks for the JSON that `browser/log.ts` appends. */
  after: Offset,
  raw: z.string().optional(),
  /** Moves on from a log of the set-up to the command's. */
  follow: z.string().optional(),
});
type Query = z.infer<typeof Query>;

export function addLogPage(pages: FastifyInstance, services: Services): void {
  pages.get(`${ITEM_ROUTE}/claims/:claim/logs/:name`, async (request, reply) => {
    const visitor = await visitorOf(services, request);
    const { params } = request;
    const { name } = Params.parse(params);
    const query = Query.parse(request.query);
    // The claim is read first, so that a log is whole when its claim reads as ended.
    const claim = await visitor.call('GET /v1/items/:item/claims/:claim', { params });
    const listed = await visitor.call('GET /v1/items/:item/claims/:claim/logs', { params });
    const logs = listed.logs.map((one) => ({ ...one, claim: claim.id }));
    const log = logs.find((one) => one.name === name);
    if (!log) throw notFound(`log ${name} of this claim. It was empty, or was removed for its age`);
    const file = logFile(visitor, claim.item, log);
    const isLive = !hasEnded(claim);
    if (query.raw !== undefined) return sendUpload(reply, await file.read(0, file.bytes), name, PLAIN_TEXT);

    const path = itemPagePath({ factory: visitor.factory.slug, item: claim.item });
    const later = query.follow === undefined ? undefined : logAfter(logs, log);
    const next = later && `${logPath(path, later)}?follow`;
    const around = surroundingsOf(path, claim, logs, log);
    if (query.after !== undefined) {
      const markup = Object.entries(around).map(([id, content]) => [id, html`${content}`.markup]);
      return {
        ...(await growthOf(file, query.after)),
        isLive,
        isHeldBack: isHeldBack(log),
        next,
        around: markup,
      };
    }
    if (next) return reply.redirect(next, 303);

    const isSearch = query.q !== '' && query.at === undefined && query.from === undefined;
    const main = [
      subpageHeading(path, claim.item, name),
      notes(
        [`The ${kindOf(claim)} of `, time(claim.createdAt)],
        html`<span id="claim-state">${around['claim-state']}</span>`,
      ),
      html`<nav id="log-tabs" class="logs" aria-label="The claim's logs">${around['log-tabs']}</nav>`,
      toolbar(query),
      isSearch ? await matchList(file, query.q) : await shownPart(file, query, isLive),
      html`<div id="log-end">${around['log-end']}</div>`,
    ];
    return sendPage(reply, { title: `${name} of #${claim.item}`, section: 'Work', visitor, main });
  });
}

function toolbar({ q }: Query): Html {
  return html`<form class="log-tools" role="search">
    <input type="search" name="q" value="${q}" maxlength="${MAX_QUERY_LENGTH}" aria-label="Search the log" />
    <button>Search</button>
    <a href="?from=0">Start</a>
    <a href="?">End</a>
    <a href="?raw">Plain text</a>
    <span id="following" class="badge active" hidden>following</span>
  </form>`;
}

async function shownPart(file: LogFile, { q: query, from, at }: Query, isLive: boolean): Promise<Content> {
  const lead = at === undefined ? undefined : await readPart(file, Math.max(0, at - LEAD_BYTES), at);
  const offset = lead?.end ?? from ?? Math.max(0, file.bytes - PART_BYTES);
  const part = await readPart(file, offset);
  const start = lead?.start ?? part.start;
  const isAtEnd = offset + PART_BYTES >= file.bytes;
  const link = (to: number, text: string): Html =>
    html`<a href="?${new URLSearchParams({ from: String(to), ...(query && { q: query }) }).toString()}"
      >${text}</a
    >`;
  const pieces = [
    lead && html`<span>${coloured(lead.text, { before: lead.before, query })}</span>`,
    html`<span id="match" data-start="${part.start}"
      >${coloured(part.text, { before: part.before, query })}</span
    >`,
    html`<span id="unfinished">${coloured(part.unfinished, { before: part.text, query })}</span>`,
  ];
  const state = html`data-end="${part.end}" data-part-bytes="${PART_BYTES}"
  ${isLive && isAtEnd && 'data-live'} ${from === undefined && at === undefined && 'data-opens-at-end'}`;
  return [
    html`<p id="earlier" ${start === 0 && 'hidden'}>
      ${link(Math.max(0, start - PART_BYTES), 'Earlier lines')}
    </p>`,
    html`<pre id="log" class="output log" ${state}>${pieces}</pre>`,
    !isAtEnd && html`<p>${link(part.end, 'Later lines')} (${sizeOf(file.bytes - part.end)} more)</p>`,
  ];
}

/** What a log has gained. A reader who has fallen far behind skips to the end. */
async function growthOf(file: LogFile, after: number): Promise<object> {
  const isBehind = file.bytes - after > 8 * PART_BYTES;
  const offset = isBehind ? file.bytes - PART_BYTES : after;
  const part = after < file.bytes ? await readPart(file, offset) : undefined;
  if (!part) return { start: after, end: after, lines: '', unfinished: '', hasMore: false };
  const { start, end, text, before, unfinished } = part;
  return {
    start,
    end,
    lines: html`${coloured(text, { before })}`.markup,
    unfinished: html`${coloured(unfinished, { before: before + text })}`.markup,
    hasMore: offset + PART_BYTES < file.bytes,
  };
}

async function matchList(file: LogFile, query: string): Promise<Content> {
  const matches = await searchLog(file, query);
  if (matches.length === 0) return nothing(`No line holds "${query}".`);
  const entries = matches.slice(0, MAX_MATCHES).map(({ line, offset, text }) => {
    const search = new URLSearchParams({ q: query, at: String(offset) }).toString();
    return html`<li>
      <a href="?${search}#match">Line ${line}</a><code class="prose">${marked(text, query)}</code>
    </li>`;
  });
  const count =
    matches.length > MAX_MATCHES ? `The first ${MAX_MATCHES} lines` : counted(matches.length, 'line');
  return html`<p>${count} of the whole log, which has ${sizeOf(file.bytes)}</p>
    <ul class="card matches">
      ${entries}
    </ul>`;
}
