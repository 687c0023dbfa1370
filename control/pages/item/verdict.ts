import { BUILD_OUTCOME } from '../../../shared/evidence/build-outcome.ts';
import { MERGE_CONFLICT } from '../../evidence/merge-result.ts';
import { BUILD_REQUESTS } from '../../evidence/open-requests.ts';
import { AWAITING_ANSWER, CANCELLED_REASON } from '../../../shared/claims/reason.ts';
import { problemText } from '../../../shared/evidence/forge-problem.ts';
import { hasEnded } from '../../../shared/claims/status.ts';
import { MERGE_RESULT, queueStateText } from '../../../shared/evidence/merge-queue.ts';
import { NO_ISOLATION } from '../../../shared/evidence/outline.ts';
import type { Claim } from '../../../shared/schemas/claims.ts';
import type { Row } from '../../../shared/schemas/evidence.ts';
import type { Item } from '../../../shared/schemas/items.ts';
import type { QueuePlace } from '../../../shared/schemas/merge-queue.ts';
import { counted, cut } from '../../../shared/text.ts';
import { FIXABLE_CODES } from '../../automations/read-item-state.ts';
import { factoryPagePath } from '../../page-paths.ts';
import { html, type Content, type Html } from '../html.ts';
import { badge, notes, prose } from '../parts.ts';
import { acceptanceControls } from './acceptance.ts';
import { rowPlace } from './checks.ts';
import { mergeAction, mergeRecord } from './diff/merge.ts';
import {
  buildButton,
  cancelButton,
  closeFold,
  fixButton,
  freshBuildButton,
  pauseButton,
  rerunButton,
  updateButton,
} from './forms.ts';
import { logEnd, logFailure } from './log/read.ts';
import { headlineOf, neverRan } from './not-run.ts';
import { interruptedClaim, situationOf, type Situation } from './situation.ts';
import { backlogNotes, heldCommentsNote, pausedNote } from './standing.ts';
import { unpushedNotes } from './unpushed/notes.ts';
import { claimNumber, kindOf, logPath, type ItemView, type Log } from './view.ts';

const MAX_CAUSES = 5;
const SET_UP_LOGS = ['image.log', 'prepare.log', 'setup.log'];

interface Verdict {
  tone: 'good' | 'bad' | 'pending' | 'active' | 'ended';
  /** Where this is given, the headline comes below the cause. */
  title?: string;
  cause?: Content;
  /** The one action to put forward, or words where no button does it. */
  next?: Content;
}

/** The top of the page: the verdict, its cause, and what to do next. */
export async function verdictBox(view: ItemView): Promise<Html> {
  const { item } = view;
  const situation = situationOf(item);
  const { tone, title, cause, next } = await verdictIn(situation, view);
  const offersBuild = !['new', 'stopped', 'queued', 'asking'].includes(situation.kind);
  return html`<section id="verdict" class="card verdict is-${tone}" data-state="${situation.kind}">
    <h2 aria-live="polite">${title ?? headlineOf(item)}</h2>
    ${cause} ${title && !item.question && notes(headlineOf(item))} ${await mergeRecord(view)}
    ${queueNotes(item)} ${unpushedNotes(view)} ${heldCommentsNote(view)} ${pausedNote(view)}
    ${backlogNotes(view)}
    ${item.claims.some(({ isolation }) => isolation === 'hooks') && html`<p role="alert">${NO_ISOLATION}</p>`}
    ${item.forgeProblems?.map((problem) => html`<p role="alert">${problemText(problem)}</p>`)}
    <div id="actions" class="actions">
      ${next} ${await mergeAction(view)} ${updateButton(view)} ${cancelButton(view)}
      ${offersBuild && buildButton(view, 'plain')} ${!item.question && freshBuildButton(view)}
      ${pauseButton(view)} ${closeFold(view)}
    </div>
  </section>`;
}

function verdictIn(situation: Situation, view: ItemView): Verdict | Promise<Verdict> {
  switch (situation.kind) {
    case 'closed':
      return {
        tone: 'ended',
        title: view.item.unchanged ? 'Closed: the agent found nothing to change' : 'Closed',
      };
    case 'merged':
      return { tone: 'ended', title: view.item.closed ? 'Merged, and closed' : 'Merged' };
    case 'new':
      return { tone: 'pending', title: 'Not built yet', next: buildButton(view, 'primary') };
    case 'live':
      return underWay(view, situation.claim);
    case 'asking':
      return {
        tone: 'pending',
        title: 'Waiting for an answer',
        cause: prose(
          'The agent holds no runner meanwhile. An answer lets it go on, and Cancel withdraws the question.',
        ),
      };
    case 'queued':
      return inQueue(view, situation.queued);
    case 'stopped':
      return stopped(view, situation.claim);
    case 'flagged':
      if (view.item.verdict === 'waiting') return { tone: 'pending', cause: caveats(view) };
      return afterInterruption(view, flagged(view, situation.failing));
    case 'passed':
      return afterInterruption(view, { tone: 'good', cause: caveats(view) });
  }
}

