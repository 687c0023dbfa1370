import { MAX_BODY_LENGTH } from '../../shared/schemas/item-order.ts';
import { Refusal } from '../../shared/errors.ts';
import { issueOf } from '../store/items.ts';
import type { OpenedPullRequest } from '../store/pull-requests.ts';
import type { ItemRow } from '../store/tables.ts';
import type { ObservedBranch } from './observe.ts';
import type { Forges } from '../forges/registry.ts';

/** Opens the pull request on the forge, or edits the open one. Text that is not given stays as it is. */
export function openPullRequest(
  forges: Forges,
  item: ItemRow,
  { repository, remote, branch, found, into, open: [open] }: ObservedBranch,
  text: { title?: string | undefined; body?: string | undefined },
): Promise<OpenedPullRequest> {
  if (found.state === 'missing') throw notPushed(repository.name, branch);
  if (found.state === 'merged') throw noCommits(branch, into.branch);
  const { title } = text;
  const body = text.body === undefined ? undefined : closingIssue(item, repository.name, text.body);
  return forges.of(repository).openPullRequest(remote, {
    branch,
    base: into.branch,
    head: found.head,
    title: title ?? open?.title ?? item.title,
    body: body ?? open?.body ?? closingIssue(item, repository.name, item.body),
    given: { ...(title !== undefined && { title }), ...(body !== undefined && { body }) },
  });
}

/** Has the forge close the item's issue at the merge, unless the text already says how the two relate. */
function closingIssue(item: ItemRow, repository: string, body: string): string {
  const number = item.repository === repository && issueOf(item)?.number;
  if (!number || new RegExp(`#${number}\\b`).test(body)) return body;
  // First, where no unclosed code block can hide it.
  const closing = `Closes #${number}\n\n${body}`;
  return closing.length > MAX_BODY_LENGTH ? body : closing;
}

export function notPushed(repository: string, branch: string): Refusal {
  return new Refusal(409, 'branch_not_pushed', `${repository} has no branch ${branch}. Push it first.`);
}

export function noCommits(branch: string, base: string): Refusal {
  return new Refusal(409, 'no_commits', `${branch} has no commit that ${base} lacks. Commit and push first.`);
}
