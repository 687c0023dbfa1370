import { z } from 'zod';
import { Refusal } from '../../../shared/errors.ts';
import { COMMENT_MARKER } from '../../../shared/evidence/comment.ts';
import type { Access, AccessKind } from '../../../shared/schemas/claims.ts';
import type { Evidence } from '../../../shared/schemas/evidence.ts';
import type { ForgeCheck } from '../../../shared/schemas/items.ts';
import type { MergeMethod } from '../../../shared/schemas/review.ts';
import type { ControlSettings } from '../../../shared/schemas/settings.ts';
import type { OpenedPullRequest } from '../../store/pull-requests.ts';
import type { MemberRow, Time } from '../../store/tables.ts';
import { coordinatesOn } from '../coordinates.ts';
import { notFound, unlessOutage } from '../errors.ts';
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
  Place,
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
import { Statuses } from './schemas.ts';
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

  async locate(url: string): Promise<Place | undefined> {
    const server = this.#configured;
    return server && coordinatesOn(server.site, url) && server.locate(url);
  }

  async branches(origin: Origin, needed?: string[]): Promise<Branches> {
    const place = await this.#server.follow(origin);
    return {
      ...(await this.#mirrors.fetch(origin, this.#server.access(place.url, 'control'), needed)),
      place,
    };
  }

  /**
   * A token cannot be narrowed to a repository or to reading, so the gateway alone enforces the kind of access. While
   * Gitea is down, a runner may still read what its mirror has.
   */
  async access(origin: Origin, kind: AccessKind): Promise<Access> {
    const place = this.#server.follow(origin);
    const { url } = (await (kind === 'read' ? unlessOutage(place) : place)) ?? origin;
    return this.#server.access(url, 'runner');
  }

  async readIssue(origin: Origin, number: number): Promise<ForgeIssue> {
    return readIssue(await this.#api(origin), origin.name, number);
  }

  async listChangedIssues(origin: Origin, since: Time): Promise<ChangedIssues> {
    return listChangedIssues(await this.#api(origin), since);
  }

  async readIssueEvents(origin: Origin, number: number, since: Time): Promise<IssueEvent[]> {
    return readIssueEvents(await this.#api(origin), number, since);
  }

  async mayBeEditedSince(origin: Origin, number: number, time: Time, askedBy?: string): Promise<boolean> {
    return mayBeEditedSince(await this.#api(origin), number, time, askedBy);
  }

  async replyOnIssue(origin: Origin, number: number, reply: MarkedComment): Promise<void> {
    await writeMarked(await this.#api(origin), await this.#server.login(), number, reply);
  }

  async openPullRequest({ origin }: RemoteState, draft: PullRequestDraft): Promise<OpenedPullRequest> {
    return {
      ...describePull(origin.name, await openOrEditPull(await this.#api(origin), draft)),
      head: draft.head,
    };
  }

  async findPullRequest(origin: Origin, { number }: NamedPullRequest): Promise<{ pull: HostedPullRequest }> {
    if (number === undefined)
      throw new Refusal(400, 'bad_request', `${origin.name} is on Gitea. Give the pull request's number.`);
    const missing = notFound(origin.name, `pull request ${number}`);
    return {
      pull: describePull(origin.name, await readPull(await this.#api(origin), number).catch(missing)),
    };
  }

  followPullRequest(remote: RemoteState, known: KnownPullRequest): Promise<PullRequestState> {
    const { origin } = remote;
    return followHosted(remote, known, this.pollPullRequest(origin, known), async (commit) => {
      const mirror = await this.#mirrors.of(origin);
      if (await mirror.hasCommits([commit])) return;
      const { url } = await this.#server.follow(origin);
      await mirror.fetchRef(this.#server.access(url, 'control'), `refs/pull/${known.number}/head`);
    });
  }

  async pollPullRequest(origin: Origin, { number }: KnownPullRequest): Promise<Required<PullRequestState>> {
    const { state, head, base } = describePull(origin.name, await readPull(await this.#api(origin), number));
    return { state, head, base };
  }

  async checkMerge(
    remote: RemoteState,
    pull: KnownPullRequest,
    method: MergeMethod | undefined,
  ): Promise<void> {
    await requireCleanMerge(this.#mirrors, remote, pull);
    await checkPull(await this.#api(remote.origin), remote.origin, pull, method);
  }

  async merge(
    remote: RemoteState,
    pull: KnownPullRequest,
    request: MergeRequest,
  ): Promise<string | undefined> {
    await requireCleanMerge(this.#mirrors, remote, pull);
    return mergePull(await this.#api(remote.origin), remote.origin, pull, request);
  }

  async readDiscussion(origin: Origin, { number }: KnownPullRequest): Promise<Discussion> {
    return readDiscussion(await this.#api(origin), await this.#server.login(), number);
  }

  async writeComment(origin: Origin, { number }: KnownPullRequest, body: string): Promise<void> {
    await writeMarked(await this.#api(origin), await this.#server.login(), number, {
      marker: COMMENT_MARKER,
      body,
    });
  }

  async readChecks(origin: Origin, commit: string): Promise<ForgeCheck[]> {
    const { data } = await (await this.#api(origin)).list(`/commits/${commit}/status`, Statuses);
    return data
      .filter(({ context }) => context !== OWN_CONTEXT)
      .map(({ context, status }) => checkOf(context, status))
      .sort((a, b) => a.name.localeCompare(b.name));
  }

  async writeStatus(origin: Origin, commit: string, evidence: Evidence): Promise<void> {
    await (
      await this.#api(origin)
    ).send('POST', `/statuses/${commit}`, statusOf(verdictStatus(evidence)), z.unknown());
  }

  loginOf({ gitea }: MemberRow): string | undefined {
    return gitea?.replace(/^@/, '');
  }

  async accountOf(_origin: Origin, login: string): Promise<string | undefined> {
    return this.#server.accountOf(login);
  }

  async #api(origin: Origin): Promise<GiteaClient> {
    return this.#server.api((await this.#server.follow(origin)).url);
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
