import type { IncomingHttpHeaders } from 'node:http';
import type { Access, AccessKind } from '../../shared/schemas/claims.ts';
import type { Evidence } from '../../shared/schemas/evidence.ts';
import type { Issue } from '../../shared/schemas/items.ts';
import type { MergeMethod } from '../../shared/schemas/review.ts';
import type { OpenedPullRequest } from '../store/pull-requests.ts';
import type { MemberRow, PullRequestRow, RepositoryRow, Time } from '../store/tables.ts';
import type { Author } from './author.ts';
import type { MergeQueue } from './merge-queue.ts';
import type { CommitChecks } from './statuses.ts';

/**
 * Where a repository and its pull requests live. A forge reads and writes the remote side only, and never
 * touches the records.
 *
 * Every method that returns a promise may use the network, so none is called inside a transaction, and each is
 * safe to repeat. It rejects with a `Failure` when the forge cannot be reached, says no, or is not configured.
 */
export interface Forge {
  /** The value of `forge` in a repository's record. */
  readonly name: Origin['forge'];
  /** The name to use in a sentence. */
  readonly label: string;
  /** False when pull requests exist in our records alone: we number them, and only git can change them. */
  readonly hostsPullRequests: boolean;
  /** Whether a commit status should carry the verdict. */
  readonly writesStatuses: boolean;
  /** Undefined when the forge has none, or when no status is written. */
  readonly mergeQueue: MergeQueue | undefined;
  /** How often each repository is polled. Polling finds every change, so a webhook only makes that sooner. */
  readonly watchMinutes: number;
  readonly webhooks: Webhook[];

  /** The repository's canonical URL and id, so that it is linked once. Undefined for a URL that is not on this forge. */
  locate(url: string): Promise<Place | undefined>;

  /**
   * Fetches, so that the origin's mirror holds every commit returned. Given `needed`, whose first entry is the
   * default branch, it may return only those branches and leave `defaultBranch` undefined.
   */
  branches(origin: Origin, needed?: string[]): Promise<Branches>;

  /** The URL and credential with which a runner reaches the origin. The caller has checked that it may. */
  access(origin: Origin, kind: AccessKind): Promise<Access>;

  /** Rejects with a `Refusal` when there is no such issue. */
  readIssue(origin: Origin, number: number): Promise<ForgeIssue>;

  /** The issues that changed at or after `since`. One request while there are few, and none without issues. */
  listChangedIssues(origin: Origin, since: Time): Promise<ChangedIssues>;

  /**
   * The labels that were set on an issue and its comments, oldest first. It may leave out what is older than `since`.
   * It leaves out a comment that was edited, since a forge lets others than its author do that.
   */
  readIssueEvents(origin: Origin, number: number, since: Time): Promise<IssueEvent[]>;

  /** False only if the issue's title and body are what they were at `time`, by the forge's clock. */
  mayBeEditedSince(origin: Origin, number: number, time: Time, askedBy?: string): Promise<boolean>;

  /** Creates or edits our comment on an issue, so that there is exactly one with this marker. */
  replyOnIssue(origin: Origin, number: number, reply: MarkedComment): Promise<void>;

  /** Opens the pull request from a branch that is ahead of its base, or edits the open one. */
  openPullRequest(remote: RemoteState, draft: PullRequestDraft): Promise<OpenedPullRequest>;

  /**
   * Resolves what a user asked to link: to an existing pull request in any state, or to a branch from which the
   * caller opens one. Rejects with a `Refusal` when the field that this forge needs is missing or names nothing.
   */
  findPullRequest(
    origin: Origin,
    named: NamedPullRequest,
  ): Promise<{ pull: HostedPullRequest } | { branch: string }>;

  /** The state of a pull request that was open, with its head in the mirror. A squash or rebase is `merged` too. */
  followPullRequest(remote: RemoteState, known: KnownPullRequest): Promise<PullRequestState>;

  /** What the forge's own record of an open pull request says now. It fetches nothing, so it suits a poll. */
  pollPullRequest(origin: Origin, known: KnownPullRequest): Promise<Required<PullRequestState>>;

  /** Changes nothing, and rejects with a `Refusal` when the forge can tell beforehand that `merge` would. */
  checkMerge(remote: RemoteState, pull: KnownPullRequest, method: MergeMethod | undefined): Promise<void>;

  /**
   * Merges exactly `pull.head` into its base, and returns the commit that this made, if the forge knows it. A
   * head that is merged already is not merged again. After a `Refusal` with status 409 nothing is merged: see
   * `merge-refusals.ts`.
   */
  merge(remote: RemoteState, pull: KnownPullRequest, request: MergeRequest): Promise<string | undefined>;

  readDiscussion(origin: Origin, pull: KnownPullRequest): Promise<Discussion>;

