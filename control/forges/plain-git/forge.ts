import { messageOf, Refusal } from '../../../shared/errors.ts';
import type { Forge, KnownPullRequest, PullRequestState, RemoteState } from '../forge.ts';
import type { Mirrors } from '../mirrors.ts';
import { mergeAndPush, planMerge } from './merge.ts';
import { recoverCheckouts } from './recovery.ts';
import type { ControlSettings } from '../../../shared/schemas/settings.ts';

/** Any git origin, reached with the account's own access. A pull request exists in our records alone. */
export function openPlainGit({ watchMinutes }: ControlSettings, mirrors: Mirrors): Forge {
  return {
    name: 'git',
    label: 'plain git',
    hostsPullRequests: false,
    writesStatuses: false,
    mergeQueue: undefined,
    watchMinutes,
    webhooks: [],

    locate: async (url) => ({ url, forgeId: null }),
    async branches(origin, needed) {
      await recoverCheckouts((await mirrors.of(origin)).folder);
      return mirrors.fetch(origin, { url: origin.url }, needed);
    },
    access: async ({ url }) => ({ url }),

    async readIssue({ name }) {
      throw new Refusal(
        400,
        'not_on_github',
        `${name} is plain git, which has no issues. Give a title instead.`,
      );
    },
    listChangedIssues: async (_origin, since) => ({ readAt: since, issues: [] }),
    readIssueEvents: async () => [],
    mayBeEditedSince: async () => false,
    replyOnIssue: async () => {},

    async openPullRequest({ origin }, { branch, base, head, title, body }) {
      return { branch, base, head, title, body, repository: origin.name, state: 'open', url: null };
    },
    async findPullRequest({ name }, { branch }) {
      if (branch !== undefined) return { branch };
      throw new Refusal(400, 'bad_request', `${name} is plain git. Name a branch with --branch.`);
    },
    followPullRequest: (remote, known) => followBranch(mirrors, remote, known),
    pollPullRequest: async (_origin, { head, base }) => ({ state: 'open', head, base }),
    async checkMerge(remote, pull, method) {
      await planMerge((await mirrors.of(remote.origin)).folder, remote, pull, method);
    },
    merge: (remote, pull, request) => mergeAndPush(mirrors, remote, pull, request),

    readDiscussion: async () => ({ comments: [], evidence: [] }),
    /** The caller stores the comment in our records, which is the only place that it is shown from. */
    writeComment: async () => {},
    readChecks: async () => ({ checks: [], status: undefined }),
    writeStatus: async () => {},
    loginOf: () => undefined,
    accountOf: async () => undefined,
  };
}

async function followBranch(
  mirrors: Mirrors,
  remote: RemoteState,
  known: KnownPullRequest,
): Promise<PullRequestState> {
  const base = remote.heads.get(known.base) ?? remote.base;
  const head = remote.heads.get(known.branch);
  const isMerged = (commit: string): Promise<boolean> => mirrors.isMerged(remote.origin, base, commit);
  if (head !== undefined && !(await isMerged(head))) return { head, state: 'open' };
  const mirror = await mirrors.of(remote.origin);
  if (!(await mirror.hasCommits([known.head]))) {
    // Another control plane recorded this head, so our mirror lacks it. If the origin has dropped it too, it was
    // not merged.
    await mirror.fetchRef({ url: remote.origin.url }, known.head).catch((error: unknown) => {
      if (!/not our ref|unadvertised object/.test(messageOf(error))) throw error;
    });
    if (!(await mirror.hasCommits([known.head]))) return { head: known.head, state: 'closed' };
  }
  if (head !== undefined && (await mirror.isAncestor(known.head, head))) return { head, state: 'merged' };
  // The branch is gone, or was reset to a commit of the base. The last known head tells whether its work was
  // merged.
  return { head: known.head, state: (await isMerged(known.head)) ? 'merged' : 'closed' };
}
