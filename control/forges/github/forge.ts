import { Refusal } from '../../../shared/errors.ts';
import { COMMENT_MARKER } from '../../../shared/evidence/comment.ts';
import type { Access, AccessKind } from '../../../shared/schemas/claims.ts';
import type { Evidence } from '../../../shared/schemas/evidence.ts';
import { cloneUrl, coordinatesOf } from './address.ts';
import type { GitHubApp, Identity, Session } from './app.ts';
import { readChecks, writeStatus } from './checks.ts';
import { listComments, markedAmong, writeMarked } from './comments.ts';
import { notFound, unlessMissing } from '../errors.ts';
import { followHosted } from '../follow-hosted.ts';
import { verdictStatus } from '../statuses.ts';
import { GitHubMergeQueue } from './merge-queue.ts';
import { describePull, openOrEditPull, readPull, stateOf } from './pulls.ts';
import type { OpenedPullRequest } from '../../store/pull-requests.ts';
import type {
  ChangedIssues,
  Discussion,
  IssueEvent,
  MarkedComment,
  NamedPullRequest,
  ForgeIssue,
  HostedPullRequest,
  Webhook,
  Branches,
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
import { checkPull, mergePull } from './merge.ts';
import { requireCleanMerge } from '../merge-refusals.ts';
import type { MergeMethod } from '../../../shared/schemas/review.ts';
import { listChangedIssues, mayBeEditedSince, readIssue, readIssueEvents } from './issue.ts';
import { readReviewComments } from './review-comments.ts';
import { gitHubWebhook } from './webhook.ts';
import type { MemberRow, Time } from '../../store/tables.ts';
import type { ForgeCheck } from '../../../shared/schemas/items.ts';

/** For this long after it was made, git is told to try a token again that GitHub refuses. */
const NEW_TOKEN_MS = 10_000;

/** GitHub, reached as the App. Heads and conflicts come from git, since the API lags behind a push. */
export class GitHubForge implements Forge {
  readonly name = 'github';
  readonly label = 'GitHub';
  readonly hostsPullRequests = true;
  readonly writesStatuses: boolean;
  readonly mergeQueue: GitHubMergeQueue | undefined;
  readonly watchMinutes: number;
  readonly webhooks: Webhook[];
  readonly #configuredApp: GitHubApp | undefined;
  readonly #mirrors: Mirrors;

  /** `app` is undefined unless `control.github` is set. */
  constructor(app: GitHubApp | undefined, mirrors: Mirrors, watchMinutes: number) {
    this.#configuredApp = app;
    this.#mirrors = mirrors;
    this.watchMinutes = watchMinutes;
    this.writesStatuses = app?.settings.commitStatus ?? false;
    this.mergeQueue = app && this.writesStatuses ? new GitHubMergeQueue(app, mirrors) : undefined;
    this.webhooks = [gitHubWebhook(app)];
  }

  async branches(origin: Origin, needed?: string[]): Promise<Branches> {
    return this.#app.withName(origin, 'read', async (session) => ({
      ...(await this.#mirrors.fetch(origin, this.#accessOf(session), needed)),
      place: this.#placeOf(session),
    }));
  }

  /**
   * Tests the token before handing it out, since a runner cannot tell a revoked token from a suspended
   * installation.
   */
  async access(origin: Origin, kind: AccessKind): Promise<Access> {
    return this.#app.withName(origin, kind, async (session) => this.#accessOf(session));
  }

  async openPullRequest({ origin }: RemoteState, draft: PullRequestDraft): Promise<OpenedPullRequest> {
    const pull = await this.#app.withName(origin, 'control', (session) => openOrEditPull(session, draft));
    return { ...describePull(origin.name, pull), head: draft.head };
  }

  followPullRequest(remote: RemoteState, known: KnownPullRequest): Promise<PullRequestState> {
    return followHosted(remote, known, this.pollPullRequest(remote.origin, known), (commit) =>
      this.#fetchHead(remote.origin, known.number, commit),
    );
  }

  async checkMerge(
    remote: RemoteState,
    pull: KnownPullRequest,
    method: MergeMethod | undefined,
  ): Promise<void> {
    await requireCleanMerge(this.#mirrors, remote, pull);
    await this.#app.with(remote.origin, 'merge', (session) =>
      checkPull(session, remote.origin, pull, method),
    );
  }

  async merge(
    remote: RemoteState,
    pull: KnownPullRequest,
    request: MergeRequest,
  ): Promise<string | undefined> {
    await requireCleanMerge(this.#mirrors, remote, pull);
    return this.#app.with(remote.origin, 'merge', (session) =>
      mergePull(session, remote.origin, pull, request),
    );
  }

  async writeComment(origin: Origin, { number }: KnownPullRequest, body: string): Promise<void> {
    const login = await this.#app.login();
    await this.#asApp(origin, (session) =>
      writeMarked(session, login, number, { marker: COMMENT_MARKER, body }),
    );
  }

  async readIssue(origin: Origin, number: number): Promise<ForgeIssue> {
    return this.#asApp(origin, (session) => readIssue(session, origin.name, number));
  }

  async listChangedIssues(origin: Origin, since: Time): Promise<ChangedIssues> {
    return this.#asApp(origin, (session) => listChangedIssues(session, since));
  }

  async readIssueEvents(origin: Origin, number: number): Promise<IssueEvent[]> {
    return this.#asApp(origin, (session) => readIssueEvents(session, number));
  }

  async mayBeEditedSince(origin: Origin, number: number, time: Time): Promise<boolean> {
    return this.#app.withName(origin, 'control', (session) => mayBeEditedSince(session, number, time));
  }

  async replyOnIssue(origin: Origin, number: number, reply: MarkedComment): Promise<void> {
    const login = await this.#app.login();
    await this.#app.with(origin, 'reply', (session) => writeMarked(session, login, number, reply));
  }

  async findPullRequest(origin: Origin, { number }: NamedPullRequest): Promise<{ pull: HostedPullRequest }> {
    if (number === undefined)
      throw new Refusal(400, 'bad_request', `${origin.name} is on GitHub. Give the pull request's number.`);
    const pull = await this.#asApp(origin, (session) =>
      readPull(session, number).catch(notFound(origin.name, `pull request ${number}`)),
    );
    return { pull: describePull(origin.name, pull) };
  }

  async pollPullRequest(origin: Origin, { number }: KnownPullRequest): Promise<Required<PullRequestState>> {
    const pull = await this.#asApp(origin, (session) => readPull(session, number));
    return { state: stateOf(pull), head: pull.head.sha, base: pull.base.ref };
  }

  async readDiscussion(origin: Origin, { number }: KnownPullRequest): Promise<Discussion> {
    return this.#asApp(origin, async (session) => {
      const comments = await listComments(session, number);
      return {
        comments: await readReviewComments(session, number, comments),
        hasEvidenceComment: markedAmong(comments, await this.#app.login(), COMMENT_MARKER) !== undefined,
      };
    });
  }

  async readChecks(origin: Origin, commit: string): Promise<ForgeCheck[]> {
    return this.#asApp(origin, (session) => readChecks(session, commit));
  }

  async writeStatus(origin: Origin, commit: string, evidence: Evidence): Promise<void> {
    return this.#asApp(origin, (session) => writeStatus(session, commit, verdictStatus(evidence)));
  }

  async locate(url: string): Promise<Place | undefined> {
    const at = this.#configuredApp && coordinatesOf(this.#configuredApp.settings, url);
    return at && this.#placeOf(await this.#app.identify(at));
  }

  loginOf({ github }: MemberRow): string | undefined {
    return github?.replace(/^@/, '');
  }

  async accountOf(origin: Origin, username: string): Promise<string | undefined> {
    const user = await this.#asApp(origin, ({ client }) =>
      unlessMissing(client.request('GET /users/{username}', { username })),
    );
    return user?.data.id.toString();
  }

  get #app(): GitHubApp {
    if (this.#configuredApp) return this.#configuredApp;
    throw new Refusal(
      424,
      'forge_refused',
      'The repository is on GitHub, and this server has no GitHub App. Set control.github in config.json.',
    );
  }

  /** Calls the API with the token that stays in the control plane. */
  #asApp<Result>(origin: Origin, use: (session: Session) => Promise<Result>): Promise<Result> {
    return this.#app.with(origin, 'control', use);
  }

  async #fetchHead(origin: Origin, number: number, commit: string): Promise<void> {
    const mirror = await this.#mirrors.of(origin);
    if (await mirror.hasCommits([commit])) return;
    await this.#app.withName(origin, 'read', (session) =>
      mirror.fetchRef(this.#accessOf(session), `refs/pull/${number}/head`),
    );
  }

  #placeOf({ id, at }: Identity): Place {
    return { url: cloneUrl(this.#app.settings, at), forgeId: String(id) };
  }

  #accessOf({ at, token, issuedAt }: Session): Access {
    return {
      url: cloneUrl(this.#app.settings, at),
      authorization: `Basic ${btoa(`x-access-token:${token}`)}`,
      ...(Date.now() < issuedAt + NEW_TOKEN_MS && { isNew: true }),
    };
  }
}
