import { messageOf } from '../../../shared/errors.ts';
import type { Time } from '../../store/tables.ts';
import { authorOf } from '../author.ts';
import { ForgeRefusal, isRefusedWith, notAnIssue, notFound } from '../errors.ts';
import type { ChangedIssues, ForgeIssue, IssueEvent } from '../forge.ts';
import type { Session } from './app.ts';
import { listComments } from './comments.ts';

const EDITS = `query ($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) {
    issue(number: $number) {
      lastEditedAt
      timelineItems(last: 1, itemTypes: [RENAMED_TITLE_EVENT]) { nodes { ... on RenamedTitleEvent { createdAt } } }
    }
  }
}`;

interface Edits {
  repository: { issue: { lastEditedAt: string | null; timelineItems: { nodes: { createdAt: string }[] } } };
}

/** `name` is our name for the repository, for messages. */
export async function readIssue({ client, at }: Session, name: string, number: number): Promise<ForgeIssue> {
  const { data } = await client
    .request('GET /repos/{owner}/{repo}/issues/{issue_number}', { ...at, issue_number: number })
    .catch(notFound(name, `issue ${number}`));
  if (data.pull_request) throw notAnIssue(name, number);
  return {
    title: data.title,
    body: (data.body ?? '').replaceAll('\r\n', '\n'),
    number,
    url: data.html_url,
    type: data.type?.name ?? null,
    labels: namesOf(data.labels),
  };
}

export async function listChangedIssues({ client, at }: Session, since: Time): Promise<ChangedIssues> {
  // With closed ones too, since one that closes between two pages would shift an open one out of sight.
  const query = { ...at, state: 'all', since: since.replace(/\.\d+/, ''), per_page: 100 } as const;
  let readAt: Time | undefined;
  try {
    const issues = await client.paginate('GET /repos/{owner}/{repo}/issues', query, ({ data, headers }) => {
      readAt ??= timeOf(headers.date ?? Date.now());
      return data.map(({ number, state, pull_request, labels, updated_at }) => ({
        number,
        isOpenIssue: state === 'open' && !pull_request,
        labels: namesOf(labels),
        changedAt: timeOf(updated_at),
      }));
    });
    return { readAt: readAt ?? since, issues };
  } catch (error) {
    // The repository has its issues turned off.
    if (isRefusedWith(error, 410)) return { readAt: since, issues: [] };
    throw error;
  }
}

export async function readIssueEvents(session: Session, number: number): Promise<IssueEvent[]> {
  const issue = { ...session.at, issue_number: number, per_page: 100 };
  const [events, comments] = await Promise.all([
    session.client.paginate('GET /repos/{owner}/{repo}/issues/{issue_number}/events', issue),
    listComments(session, number),
  ]);
  return [
    ...events.flatMap((event) =>
      event.event === 'labeled' && 'label' in event
        ? {
            id: `github-event:${event.id}`,
            ...authorOf(event.actor),
            label: event.label.name,
            at: timeOf(event.created_at),
          }
        : [],
    ),
    ...comments
      .filter(({ created_at, updated_at }) => updated_at === created_at)
      .map(({ id, user, body = '', created_at }) => ({
        id: `github-comment:${id}`,
        ...authorOf(user),
        text: body.replaceAll('\r\n', '\n'),
        at: timeOf(created_at),
      })),
  ].sort((a, b) => a.at.localeCompare(b.at));
}

/** Only GraphQL tells when a body was edited. Times are in whole seconds, so an edit in the same one counts. */
export async function mayBeEditedSince(
  { client, at }: Session,
  number: number,
  time: Time,
): Promise<boolean> {
  const { repository } = await client.graphql<Edits>(EDITS, { ...at, number }).catch((error: unknown) => {
    // GraphQL gives its errors with the status 200, so the client has not made this one a refusal.
    throw error instanceof ForgeRefusal
      ? error
      : new ForgeRefusal(200, `GitHub did not say when issue ${number} was edited: ${messageOf(error)}`);
  });
  const { lastEditedAt, timelineItems } = repository.issue;
  return [lastEditedAt, timelineItems.nodes[0]?.createdAt].some((edit) => edit && timeOf(edit) >= time);
}

function namesOf(labels: (string | { name?: string })[]): string[] {
  return labels.flatMap((label) => (typeof label === 'string' ? label : (label.name ?? [])));
}

function timeOf(time: string | number): Time {
  return new Date(time).toISOString();
}
