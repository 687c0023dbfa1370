import type { App, Installation } from './app.ts';
import { type Json, Operation } from './description.ts';
import type {
  Author,
  CheckRun,
  Comment,
  Issue,
  LabelEvent,
  PullRequest,
  Review,
  ReviewComment,
  Status,
} from './records.ts';
import { APP, timestamp } from './records.ts';
import type { GitHubRepository } from './repository.ts';

// Each record as GitHub writes it: the description's own example, with the record's facts laid over it.

const example = (path: string) => new Operation(`GET ${path}`).example();
const inRepository = (path: string) => example(`/repos/{owner}/{repo}${path}`);

export function userJson({ id, login, type }: Pick<Author, 'id' | 'login'> & { type: string }): Json {
  const ofLogin = Buffer.from(login.toLowerCase()).reduce((sum, byte) => (sum * 31 + byte) % 1_000_003, 0);
  return { ...inRepository('/pulls').user, id: id ?? ofLogin, login, type };
}

export function profileJson(login: string): Json {
  return { ...example('/users/{username}'), ...userJson({ login, type: 'User' }) };
}

export function appJson({ id, slug, clientId, permissions }: App): Json {
  return { ...example('/app'), id, slug, name: slug, client_id: clientId, permissions };
}

export function installationJson(app: App, { id, owner, state }: Installation): Json {
  return {
    ...example('/app/installations/{installation_id}'),
    id,
    app_id: app.id,
    app_slug: app.slug,
    // The description asks for the fields of a user and of an enterprise at once.
    account: {
      ...userJson({ login: owner, type: 'Organization' }),
      name: owner,
      slug: owner,
      created_at: null,
      updated_at: null,
    },
    permissions: app.permissions,
    suspended_at: state === 'suspended' ? timestamp() : null,
  };
}

export function repositoryJson(repository: GitHubRepository, fullName: string = repository.name): Json {
  const { parent: _parent, source: _source, template_repository: _template, ...rest } = inRepository('');
  const [owner, name] = fullName.split('/');
  const fork = fullName !== repository.name;
  return {
    ...rest,
    id: fork ? -repository.id : repository.id,
    name,
    full_name: fullName,
    owner: userJson({ login: owner!, type: 'Organization' }),
    private: !repository.isPublic,
    fork,
    language: null,
    default_branch: repository.defaultBranch,
    html_url: `${repository.github.url}/${fullName}`,
    clone_url: `${repository.github.url}/${fullName}.git`,
    url: `${repository.github.apiUrl}/repos/${fullName}`,
  };
}

export function issueJson(repository: GitHubRepository, issue: Issue): Json {
  const { pull_request: links, ...rest } = example('/issues');
  const isPull = 'branch' in issue;
  return {
    ...rest,
    ...topicJson(issue),
    repository: repositoryJson(repository),
    url: `${repository.apiUrl}/issues/${issue.number}`,
    html_url: `${repository.webUrl}/${isPull ? 'pull' : 'issues'}/${issue.number}`,
    type: issue.type ? { id: 1, node_id: 'IT_1', name: issue.type, description: null } : null,
    ...(isPull && { pull_request: { ...links, url: `${repository.apiUrl}/pulls/${issue.number}` } }),
  };
}

/** As in a list, which says nothing of `merged` or `mergeable`. */
export function listedPullJson(repository: GitHubRepository, pull: PullRequest): Json {
  const side = (name: string, ref: string, sha: string | undefined) => {
    const repo = repositoryJson(repository, name);
    return { label: `${repo.owner.login}:${ref}`, ref, sha: sha ?? pull.head, user: repo.owner, repo };
  };
  return {
    ...inRepository('/pulls'),
    ...topicJson(pull),
    url: `${repository.apiUrl}/pulls/${pull.number}`,
    html_url: `${repository.webUrl}/pull/${pull.number}`,
    draft: pull.draft,
    requested_teams: [],
    head: side(pull.fork ?? repository.name, pull.branch, pull.head),
    base: side(repository.name, pull.base, repository.head(pull.base)),
    merged_at: pull.merge?.at ?? null,
    merge_commit_sha: pull.merge?.commit ?? null,
  };
}

export function pullJson(
  repository: GitHubRepository,
  pull: PullRequest,
  mergeable: boolean | null = null,
): Json {
  return {
    ...inRepository('/pulls/{pull_number}'),
    ...listedPullJson(repository, pull),
    merged: pull.merge !== undefined,
    mergeable,
    mergeable_state: repository.mergeBlock
      ? 'blocked'
      : mergeable === null
        ? 'unknown'
        : mergeable
          ? 'clean'
          : 'dirty',
  };
}

export function commentJson(repository: GitHubRepository, comment: Comment): Json {
  return {
    ...inRepository('/issues/comments'),
    ...writtenJson(comment),
    html_url: `${repository.webUrl}/issues/${comment.number}#issuecomment-${comment.id}`,
    issue_url: `${repository.apiUrl}/issues/${comment.number}`,
    performed_via_github_app: comment.author === APP ? appJson(repository.github.app) : null,
  };
}

export function labelEventJson({ id, author, event, label, createdAt }: LabelEvent): Json {
  const facts = { id, event, actor: userJson(author), label: { name: label, color: '000000' } };
  return { ...inRepository('/issues/{issue_number}/events'), ...facts, created_at: createdAt };
}

export function reviewJson(repository: GitHubRepository, review: Review): Json {
  const { created_at, updated_at: _updated, ...rest } = writtenJson(review);
  return {
    ...inRepository('/pulls/{pull_number}/reviews'),
    ...rest,
    state: review.state,
    commit_id: review.commit,
    submitted_at: created_at,
    html_url: `${repository.webUrl}/pull/${review.number}#pullrequestreview-${review.id}`,
    pull_request_url: `${repository.apiUrl}/pulls/${review.number}`,
  };
}

export function reviewCommentJson(repository: GitHubRepository, comment: ReviewComment): Json {
  const { in_reply_to_id: _reply, ...rest } = inRepository('/pulls/{pull_number}/comments');
  return {
    ...rest,
    ...writtenJson(comment),
    pull_request_review_id: comment.reviewId,
    commit_id: comment.commit,
    path: comment.path,
    line: comment.line,
    html_url: `${repository.webUrl}/pull/${comment.number}#discussion_r${comment.id}`,
    pull_request_url: `${repository.apiUrl}/pulls/${comment.number}`,
  };
}

export function statusJson({ sha: _sha, ...status }: Status): Json {
  return { ...inRepository('/commits/{ref}/statuses'), description: null, target_url: null, ...status };
}

export function checkRunJson({ id, sha, name, conclusion }: CheckRun): Json {
  const status = conclusion === null ? 'in_progress' : 'completed';
  const [run] = inRepository('/commits/{ref}/check-runs').check_runs;
  return { ...run, id, head_sha: sha, name, status, conclusion, pull_requests: [] };
}

function topicJson(topic: Issue): Json {
  const label = { ...inRepository('/labels'), archived_at: null, archived_by: null };
  return {
    ...writtenJson(topic),
    number: topic.number,
    title: topic.title,
    body: topic.body || null,
    state: topic.state,
    closed_at: topic.state === 'closed' ? topic.updatedAt : null,
    labels: topic.labels.map((name) => ({ ...label, name })),
  };
}

function writtenJson({ id, body, author, createdAt, updatedAt }: Comment): Json {
  const by = { user: userJson(author), author_association: author.association };
  return { id, body, ...by, created_at: createdAt, updated_at: updatedAt };
}
