/** What stands around a log and changes as its claim goes on. */
import { hasEnded } from '../../../../shared/claims/status.ts';
import type { Claim } from '../../../../shared/schemas/claims.ts';
import { html, type Content } from '../../html.ts';
import { statusBadge } from '../claims.ts';
import { logPath, type Log } from '../view.ts';
import { HELD_BACK, isHeldBack } from './read.ts';

/** By the id of the element that holds each. */
export type Surroundings = Record<'claim-state' | 'log-tabs' | 'log-end', Content>;

export function surroundingsOf(path: string, claim: Claim, logs: Log[], shown: Log): Surroundings {
  const tabs = logs.map(
    (log) => html`<a href="${logPath(path, log)}" aria-current="${String(log === shown)}">${log.name}</a>`,
  );
  const end = hasEnded(claim)
    ? html`<p class="card">${statusBadge(claim)} ${claim.reason} <a href="${path}">See the item</a></p>`
    : isHeldBack(shown) && html`<p class="caution">${HELD_BACK}</p>`;
  return { 'claim-state': statusBadge(claim), 'log-tabs': tabs, 'log-end': end };
}

/** The log that a follower moves on to: the newest, until there is the command's own. */
export function logAfter(logs: Log[], shown: Log): Log | undefined {
  const steps = logs.filter(({ name }) => name !== 'runner.log');
  const wanted = steps.find(({ name }) => name === 'command.log') ?? steps.at(-1);
  return wanted && steps.indexOf(wanted) > steps.indexOf(shown) ? wanted : undefined;
}
