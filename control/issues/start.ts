import { isMergeClaim } from '../../shared/claims/status.ts';
import { hasCode, messageOf } from '../../shared/errors.ts';
import { requestBuild } from '../claims/request.ts';
import { draftItem } from '../items/draft.ts';
import { membersAmong } from '../repositories/member-accounts.ts';
import { transact, type Services } from '../services.ts';
import { claimsOfItem } from '../store/claims.ts';
import type { Tx } from '../store/database.ts';
import { lockFactory } from '../store/factories.ts';
import { insertIssueEvent, isIssueEventKnown, openItemOfIssue, queueIssueReply } from '../store/issues.ts';
import { lockItem } from '../store/items.ts';
import { insertItem, type NewItem } from '../store/new-items.ts';
import { insertRequests } from '../store/requests.ts';
import type { ItemRow, MemberRow, RepositoryRow } from '../store/tables.ts';
import type { BuildRequest } from './build-requests.ts';
import { linkReply, refusalReply } from './replies.ts';

type MembersRequest = BuildRequest & { member: MemberRow };

/** The refusals that only a change to the issue can mend. After any other, the request is read again. */
const ISSUE_PROBLEMS = ['bad_criteria', 'issue_too_long', 'not_found'];
const CHANGED =
  'The issue changed after the request, so its text may not be what was asked for. Read it again.';

/**
 * Gives the issue an item unless it has one, asks for a build, and queues the reply. That is one transaction with
 * noting the requests as read, so each takes effect once.
 */
export async function startFromIssue(
  services: Services,
  repository: RepositoryRow,
  issue: number,
  requests: BuildRequest[],
): Promise<void> {
  const { db } = services;
  const { factory, id: repositoryId } = repository;
  const unread: BuildRequest[] = [];
  for (const request of requests)
    if (!(await isIssueEventKnown(db, repositoryId, request.id))) unread.push(request);
  if (unread.length === 0) return;
  const members = await membersAmong(db, services.forges.of(repository), factory, unread);
  const newest = unread.findLast((request) => members.has(request));
  const draft = newest && (await draftOf(services, repository, issue, newest));

  await transact(services, async (tx) => {
    await lockFactory(tx, factory);
    const taken: MembersRequest[] = [];
    for (const request of unread) {
      const member = members.get(request);
      if ((await insertIssueEvent(tx, repositoryId, request.id)) && member)
        taken.push({ ...request, member });
    }
    const last = taken.at(-1);
    if (!last || !draft) return;
    const existing = await openItemOfIssue(tx, repository, issue);
    let item: ItemRow;
    if (existing !== undefined) item = await lockItem(tx, existing);
    else if ('problem' in draft)
      return queueIssueReply(tx, repository, issue, refusalReply(last.id, draft.problem));
    else item = await insertItem(tx, factory, draft);
    await build(tx, item, taken);
    await queueIssueReply(tx, repository, issue, linkReply(services, item));
  });
}

/** The issue as the member saw it when they asked. */
async function draftOf(
  services: Services,
  repository: RepositoryRow,
  issue: number,
  { forgeAt, login }: BuildRequest,
): Promise<NewItem | { problem: string }> {
  const defaults = { body: '', criteria: [], automations: true, alone: false, overrides: {} };
  try {
    const draft = await draftItem(services, repository.factory, {
      ...defaults,
      repository: repository.name,
      issue,
    });
    // Asked after the text was read, so that no edit falls between the two.
    const mayDiffer = await services.forges
      .of(repository)
      .mayBeEditedSince(repository, issue, forgeAt, login);
    return mayDiffer ? { problem: CHANGED } : draft;
  } catch (error) {
    if (!hasCode(error, ...ISSUE_PROBLEMS)) throw error;
    return { problem: messageOf(error) };
  }
}

/** A request that was made before the item's last claim ended is served by that claim, however late it is read. */
async function build(tx: Tx, item: ItemRow, requests: MembersRequest[]): Promise<void> {
  const comment = { kind: 'comment', starts: 0 } as const;
  const notes = requests
    .filter(({ note }) => note !== '')
    .map(({ id, member, note }) => ({ ...comment, id, author: member.name, member: member.id, text: note }));
  await insertRequests(tx, item, notes);
  const claims = (await claimsOfItem(tx, item.id)).filter((claim) => !isMergeClaim(claim));
  // The forge cut the fraction off its second.
  const isUnserved = ({ at }: BuildRequest): boolean =>
    claims.every(({ endedAt }) => endedAt !== null && Date.parse(endedAt) < Date.parse(at) + 1000);
  const member = requests.find(isUnserved)?.member;
  if (member) await requestBuild(tx, item, { requestedBy: member.name, requester: member.id });
}
