import { text } from 'node:stream/consumers';
import { CHECKS_CHANGED } from '../../shared/evidence/acceptance.ts';
import { BUILD_OUTCOME } from '../../shared/evidence/build-outcome.ts';
import { isMutantsRow, mutantLines } from '../../shared/evidence/mutants.ts';
import { logExcerpt } from '../../shared/log-excerpt.ts';
import { unqualified } from '../../shared/qualified-name.ts';
import type { Backlog } from '../../shared/schemas/amends.ts';
import type { Message } from '../../shared/schemas/conversation.ts';
import { cut } from '../../shared/text.ts';
import type { CheckItem, Row, RowItem } from '../../shared/schemas/evidence.ts';
import { assess } from '../evidence/assess.ts';
import { MERGE_CONFLICT } from '../evidence/merge-result.ts';
import type { Services } from '../services.ts';
import { commentIdsOf, newestComments } from '../store/comments.ts';
import type { Db } from '../store/database.ts';
import { logsOfClaim } from '../store/logs.ts';
import { requestsOfClaim } from '../store/requests.ts';
import type { ClaimRow } from '../store/tables.ts';

const MAX_ITEMS = 50;
/** In characters. */
const THREAD_ROOM = 40_000;
const EXCERPT = { lines: 60, characters: 4000 };

export async function readBacklog(services: Services, claim: ClaimRow): Promise<Backlog> {
  const { db } = services;
  const { records, evidence } = await assess(services, claim.item);
  const failing = evidence.rows.filter(
    ({ id, state, code }) =>
      state === 'fail' &&
      code !== MERGE_CONFLICT &&
      !['policy:error', BUILD_OUTCOME, CHECKS_CHANGED].includes(unqualified(id)),
  );
  const requests = await requestsOfClaim(db, claim.item, claim.id);
  return {
    requests,
    thread: await threadBeside(db, claim.item, requests),
    pullRequests: records.pulls.filter(({ state }) => state === 'open'),
    failedChecks: await Promise.all(
      failing
        .filter(({ failsOnBase }) => !failsOnBase)
        .map(async ({ id, text: sentence, reason, items, log, claim: ranIn }) => ({
          id,
          text: sentence,
          reason,
          items: ownFailures(items).slice(0, MAX_ITEMS),
          moreItems: Math.max(0, ownFailures(items).length - MAX_ITEMS),
          logEnd:
            log && /^(repositories\/|checks\/|tests\.)/.test(log) && !isMutantsRow(id)
              ? await excerptOf(services, ranIn, log)
              : undefined,
        })),
    ),
    failingOnBase: failing.flatMap(inheritedFailures).slice(0, MAX_ITEMS),
    conflicts: records.heads.flatMap(({ repository, conflicts }) => {
      const pull = records.pulls.find((one) => one.repository === repository && one.state === 'open');
      return pull && conflicts
        ? { repository, into: pull.base, paths: JSON.parse(conflicts) as string[] }
        : [];
    }),
  };
}

/** The newest comments that fit, but for those that the agent gets as requests. */
async function threadBeside(db: Db, item: string, requests: Message[]): Promise<Backlog['thread']> {
  const given = new Set(requests.flatMap(({ id }) => commentIdsOf(item, id)));
  let room = THREAD_ROOM;
  return (await newestComments(db, item))
    .filter(({ id }) => !given.has(id))
    .map((comment) => ({ ...comment, body: cut(comment.body, THREAD_ROOM / 2) }))
    .filter(({ body }) => (room -= body.length) >= 0)
    .reverse();
}

function ownFailures(items: RowItem[] = []): CheckItem[] {
  return items.flatMap(({ result, failsOnBase, fingerprint: _own, mutant, ...item }) =>
    result === 'fail' && !failsOnBase
      ? { ...item, result, ...(mutant && { reason: [item.reason, ...mutantLines(mutant)].join('\n    ') }) }
      : [],
  );
}

function inheritedFailures({ id, failsOnBase, items = [] }: Row): string[] {
  const named = items.filter((item) => item.failsOnBase).map((item) => `${id}: ${item.id}`);
  return failsOnBase && named.length === 0 ? [id] : named;
}

/** From the run that the row is about, since a later claim can have a log of the same name. */
async function excerptOf(
  { db, blobs }: Services,
  claim: string | undefined,
  name: string,
): Promise<string | undefined> {
  const log = claim && (await logsOfClaim(db, claim)).find((one) => one.name === name);
  if (!log) return undefined;
  return logExcerpt(await text(blobs.read(log.id, { start: 0, end: await blobs.size(log.id) })), EXCERPT);
}
