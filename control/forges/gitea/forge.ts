import { z } from 'zod';
import { Refusal } from '../../../shared/errors.ts';
import { COMMENT_MARKER } from '../../../shared/evidence/comment.ts';
import type { Access } from '../../../shared/schemas/claims.ts';
import type { Evidence } from '../../../shared/schemas/evidence.ts';
import type { ForgeCheck } from '../../../shared/schemas/items.ts';
import type { MergeMethod } from '../../../shared/schemas/review.ts';
import type { ControlSettings } from '../../../shared/schemas/settings.ts';
import type { OpenedPullRequest } from '../../store/pull-requests.ts';
import type { MemberRow, Time } from '../../store/tables.ts';
import { cloneUrlOn, coordinatesOn } from '../coordinates.ts';
import { ForgeRefusal, notFound } from '../errors.ts';
import { followHosted } from '../follow-hosted.ts';
import type {
  Branches,
  ChangedIssues,
  Discussion,
  Forge,
  ForgeIssue,
  HostedPullRequest,
  IssueEvent,
  KnownPullRequest,
  MarkedComment,
  MergeRequest,
  NamedPullRequest,
  Origin,
  PullRequestDraft,
  PullRequestState,
  RemoteState,
  Webhook,
} from '../forge.ts';
import { requireCleanMerge } from '../merge-refusals.ts';
import type { Mirrors } from '../mirrors.ts';
import { checkOf, OWN_CONTEXT, statusOf, verdictStatus } from '../statuses.ts';
import type { GiteaClient } from './client.ts';
import { readDiscussion, writeMarked } from './comments.ts';
import { listChangedIssues, mayBeEditedSince, readIssue, readIssueEvents } from './issues.ts';
import { checkPull, mergePull } from './merge.ts';
import { describePull, openOrEditPull, readPull } from './pulls.ts';
import { Repository, Statuses } from './schemas.ts';
import { GiteaServer } from './server.ts';
import { giteaWebhook } from './webhook.ts';

/** Rejects when a file that the settings name is missing or malformed, which stops the server's start. */
export async function openGitea({ gitea, watchMinutes }: ControlSettings, mirrors: Mirrors): Promise<Forge> {
  const server = gitea && (await GiteaServer.open(gitea));
  return new GiteaForge(server, mirrors, gitea?.watchMinutes ?? watchMinutes);
}

/** Gitea or Forgejo, reached as one account with its access token. */
class GiteaForge implements Forge {
  readonly name = 'gitea';
  readonly label = 'Gitea';
  readonly hostsPullRequests = true;
  readonly mergeQueue = undefined;
  readonly writesStatuses: boolean;
  readonly watchMinutes: number;
  readonly webhooks: Webhook[];
  readonly #configured: GiteaServer | undefined;
  readonly #mirrors: Mirrors;

  /** `server` is undefined unless `control.gitea` is set. */
  constructor(server: GiteaServer | undefined, mirrors: Mirrors, watchMinutes: number) {
    this.#configured = server;
    this.#mirrors = mirrors;
    this.watchMinutes = watchMinutes;
    this.writesStatuses = server?.settings.commitStatus ?? false;
    this.webhooks = [giteaWebhook(server)];
  }

  async locate(url: string): Promise<string | undefined> {
    const server = this.#configured;
    if (!server || !coordinatesOn(server.site, url)) return undefined;
    const { owner, name } = await server.api(url).get('', Repository);
    return cloneUrlOn(server.site, { owner: owner.login, repo: name });
  }

