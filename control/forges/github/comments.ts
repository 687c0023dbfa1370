import type { Endpoints } from '@octokit/types';
import type { OwnComments } from '../marked-comment.ts';
import type { Session } from './app.ts';

const COMMENTS = 'GET /repos/{owner}/{repo}/issues/{issue_number}/comments';
export type IssueComment = Endpoints[typeof COMMENTS]['response']['data'][number];

export function listComments({ client, at }: Session, number: number): Promise<IssueComment[]> {
  return client.paginate(COMMENTS, { ...at, issue_number: number, per_page: 100 });
}

/** The App's comments that start with `marker`. */
export function markedAmong(comments: IssueComment[], appLogin: string, marker: string): IssueComment[] {
  return comments.filter(({ user, body }) => user?.login === appLogin && body?.startsWith(marker));
}

export function ownComments(session: Session, appLogin: string, number: number): OwnComments {
  const { client, at } = session;
  return {
    find: async (marker) => markedAmong(await listComments(session, number), appLogin, marker),
    // A 5xx can follow a write that worked, so a second attempt must look again first.
    create: (body) =>
      client.request('POST /repos/{owner}/{repo}/issues/{issue_number}/comments', {
        ...at,
        issue_number: number,
        body,
        request: { retries: 0 },
      }),
    edit: (id, body) =>
      client.request('PATCH /repos/{owner}/{repo}/issues/comments/{comment_id}', {
        ...at,
        comment_id: id,
        body,
      }),
    remove: (id) =>
      client.request('DELETE /repos/{owner}/{repo}/issues/comments/{comment_id}', { ...at, comment_id: id }),
  };
}
