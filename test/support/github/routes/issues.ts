import { permits } from '../app.ts';
import { commentJson, issueJson, labelEventJson } from '../shapes.ts';
import { found, invalid, listed, Refusal, type RepositoryCall, type Routes, withToken } from './route.ts';

const READ = ['issues:read', 'pull_requests:read'];
const WRITE = ['issues:write', 'pull_requests:write'];

export const issueRoutes: Routes = {
  'GET /repos/{owner}/{repo}/issues': withToken(['issues:read'], ({ repository, query, page }) => {
    const topics = listed([...repository.issues, ...repository.pulls], { direction: 'desc', ...query });
    const wanted = topics.filter(({ state }) => [state, 'all'].includes(query.state ?? 'open'));
    return page(wanted).map((topic) => issueJson(repository, topic));
  }),

  'GET /repos/{owner}/{repo}/issues/{issue_number}/events': withToken(READ, (call) => {
    const topic = topicOf(call, 'read');
    return call
      .page(call.repository.labelEvents.filter(({ number }) => number === topic.number))
      .map(labelEventJson);
  }),

  'GET /repos/{owner}/{repo}/issues/comments': withToken(READ, ({ repository, query, page }) =>
    page(listed(repository.comments, query)).map((comment) => commentJson(repository, comment)),
  ),

  'PATCH /repos/{owner}/{repo}/issues/comments/{comment_id}': withToken(WRITE, (call) => {
    const comment = found(call.repository.comments.find(({ id }) => id === Number(call.params.comment_id)));
    call.repository.editComment(comment, textOf(call));
    return commentJson(call.repository, comment);
  }),

  'DELETE /repos/{owner}/{repo}/issues/comments/{comment_id}': withToken(WRITE, ({ repository, params }) => {
    const comment = found(repository.comments.find(({ id }) => id === Number(params.comment_id)));
    repository.comments.splice(repository.comments.indexOf(comment), 1);
  }),

  'GET /repos/{owner}/{repo}/issues/{issue_number}': withToken(READ, (call) =>
    issueJson(call.repository, topicOf(call, 'read')),
  ),

  'GET /repos/{owner}/{repo}/issues/{issue_number}/comments': withToken(READ, (call) => {
    const topic = topicOf(call, 'read');
    const comments = call.repository.comments.filter(({ number }) => number === topic.number);
    return call.page(listed(comments, call.query)).map((comment) => commentJson(call.repository, comment));
  }),

  'POST /repos/{owner}/{repo}/issues/{issue_number}/comments': withToken(WRITE, (call) => {
    const { repository, token } = call;
    return commentJson(
      repository,
      repository.comment(topicOf(call, 'write').number, textOf(call), token.author),
    );
  }),
};

/** Issues and pull requests share these routes, but not their permissions. */
function topicOf({ repository, params, token }: RepositoryCall, level: 'read' | 'write') {
  const topic = found(repository.topic(Number(params.issue_number)));
  if (permits(token.permissions, `${'branch' in topic ? 'pull_requests' : 'issues'}:${level}`)) return topic;
  throw new Refusal(403, 'Resource not accessible by integration');
}

function textOf({ body }: RepositoryCall): string {
  if (body.body.length <= 65_536) return body.body;
  throw invalid('IssueComment', { field: 'body', message: 'Body is too long (maximum is 65536 characters)' });
}
