import { messageOf, Refusal } from '../../../shared/errors.ts';
import type { Access } from '../../../shared/schemas/claims.ts';
import type { OpenedPullRequest } from '../../store/pull-requests.ts';
import type { Time } from '../../store/tables.ts';
import type {
  Discussion,
  NamedPullRequest,
  Branches,
  ChangedIssues,
  Forge,
  KnownPullRequest,
  MergeRequest,
  Origin,
  Place,
  PullRequestDraft,
  PullRequestState,
  RemoteState,
} from '../forge.ts';
import type { Mirrors } from '../mirrors.ts';
import { mergeAndPush, planMerge } from './merge.ts';
import type { MergeMethod } from '../../../shared/schemas/review.ts';
import type { ControlSettings } from '../../../shared/schemas/settings.ts';

export function openPlainGit({ watchMinutes }: ControlSettings, mirrors: Mirrors): Forge {
  return new PlainGit(mirrors, watchMinutes);
}

/** Any git origin, reached with the account's own access. A pull request exists in our records alone. */
class PlainGit implements Forge {
  readonly name = 'git';
  readonly label = 'plain git';
  readonly hostsPullRequests = false;
  readonly writesStatuses = false;
  readonly mergeQueue = undefined;
  readonly watchMinutes: number;
  readonly webhooks = [];
  readonly #mirrors: Mirrors;

  constructor(mirrors: Mirrors, watchMinutes: number) {
    this.#mirrors = mirrors;
    this.watchMinutes = watchMinutes;
  }

  async locate(url: string): Promise<Place> {
    return { url, forgeId: null };
  }

  async branches(origin: Origin, needed?: string[]): Promise<Branches> {
    return this.#mirrors.fetch(origin, await this.access(origin), needed);
  }

  access({ url }: Origin): Promise<Access> {
    return Promise.resolve({ url });
  }

  openPullRequest(
    { origin }: RemoteState,
    { branch, base, head, title, body }: PullRequestDraft,
  ): Promise<OpenedPullRequest> {
    return Promise.resolve({
      branch,
      base,
      head,
      title,
      body,
      repository: origin.name,
      state: 'open',
      url: null,
    });
  }

  async readIssue({ name }: Origin): Promise<never> {
    throw new Refusal(
      400,
      'not_on_github',
      `${name} is plain git, which has no issues. Give a title instead.`,
    );
  }

  async listChangedIssues(_origin: Origin, since: Time): Promise<ChangedIssues> {
    return { readAt: since, issues: [] };
  }

  async readIssueEvents(): Promise<[]> {
    return [];
  }

  async mayBeEditedSince(): Promise<boolean> {
    return false;
  }

  async replyOnIssue(): Promise<void> {}

  async findPullRequest({ name }: Origin, { branch }: NamedPullRequest): Promise<{ branch: string }> {
    if (branch !== undefined) return { branch };
    throw new Refusal(400, 'bad_request', `${name} is plain git. Name a branch with --branch.`);
  }

  async pollPullRequest(
    _origin: Origin,
    { head, base }: KnownPullRequest,
  ): Promise<Required<PullRequestState>> {
    return { state: 'open', head, base };
  }

  async checkMerge(
    remote: RemoteState,
    pull: KnownPullRequest,
    method: MergeMethod | undefined,
  ): Promise<void> {
    await planMerge(this.#mirrors, remote, pull, method);
  }

  merge(remote: RemoteState, pull: KnownPullRequest, request: MergeRequest): Promise<string | undefined> {
    return mergeAndPush(this.#mirrors, remote, pull, request);
  }

  async readDiscussion(): Promise<Discussion> {
    return { comments: [], hasEvidenceComment: true };
  }

  /** The caller stores the comment in our records, which is the only place that it is shown from. */
  async writeComment(): Promise<void> {}

  async readChecks(): Promise<[]> {
    return [];
  }

  async writeStatus(): Promise<void> {}

  async accountOf(): Promise<undefined> {}

  loginOf(): undefined {
    return undefined;
  }

  async followPullRequest(remote: RemoteState, known: KnownPullRequest): Promise<PullRequestState> {
    const base = remote.heads.get(known.base) ?? remote.base;
    const head = remote.heads.get(known.branch);
    const isMerged = (commit: string): Promise<boolean> =>
      this.#mirrors.isMerged(remote.origin, base, commit);
    if (head !== undefined && !(await isMerged(head))) return { head, state: 'open' };
    const mirror = await this.#mirrors.of(remote.origin);
    if (!(await mirror.hasCommits([known.head]))) {
      // Another control plane recorded this head, so our mirror lacks it. If the origin has dropped it too, it was
      // not merged.
      await mirror.fetchRef(await this.access(remote.origin), known.head).catch((error: unknown) => {
        if (!/not our ref|unadvertised object/.test(messageOf(error))) throw error;
      });
      if (!(await mirror.hasCommits([known.head]))) return { head: known.head, state: 'closed' };
    }
    if (head !== undefined && (await mirror.isAncestor(known.head, head))) return { head, state: 'merged' };
    // The branch is gone, or was reset to a commit of the base. The last known head tells whether its work was
    // merged.
    return { head: known.head, state: (await isMerged(known.head)) ? 'merged' : 'closed' };
  }
}
