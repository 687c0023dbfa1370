export type Association = 'OWNER' | 'MEMBER' | 'COLLABORATOR' | 'CONTRIBUTOR' | 'NONE';

export interface Author {
  /** By default it follows from the login. */
  id?: number;
  login: string;
  type: 'User' | 'Bot';
  association: Association;
}

export const MEMBER: Author = { login: 'member', type: 'User', association: 'MEMBER' };
export const OUTSIDER: Author = { login: 'outsider', type: 'User', association: 'NONE' };
export const APP: Author = { login: 'outerlayer[bot]', type: 'Bot', association: 'NONE' };

interface Written {
  id: number;
  /** Of the issue or the pull request. The two share one series. */
  number: number;
  author: Author;
  body: string;
  createdAt: string;
  updatedAt: string;
}

export type Comment = Written;

export interface Issue extends Written {
  title: string;
  state: 'open' | 'closed';
  labels: string[];
  type?: string;
  /** When its body, and its title, last changed. */
  editedAt?: string;
  renamedAt?: string;
}

export interface PullRequest extends Issue {
  branch: string;
  base: string;
  head: string;
  draft: boolean;
  /** The full name of the fork that holds the branch. */
  fork?: string;
  merge?: { commit: string; at: string };
  /** The head and base for which somebody has asked whether it merges. */
  mergeableAskedFor?: string;
}

export interface LabelEvent extends Written {
  event: 'labeled' | 'unlabeled';
  label: string;
}

export interface Review extends Written {
  state: 'APPROVED' | 'CHANGES_REQUESTED' | 'COMMENTED';
  commit: string;
}

export interface ReviewComment extends Written {
  reviewId: number;
  commit: string;
  path: string;
  line: number;
}

export interface Status {
  id: number;
  sha: string;
  context: string;
  state: 'error' | 'failure' | 'pending' | 'success';
  description?: string;
  target_url?: string;
}

export interface CheckRun {
  id: number;
  sha: string;
  name: string;
  /** `null` while it runs. */
  conclusion: 'success' | 'failure' | 'neutral' | 'cancelled' | 'skipped' | 'timed_out' | null;
}

let lastId = 1000;

export function nextId(): number {
  return ++lastId;
}

export function written(number: number, body: string, author: Author): Written {
  return { id: nextId(), number, author, body, createdAt: timestamp(), updatedAt: timestamp() };
}

/** GitHub's times are in whole seconds. */
export function timestamp(time: number = Date.now()): string {
  return new Date(time).toISOString().replace(/\.\d+/, '');
}
