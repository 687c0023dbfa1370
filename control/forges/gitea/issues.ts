import type { Time } from '../../store/tables.ts';
import { authorOf } from '../author.ts';
import { isRefusedWith, notAnIssue, notFound } from '../errors.ts';
import type { ChangedIssues, ForgeIssue, IssueEvent } from '../forge.ts';
import type { GiteaClient } from './client.ts';
import { Issue, listOf, TimelineEntry } from './schemas.ts';

/** `name` is our name for the repository, for messages. Gitea's issues have no type. */
export async function readIssue(api: GiteaClient, name: string, number: number): Promise<ForgeIssue> {
  const issue = await api.get(`/issues/${number}`, Issue).catch(notFound(name, `issue ${number}`));
  if (issue.pull_request) throw notAnIssue(name, number);
  const { title, body, html_url: url, labels } = issue;
  return { title, body, number, url, type: null, labels: labels.map((label) => label.name) };
}

export async function listChangedIssues(api: GiteaClient, since: Time): Promise<ChangedIssues> {
  // With closed ones too, since one that closes between two pages would shift an open one out of sight.
  const query = { type: 'issues', state: 'all', since };
  try {
    const { data, headers } = await api.list('/issues', listOf(Issue), { query });
    return {
      readAt: new Date(headers.get('date') ?? Date.now()).toISOString(),
      issues: data.map(({ number, state, labels, updated_at }) => ({
        number,
        isOpenIssue: state === 'open',
        labels: labels.map(({ name }) => name),
        changedAt: updated_at,
      })),
    };
  } catch (error) {
    // The repository has its issues turned off, or keeps them in another tracker.
    if (isRefusedWith(error, 404)) return { readAt: since, issues: [] };
    throw error;
  }
}

export async function readIssueEvents(api: GiteaClient, number: number, since: Time): Promise<IssueEvent[]> {
  // The total that this list gives is only that of the page.
  const options = { query: { since }, hasTotal: false };
  const { data } = await api.list(`/issues/${number}/timeline`, listOf(TimelineEntry), options);
  return data.flatMap(({ id, type, user, body, label, created_at, updated_at }): IssueEvent[] => {
    const event = { id: `gitea-event:${id}`, ...authorOf(user), at: created_at };
    if (type === 'label' && label && body === '1') return [{ ...event, label: label.name }];
    return type === 'comment' && updated_at === created_at ? [{ ...event, text: body }] : [];
  });
}

/** The API gives no time for an edit, only that of the last change of any kind. So each later change counts as one. */
export async function mayBeEditedSince(
  api: GiteaClient,
  number: number,
  time: Time,
  askedBy?: string,
): Promise<boolean> {
  const { updated_at: changedAt, user } = await api.get(`/issues/${number}`, Issue);
  // A request and its issue are stamped apart, so a second can end between them. Another's issue gets no such benefit.
  const leewayMs = askedBy !== undefined && user?.login === askedBy ? 1000 : 0;
  return Date.parse(changedAt) > Date.parse(time) + leewayMs;
}
