import { z } from 'zod';
import { COMMENT_MARKER, OWN_COMMENT_START } from '../../../shared/evidence/comment.ts';
import { authorOf } from '../author.ts';
import type { Discussion, ReviewComment } from '../forge.ts';
import type { OwnComments } from '../marked-comment.ts';
import type { GiteaClient } from './client.ts';
import { Comment, LineComment, listOf, Review } from './schemas.ts';

/** An approval asks for no change, and a pending review is not yet sent. */
const COUNTED_REVIEWS = ['COMMENT', 'REQUEST_CHANGES'];

export function ownComments(api: GiteaClient, ownLogin: string, number: number): OwnComments {
  return {
    find: async (marker) =>
      (await listComments(api, number)).filter((comment) => isOwn(comment, ownLogin, marker)),
    create: (body) => api.send('POST', `/issues/${number}/comments`, { body }, z.unknown()),
    edit: (id, body) => api.send('PATCH', `/issues/comments/${id}`, { body }, z.unknown()),
    remove: (id) => api.send('DELETE', `/issues/comments/${id}`, {}, z.unknown()),
  };
}

/** The token may be a person's own, so of that account's comments only those with our marker are left out. */
export async function readDiscussion(
  api: GiteaClient,
  ownLogin: string,
  number: number,
): Promise<Discussion> {
  const all = await listComments(api, number);
  const others = all.filter((comment) => !isOwn(comment, ownLogin, OWN_COMMENT_START));
  const comments = others
    .filter(({ original_author }) => !original_author)
    .map(({ id, user, body, created_at }) => ({
      id: `gitea-comment:${id}`,
      ...authorOf(user),
      text: body,
      at: created_at,
    }));
  return {
    comments: [...comments, ...(await readReviews(api, number))]
      .filter(({ text }) => text.trim() !== '')
      .sort((a, b) => a.at.localeCompare(b.at)),
    evidence: all.filter((comment) => isOwn(comment, ownLogin, COMMENT_MARKER)).map(({ body }) => body),
  };
}

async function readReviews(api: GiteaClient, number: number): Promise<ReviewComment[]> {
  const path = `/pulls/${number}/reviews`;
  const { data: reviews } = await api.list(path, listOf(Review));
  const read: ReviewComment[] = [];
  for (const { id, user, body, state, comments_count, submitted_at } of reviews) {
    if (!COUNTED_REVIEWS.includes(state)) continue;
    const text = body || (state === 'REQUEST_CHANGES' ? 'Requested changes.' : '');
    read.push({ id: `gitea-review:${id}`, ...authorOf(user), text, at: submitted_at });
    if (comments_count === 0) continue;
    // This list has no pages.
    for (const comment of await api.get(`${path}/${id}/comments`, listOf(LineComment))) {
      read.push({
        id: `gitea-review-comment:${comment.id}`,
        ...authorOf(comment.user),
        text: `On ${comment.path}${comment.position > 0 ? `:${comment.position}` : ''}: ${comment.body}`,
        at: comment.created_at,
      });
    }
  }
  return read;
}

async function listComments(api: GiteaClient, number: number): Promise<Comment[]> {
  return (await api.list(`/issues/${number}/comments`, listOf(Comment))).data;
}

/** Anyone can copy a marker, so the author must be our account too. */
function isOwn({ user, body }: Comment, ownLogin: string, marker: string): boolean {
  return user?.login === ownLogin && body.startsWith(marker);
}