/** The verdict is then about earlier work, which must not read as the newest claim's outcome. */
function afterInterruption(view: ItemView, verdict: Verdict): Verdict {
  const claim = interruptedClaim(view.item);
  if (!claim) return verdict;
  const { title, reason } = endingOf(view, claim);
  const tone = verdict.tone === 'good' ? 'pending' : verdict.tone;
  return { ...verdict, tone, title, cause: [prose(reason), verdict.cause] };
}

/** For a claim that failed or was cancelled. */
function endingOf({ comments }: ItemView, claim: Claim): { title: string; reason: string | undefined } {
  const { status, code, reason, cancelledBy } = claim;
  if (code === AWAITING_ANSWER) {
    return comments.some(({ delivery }) => delivery?.state === 'pending')
      ? { title: 'The question is answered', reason: 'The agent goes on in a few seconds.' }
      : { title: 'The agent stopped at a question', reason: 'The question is no longer open.' };
  }
  if (status === 'failed') return { title: `The ${kindOf(claim)} failed`, reason };
  return {
    title: `The ${kindOf(claim)} was cancelled${cancelledBy ? ` by ${cancelledBy}` : ''}`,
    reason: reason?.startsWith(CANCELLED_REASON) ? undefined : reason,
  };
}

async function underWay(view: ItemView, claim: Claim): Promise<Verdict> {
  const name = `Claim ${claimNumber(view.item, claim.id)} (${kindOf(claim)})`;
  if (claim.status === 'waiting') {
    const base = factoryPagePath(view.visitor.factory.slug);
    const runners = html`<a class="button" href="${base}/runners">See the runners</a>`;
    return {
      tone: 'pending',
      title: `${name} is waiting${claim.waitingFor ? '' : ' for a runner'}`,
      cause: prose(claim.waitingFor && `It needs: ${claim.waitingFor}`),
      next: [
        html`<a class="button" href="${base}/queue">See the queue</a>`,
        view.visitor.permissions.includes('hosts.read') && runners,
      ],
    };
  }
  const logs = view.logs.filter((log) => log.claim === claim.id);
  const log = logs.findLast((one) => one.name !== 'runner.log') ?? logs[0];
  // The command's output stands below, in the conversation.
  const isQuoted = log && log.name !== 'command.log' && claim.stages.at(-1)?.name !== 'command';
  return {
    tone: claim.question ? 'pending' : 'active',
    title: `${name} ${activityOf(claim)}`,
    cause: [
      prose(claim.waitingFor && `Waiting: ${claim.waitingFor}`),
      isQuoted && (await quote(view, log, logEnd, 6)),
    ],
    next: log && html`<a class="button" href="${logPath(view.path, log)}?follow">Follow the log</a>`,
  };
}

function activityOf({ cancelledBy, question, stages }: Claim): string {
  if (cancelledBy !== undefined) return `is stopping, since ${cancelledBy} cancelled it`;
  return question ? 'waits for the answer' : `is running: ${stages.at(-1)?.name ?? 'starting'}`;
}

async function inQueue(view: ItemView, queued: QueuePlace): Promise<Verdict> {
  const claim = view.item.claims.find((one) => one.id === queued.claim && !hasEnded(one));
  const check = claim && (await underWay(view, claim));
  const page = html`<a class="button" href="${factoryPagePath(view.visitor.factory.slug)}/queue"
    >See the queue</a
  >`;
  return {
    tone: 'active',
    title: `In the merge queue, at place ${queued.place}`,
    cause: [
      prose(`${queued.by} asked for the merge. State: ${queueStateText(queued)}.`),
      prose(check?.title),
      check?.cause,
    ],
    next: [check?.next, page],
  };
}

/** A failure that took the item out of the queue has a row of its own. */
function queueNotes({ leftQueue, pullRequests, rows }: Item): Content {
  const behind = pullRequests.flatMap((pull) =>
    pull.behind
      ? `${counted(pull.behind, 'commit')} behind ${pull.base}${pullRequests.length > 1 ? ` of ${pull.repository}` : ''}`
      : [],
  );
  return [
    leftQueue &&
      !rows.some(({ id }) => id === MERGE_RESULT) &&
      prose(`It left the merge queue. ${leftQueue.reason}`),
    behind.length > 0 && notes(...behind),
  ];
}

