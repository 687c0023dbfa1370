import type { Session } from './app.ts';
import type { IssueComment } from './comments.ts';
import { authorOf } from '../author.ts';
import type { ReviewComment } from '../forge.ts';

/**
 * Merges `comments` with the reviews and line comments. An approval asks for no change, so it and its line
 * comments are left out.
 */
export async function readReviewComments(
  { client, at }: Session,
  number: number,
  comments: IssueComment[],
): Promise<ReviewComment[]> {
  const pull = { ...at, pull_number: number, per_page: 100 };
  // Reviews are read last, so that the review of every line comment is among them.
  const onLines = await client.paginate('GET /repos/{owner}/{repo}/pulls/{pull_number}/comments', pull);
  const reviews = await client.paginate('GET /repos/{owner}/{repo}/pulls/{pull_number}/reviews', pull);
  const ignored = new Set<unknown>(
    reviews.filter(({ state }) => !['COMMENTED', 'CHANGES_REQUESTED'].includes(state)).map(({ id }) => id),
  );
  return [
    ...comments.map(({ id, user, body = '', created_at }) => ({
      id: `github-comment:${id}`,
      ...authorOf(user),
      text: body,
      at: created_at,
    })),
    ...reviews
      .filter(({ id }) => !ignored.has(id))
      .map(({ id, user, body, state, submitted_at = '' }) => ({
        id: `github-review:${id}`,
        ...authorOf(user),
        text: body || (state === 'CHANGES_REQUESTED' ? 'Requested changes.' : ''),
        at: submitted_at,
      })),
    ...onLines
      .filter((comment) => !ignored.has(comment.pull_request_review_id))
      .map(({ id, user, body, path, line, created_at }) => ({
        id: `github-review-comment:${id}`,
        ...authorOf(user),
        text: `On ${path}${line ? `:${line}` : ''}: ${body}`,
        at: created_at,
      })),
  ]
    .filter(({ text, login }) => text.trim() !== '' && !login?.endsWith('[bot]'))
    .sort((a, b) => a.at.localeCompare(b.at));
}