  /** Creates or edits the pull request's evidence comment, so that there is exactly one and it reads `body`. */
  writeComment(origin: Origin, pull: KnownPullRequest, body: string): Promise<void>;

  readChecks(origin: Origin, commit: string): Promise<CommitChecks>;

  /** Sets the commit status that carries the verdict. */
  writeStatus(origin: Origin, commit: string, evidence: Evidence): Promise<void>;

  /** The member's login on this forge, if they gave one. Logins are compared without regard to case. */
  loginOf(member: MemberRow): string | undefined;

  /** The id of the account that has this login now. Undefined when the forge shows none. */
  accountOf(origin: Origin, login: string): Promise<string | undefined>;
}

/** A route on which a forge reports changes. A signature takes the place of an API key. */
export interface Webhook {
  path: string;
  maxBytes: number;
  /** For the OpenAPI document. No two webhooks share a `securityScheme`. */
  documentation: { summary: string; securityScheme: string; signatureHeader: string };
  /**
   * Checks the signature, and says what to read again. Undefined for a delivery that concerns no repository.
   * Rejects with a `Refusal` when the webhook is not configured, or the delivery is unsigned or malformed.
   */
  receive(headers: IncomingHttpHeaders, readBody: () => Promise<string>): Promise<ChangeNotice | undefined>;
}

/** Where something changed. The change itself is then read from the forge, never from the delivery. */
export interface ChangeNotice extends Place {
  isPush: boolean;
  isIssue: boolean;
  pullNumber: number | undefined;
  commit: string | undefined;
}

/** A forge finds it by `forgeId` where that is known, since `url` may lead to another repository by now. */
export type Origin = Pick<RepositoryRow, 'factory' | 'name' | 'url' | 'forge'> &
  Partial<Pick<RepositoryRow, 'forgeId' | 'firstUrl'>>;

/** Where a repository is on its forge. */
export type Place = Pick<RepositoryRow, 'url' | 'forgeId'>;

export interface Branches {
  /** Where the fetch found the repository, on a forge where it can be renamed or transferred. */
  place?: Place;
  /** Undefined when the origin's HEAD names no branch, or one with no commit. */
  defaultBranch: string | undefined;
  /** Commits by branch name. */
  heads: Map<string, string>;
}

/** A repository's branches as one fetch found them. */
export interface RemoteState extends Branches {
  origin: Origin;
  defaultBranch: string;
  /** The default branch's commit. */
  base: string;
  /** When the fetch began. */
  readAt: Time;
}

export interface ForgeIssue extends Issue {
  title: string;
  /** Markdown, with LF line ends. */
  body: string;
}

/** Its times are by the forge's clock, in UTC. */
export interface ChangedIssues {
  /** When the list was begun. A forge that has no issues to list gives `since`. */
  readAt: Time;
  issues: ChangedIssue[];
}

export interface ChangedIssue {
  number: number;
  /** False for a closed issue, and for a pull request that the forge lists with them. */
  isOpenIssue: boolean;
  labels: string[];
  changedAt: Time;
}

/** `id` is the same at every read, and unique across forges. */
export type IssueEvent = Author & { id: string; at: Time } & ({ label: string } | { text: string });

export interface MarkedComment {
  /** The start of `body`, by which the comment is found again. */
  marker: string;
  body: string;
  /** Once it aborts, another attempt may be writing the comment, so this one makes none. */
  signal?: AbortSignal | undefined;
}

export interface PullRequestDraft extends Pick<
  PullRequestRow,
  'branch' | 'base' | 'head' | 'title' | 'body'
> {
  /** The text that the caller set. An edit changes only this, since a person may have rewritten the rest. */
  given: { title?: string; body?: string };
}

export interface MergeRequest {
  /** By default the first that the repository allows, of `merge`, `squash` and `rebase`. */
  method: MergeMethod | undefined;
  title: string;
  /** A paragraph for the commit's message. */
  note: string | undefined;
  /** The member's name. */
  by: string;
}

export type NamedPullRequest = { number?: number | undefined; branch?: string | undefined };

export type HostedPullRequest = OpenedPullRequest & { number: number };

export type KnownPullRequest = Pick<PullRequestRow, 'number' | 'branch' | 'base' | 'head'>;

/** `followPullRequest` sets `base` only when the pull request was retargeted. */
export type PullRequestState = Pick<PullRequestRow, 'head' | 'state'> & { base?: string };

export interface Discussion {
  /** Oldest first. Leaves out empty comments, those of bots, and approvals with their line comments. */
  comments: ReviewComment[];
  /** The text of each evidence comment that the forge shows. */
  evidence: string[];
}

/** A comment, a review or a line comment on a pull request. */
export interface ReviewComment extends Author {
  /** The same at every read, and unique across forges. */
  id: string;
  text: string;
  at: string;
}