  /** After a failed fetch the API is asked too. Unlike git, it tells an outage from a bad token, lost access or a new name. */
  async branches(origin: Origin, needed?: string[]): Promise<Branches> {
    const access = this.#server.access(origin.url, 'control');
    return this.#mirrors.fetch(origin, access, needed).catch(async (error: unknown) => {
      const url = await this.locate(origin.url);
      if (url?.toLowerCase() === origin.url.toLowerCase()) throw error;
      // Git follows no redirect while it carries the token.
      throw new ForgeRefusal(
        301,
        `${origin.name} has moved on Gitea. Run "outerlayer repo remove ${origin.name}", and then "outerlayer repo add ${url} --name ${origin.name}".`,
      );
    });
  }

  /** A token cannot be narrowed to a repository or to reading, so the gateway alone enforces the kind of access. */
  async access({ url }: Origin): Promise<Access> {
    return this.#server.access(url, 'runner');
  }

  async readIssue(origin: Origin, number: number): Promise<ForgeIssue> {
    return readIssue(this.#api(origin), origin.name, number);
  }

  async listChangedIssues(origin: Origin, since: Time): Promise<ChangedIssues> {
    return listChangedIssues(this.#api(origin), since);
  }

  async readIssueEvents(origin: Origin, number: number, since: Time): Promise<IssueEvent[]> {
    return readIssueEvents(this.#api(origin), number, since);
  }

  async mayBeEditedSince(origin: Origin, number: number, time: Time): Promise<boolean> {
    return mayBeEditedSince(this.#api(origin), number, time);
  }

  async replyOnIssue(origin: Origin, number: number, reply: MarkedComment): Promise<void> {
    await writeMarked(this.#api(origin), await this.#server.login(), number, reply);
  }

  async openPullRequest({ origin }: RemoteState, draft: PullRequestDraft): Promise<OpenedPullRequest> {
    return { ...describePull(origin.name, await openOrEditPull(this.#api(origin), draft)), head: draft.head };
  }

  async findPullRequest(origin: Origin, { number }: NamedPullRequest): Promise<{ pull: HostedPullRequest }> {
    if (number === undefined)
      throw new Refusal(400, 'bad_request', `${origin.name} is on Gitea. Give the pull request's number.`);
    const missing = notFound(origin.name, `pull request ${number}`);
    return { pull: describePull(origin.name, await readPull(this.#api(origin), number).catch(missing)) };
  }

  followPullRequest(remote: RemoteState, known: KnownPullRequest): Promise<PullRequestState> {
    const { origin } = remote;
    return followHosted(remote, known, this.pollPullRequest(origin, known), async (commit) => {
      const mirror = await this.#mirrors.of(origin);
      if (await mirror.hasCommits([commit])) return;
      await mirror.fetchRef(this.#server.access(origin.url, 'control'), `refs/pull/${known.number}/head`);
    });
  }

  async pollPullRequest(origin: Origin, { number }: KnownPullRequest): Promise<Required<PullRequestState>> {
    const { state, head, base } = describePull(origin.name, await readPull(this.#api(origin), number));
    return { state, head, base };
  }

  async checkMerge(
    remote: RemoteState,
    pull: KnownPullRequest,
    method: MergeMethod | undefined,
  ): Promise<void> {
    await requireCleanMerge(this.#mirrors, remote, pull);
    await checkPull(this.#api(remote.origin), remote.origin, pull, method);
  }

  async merge(
    remote: RemoteState,
    pull: KnownPullRequest,
    request: MergeRequest,
  ): Promise<string | undefined> {
    await requireCleanMerge(this.#mirrors, remote, pull);
    return mergePull(this.#api(remote.origin), remote.origin, pull, request);
  }

  async readDiscussion(origin: Origin, { number }: KnownPullRequest): Promise<Discussion> {
    return readDiscussion(this.#api(origin), await this.#server.login(), number);
  }

  async writeComment(origin: Origin, { number }: KnownPullRequest, body: string): Promise<void> {
    await writeMarked(this.#api(origin), await this.#server.login(), number, {
      marker: COMMENT_MARKER,
      body,
    });
  }

  async readChecks(origin: Origin, commit: string): Promise<ForgeCheck[]> {
    const { data } = await this.#api(origin).list(`/commits/${commit}/status`, Statuses);
    return data
      .filter(({ context }) => context !== OWN_CONTEXT)
      .map(({ context, status }) => checkOf(context, status))
      .sort((a, b) => a.name.localeCompare(b.name));
  }

  async writeStatus(origin: Origin, commit: string, evidence: Evidence): Promise<void> {
    await this.#api(origin).send(
      'POST',
      `/statuses/${commit}`,
      statusOf(verdictStatus(evidence)),
      z.unknown(),
    );
  }

  loginOf({ gitea }: MemberRow): string | undefined {
    return gitea?.replace(/^@/, '');
  }

  #api({ url }: Origin): GiteaClient {
    return this.#server.api(url);
  }

  get #server(): GiteaServer {
    if (this.#configured) return this.#configured;
    throw new Refusal(
      424,
      'forge_refused',
      'The repository is on Gitea, and this server has no token for it. Set control.gitea in config.json.',
    );
  }
}
