import { candidateKey } from '../../shared/claims/candidate.ts';
import { countAccepted } from '../../shared/evidence/acceptance.ts';
import { headline } from '../../shared/evidence/headline.ts';
import { whyBlocked } from '../../shared/evidence/standing.ts';
import type { Evidence } from '../../shared/schemas/evidence.ts';
import type { LeftQueue } from '../../shared/schemas/merge-queue.ts';
import { evidenceOf, type Sources } from '../evidence/assess.ts';
import { readItemRecords, type ItemRecords } from '../evidence/item-records.ts';
import { itemUrl } from '../items/url.ts';
import type { Services } from '../services.ts';
import { blockersOf } from '../store/blockers.ts';
import type { Tx } from '../store/database.ts';
import { findMergeRequest } from '../store/merge-requests.ts';
import { queueStatusOf } from '../store/queue-places.ts';
import { findNotedState, saveNotedState } from '../store/notifications.ts';
import type { ClaimRow, ItemRow } from '../store/tables.ts';
import { sha256 } from '../store/values.ts';
import { linked, quoted } from './chat-text.ts';
import { recordMessage, type Message } from './message.ts';
import { receiversOf } from './receivers.ts';

type Outcome = 'passed' | 'failed' | 'waiting';

interface Standing {
  evidence: Evidence;
  outcome: Outcome;
  failed: ClaimRow | undefined;
  left: LeftQueue | undefined;
  blocked: string | undefined;
}

const SENTENCES: Record<Outcome, string> = {
  passed: 'passed, and waits for a merge',
  failed: 'failed, and needs a person',
  waiting: 'needs a person',
};

/**
 * Records a message if the item needs a person, and something has changed since the last one. Call it with the item
 * locked, after the automations have acted.
 */
export async function noteItemChange(
  services: Services,
  tx: Tx,
  locked: ItemRow,
  sources: Sources,
): Promise<void> {
  if (receiversOf(services.receivers, locked.factory).length === 0) return;
  const records = await readItemRecords(tx, locked.id);
  const { item, claims } = records;
  // A question has a message of its own.
  if (item.listState !== 'needs-person' || item.question !== null) return;
  const evidence = evidenceOf(records, sources);
  const heads = candidateKey(records.candidate);
  const failed = standingFailure(claims, heads, evidence);
  const blocked = whyBlocked(await blockersOf(tx, item.id));
  const outcome = blocked ? 'waiting' : outcomeOf(evidence, failed);

  const { leftQueue } = await queueStatusOf(tx, item.id, records.pulls);
  // Who cancels a merge knows of it.
  const left = leftQueue && leftQueue.code !== 'cancelled' ? await findMergeRequest(tx, item.id) : undefined;

  const subject = `item/${item.id}`;
  const noted = (await findNotedState(tx, subject))?.state;
  const attempt = `${claims.findLast(isAttempt)?.ordinal ?? 0} `;
  const state = `${attempt}${outcome} ${item.askedAfter} ${sha256(heads)}${left ? ` ${left.id}` : ''}${blocked ?? ''}`;
  // An outage of the forge flags every open item for as long as it lasts, which is no news about any of them.
  const isOutage = !(sources.policy && sources.changedPaths) && (noted ?? '0 ').startsWith(attempt);
  if (state === noted || isOutage) return;
  await saveNotedState(tx, subject, state);
  await recordMessage(
    tx,
    services.receivers,
    messageOf(services, records, { evidence, outcome, failed, left: left?.left, blocked }),
  );
}

/** A claim that only renews the evidence after a push, or that was cancelled, is news only if the outcome changes. */
function isAttempt({ runsAgent, requester, status }: ClaimRow): boolean {
  return status !== 'cancelled' && (runsAgent === 1 || requester !== null);
}

/** The newest claim, if it failed and no push or acceptance has followed. The verdict can miss it, as when it never started. */
function standingFailure(claims: ClaimRow[], heads: string, { rows }: Evidence): ClaimRow | undefined {
  const last = claims.findLast(({ status }) => status !== 'cancelled');
  const isAccepted = rows.some(({ state, fingerprint }) => state === 'accepted' && fingerprint === last?.id);
  const stands = last?.status === 'failed' && !isAccepted && (last.endHeads ?? heads) === heads;
  return stands ? last : undefined;
}

function outcomeOf({ verdict }: Evidence, failed: ClaimRow | undefined): Outcome {
  if (failed || verdict === 'flag') return 'failed';
  return verdict === 'pass' ? 'passed' : 'waiting';
}

function messageOf(
  services: Services,
  { item, claims, pulls }: ItemRecords,
  { evidence, outcome, failed, left, blocked }: Standing,
): Message {
  const { factory, number, title, repository } = item;
  const url = itemUrl(services, item);
  const summary = headline(evidence);
  const reason = failed?.reason ?? undefined;
  const accepted = countAccepted(evidence.rows) || undefined;
  const sentence =
    outcome === 'passed' && accepted ? 'waits for a merge, with accepted failures' : SENTENCES[outcome];
  const lines = [
    `${linked(`Item ${number}`, url)} of ${quoted(repository)} ${sentence}: ${quoted(title)}`,
    `${summary}.`,
    reason && `Its newest claim failed: ${quoted(reason)}`,
    left && `It left the merge queue: ${quoted(left.reason)}`,
    blocked,
    evidence.notAutoMerged && `It does not merge by itself: ${quoted(evidence.notAutoMerged)}`,
    item.askedAfter === claims.at(-1)?.ordinal && 'The automations have stopped.',
  ];
  const pullRequests = pulls
    .filter(({ state }) => state === 'open')
    .map((pull) => ({
      repository: pull.repository,
      number: pull.number,
      head: pull.head,
      url: pull.url ?? undefined,
    }));
  return {
    factory,
    events: outcome === 'waiting' ? ['needs-person'] : [outcome, 'needs-person'],
    text: lines.filter(Boolean).join('\n'),
    data: {
      item: number,
      title,
      repository,
      url,
      verdict: evidence.verdict,
      accepted,
      summary,
      reason,
      pullRequests,
    },
  };
}