async function stopped(view: ItemView, claim: Claim): Promise<Verdict> {
  const build = view.item.rows.find(({ id }) => id === BUILD_OUTCOME);
  const log = telltaleLog(view, claim);
  const { title, reason } =
    claim.status === 'succeeded'
      ? { title: 'No change is proposed', reason: build?.reason }
      : endingOf(view, claim);
  return {
    tone: claim.code === AWAITING_ANSWER ? 'pending' : 'bad',
    title,
    cause: [
      prose(reason),
      log && (await quote(view, log, claim.status === 'failed' ? logFailure : logEnd, 16)),
    ],
    next: [buildButton(view, 'primary'), build && acceptanceControls(view, build, build, 'verdict')],
  };
}

/** The log of the last step that ran. */
function telltaleLog({ logs }: ItemView, { id, ranAgent }: Claim): Log | undefined {
  const names = ranAgent ? ['command.log'] : SET_UP_LOGS;
  const own = logs.filter(({ claim }) => claim === id);
  return own.findLast(({ name }) => names.includes(name)) ?? own.find(({ name }) => name === 'runner.log');
}

async function quote(
  { visitor, item, path }: ItemView,
  log: Log,
  read: typeof logEnd,
  lines: number,
): Promise<Html> {
  return html`<div class="excerpt">
    <pre class="output">${await read(visitor, item.item, log, lines)}</pre>
    ${notes(['From ', html`<a href="${logPath(path, log)}">${log.name}</a>`])}
  </div>`;
}

function flagged(view: ItemView, failing: Row[]): Verdict {
  const current = failing.filter(({ earlier }) => !earlier);
  const stale = failing.length - current.length;
  const more = current.length - MAX_CAUSES;
  const cause = html`<ul class="causes">
    ${
      stale > 0 &&
      html`<li class="cause">
        ${badge('out of date')} <a href="#checks"><b>${counted(stale, 'check')}</b></a> last ran before the
        branch, the criteria or the check changed.
      </li>`
    }
    ${current.slice(0, MAX_CAUSES).map((row) => causeEntry(view, row))}
    ${more > 0 && html`<li><a href="#checks">${counted(more, 'more check')}</a></li>`}
  </ul>`;
  return { tone: 'bad', cause, next: remedy(view, failing) };
}

function causeEntry(view: ItemView, row: Row): Html {
  return html`<li class="cause">
    ${badge(neverRan(view.item, row) ? 'not run' : 'fail')}
    <a href="#${rowPlace(view, row)}"><b>${cut(row.text, 200)}</b></a>
    <span class="prose">${cut(row.reason ?? '', 300)}</span>
  </li>`;
}

/** An agent can fix a fault of the change. A missing or spoilt result needs another run, and the rest a person. */
function remedy(view: ItemView, failing: Row[]): Content {
  const own = failing.filter(({ failsOnBase }) => !failsOnBase);
  const ids = own.map(({ id }) => id);
  if (own.some(({ code = '' }) => code === MERGE_CONFLICT || FIXABLE_CODES.includes(code)))
    return fixButton(view, ids);
  const stage = own.find((row) => row.stage)?.stage;
  if (stage) return rerunButton(view, stage, 'primary', 'verdict');
  return failing[0]?.next && html`<p class="advice"><b>Next:</b> ${failing[0].next}</p>`;
}

/** What a pass does not show, which a reviewer should know before merging. */
function caveats({ item: { rows, criteria, criteriaByAgent, findings, accepted = 0 } }: ItemView): Content {
  const reported = rows.filter(({ reportedByBuild }) => reportedByBuild).length;
  const ruled = new Set(rows.flatMap(({ items = [] }) => items.map(({ id }) => id)));
  const unchecked = criteria.filter(({ id, proof }) => !proof && !ruled.has(id)).length;
  const requests = rows.find(({ id }) => id === BUILD_REQUESTS)?.reason;
  const entries = [
    requests !== undefined && ['checks', requests],
    unchecked > 0 && ['criteria', `No check covers ${counted(unchecked, 'criterion', 'criteria')}.`],
    criteriaByAgent && ['criteria', 'The agent wrote the criteria that it is judged by.'],
    accepted > 0 && ['checks', `A member accepted ${counted(accepted, 'failure')}.`],
    reported > 0 && ['checks', `The build itself reported ${counted(reported, 'pass', 'passes')}.`],
    findings.length > 0 && ['findings', `A review has ${counted(findings.length, 'finding')}.`],
  ].filter((entry) => entry !== false);
  return (
    entries.length > 0 &&
    html`<ul class="causes">
      ${entries.map(([id, text]) => html`<li><a href="#${id}">${text}</a></li>`)}
    </ul>`
  );
}
