import type { Access, AccessKind } from '../../shared/schemas/claims.ts';
import type { OpenedPullRequest } from '../store/pull-requests.ts';
import type { PullRequestRow, RepositoryRow, Time } from '../store/tables.ts';

export type Origin = Pick<RepositoryRow, 'factory' | 'name' | 'url' | 'forge'>;

export interface Branches {
  /** Absent when the origin names none, or names one with no commit. */
  defaultBranch: string | undefined;
  /** Commits by branch name. */
  heads: Map<string, string>;
}

/** A repository at one moment. */
export interface Reading extends Branches {
  origin: Origin;
  defaultBranch: string;
  /** The default branch's commit. */
  base: string;
  /** When the reading began. */
  readAt: Time;
}

export interface PullRequestDraft extends Pick<
  PullRequestRow,
  'branch' | 'base' | 'head' | 'title' | 'body'
> {
  /** The text that was asked for. An edit changes no other, since a person may have rewritten it on the forge. */
  given: { title?: string; body?: string };
}

export type KnownPullRequest = Pick<PullRequestRow, 'number' | 'branch' | 'base' | 'head'>;
/** It has a `base` when the pull request was given another. */
export type PullRequestState = Pick<PullRequestRow, 'head' | 'state'> & { base?: string };

/**
 * Where a repository and its pull requests live. Every method may use the network, so none is called in a
 * transaction, and each can be repeated. A forge that cannot be reached throws a `Failure`.
 */
export interface Forge {
  /**
   * Fetches, so that the origin's mirror holds every commit returned. With `needed`, which starts with the default
   * branch, it may return those alone and name no default.
   */
  branches(origin: Origin, needed?: string[]): Promise<Branches>;
  /** How a runner reaches the origin. The caller has decided that it may. */
  access(origin: Origin, kind: AccessKind): Promise<Access>;
  /** Opens the pull request from a branch that is ahead of its base, or edits the open one. */
  openPullRequest(reading: Reading, draft: PullRequestDraft): Promise<OpenedPullRequest>;
  /** What became of a pull request that was open. `merged` includes a squash and a rebase. */
  followPullRequest(reading: Reading, known: KnownPullRequest): Promise<PullRequestState>;
  /** Makes the pull request's one evidence comment read `body`. */
  writeComment(origin: Origin, pull: KnownPullRequest, body: string): Promise<void>;
}
