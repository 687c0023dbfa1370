import { COMMENT_MARKER } from '../../../shared/evidence/comment.ts';
import type { Access } from '../../../shared/schemas/claims.ts';
import type { ControlSettings } from '../../../shared/schemas/settings.ts';
import { forgeRefused, unlessMissing } from '../errors.ts';
import type { Forge, Origin, Place } from '../forge.ts';
import { hostedPullRequests } from '../hosted.ts';
import { writeMarked } from '../marked-comment.ts';
import { requireCleanMerge } from '../merge-refusals.ts';
import type { Mirrors } from '../mirrors.ts';
import { verdictStatus } from '../statuses.ts';
import { cloneUrl, coordinatesOf } from './address.ts';
import type { GitHubApp, Identity, Session } from './app.ts';
import { readChecks, writeStatus } from './checks.ts';
import { listComments, markedAmong, ownComments } from './comments.ts';
import { listChangedIssues, mayBeEditedSince, readIssue, readIssueEvents } from './issue.ts';
import { gitHubMergeQueue } from './merge-queue.ts';
import { checkPull, mergePull } from './merge.ts';
import { openApp } from './open-app.ts';
import { describePull, openOrEditPull, readPull } from './pulls.ts';
import { readReviewComments } from './review-comments.ts';
import { gitHubWebhook } from './webhook.ts';

/** For this long after it was made, git is told to try a token again that GitHub refuses. */
const NEW_TOKEN_MS = 10_000;

/** GitHub, reached as the App. Heads and conflicts come from git, since the API lags behind a push. */
export async function openGitHub(
  { github, watchMinutes }: ControlSettings,
  mirrors: Mirrors,
): Promise<Forge> {
  const configured = github && (await openApp(github));
  const app = (): GitHubApp => {
    if (configured) return configured;
    throw forgeRefused(
      'The repository is on GitHub, and this server has no GitHub App. Set control.github in config.json.',
    );
  };
  /** Calls the API with the token that stays in the control plane. */
  const asApp = async <Result>(origin: Origin, use: (session: Session) => Promise<Result>): Promise<Result> =>
    app().with(origin, 'control', use);
  const placeOf = ({ id, at }: Identity): Place => ({
    url: cloneUrl(app().settings, at),
    forgeId: String(id),
  });
  const accessOf = ({ at, token, issuedAt }: Session): Access => ({
    url: cloneUrl(app().settings, at),
    authorization: `Basic ${btoa(`x-access-token:${token}`)}`,
    ...(Date.now() < issuedAt + NEW_TOKEN_MS && { isNew: true }),
  });

  return {
    name: 'github',
    writesStatuses: github?.commitStatus ?? false,
    mergeQueue: github?.commitStatus ? gitHubMergeQueue(app(), mirrors) : undefined,
    watchMinutes: github?.watchMinutes ?? watchMinutes,
    webhooks: [gitHubWebhook(configured)],

    async locate(url) {
      const at = github && coordinatesOf(github, url);
      return at && placeOf(await app().identify(at));
    },

    branches: async (origin, needed) =>
      app().withName(origin, 'read', async (session) => ({
        ...(await mirrors.fetch(origin, accessOf(session), needed)),
        place: placeOf(session),
      })),

    /** Tests the token first, since a runner cannot tell a revoked token from a suspended installation. */
    access: async (origin, kind) => app().withName(origin, kind, async (session) => accessOf(session)),

    readIssue: (origin, number) => asApp(origin, (session) => readIssue(session, origin.name, number)),
    listChangedIssues: (origin, since) => asApp(origin, (session) => listChangedIssues(session, since)),
    readIssueEvents: (origin, number) => asApp(origin, (session) => readIssueEvents(session, number)),
    mayBeEditedSince: async (origin, number, time) =>
      app().withName(origin, 'control', (session) => mayBeEditedSince(session, number, time)),

    async replyOnIssue(origin, number, reply) {
      const login = await app().login();
      await app().with(origin, 'reply', (session) => writeMarked(ownComments(session, login, number), reply));
    },

    ...hostedPullRequests<Session>(mirrors, {
      label: 'GitHub',
      withApi: asApp,
      readPull: async (session, { name }, number) => describePull(name, await readPull(session, number)),
      fetchRef: (origin, mirror, ref) =>
        app().withName(origin, 'read', (session) => mirror.fetchRef(accessOf(session), ref)),
    }),

    async openPullRequest({ origin }, draft) {
      const pull = await app().withName(origin, 'control', (session) => openOrEditPull(session, draft));
      return { ...describePull(origin.name, pull), head: draft.head };
    },

    async checkMerge(remote, pull, method) {
      await requireCleanMerge(mirrors, remote, pull);
      await app().with(remote.origin, 'merge', (session) => checkPull(session, remote.origin, pull, method));
    },

    async merge(remote, pull, request) {
      await requireCleanMerge(mirrors, remote, pull);
      return app().with(remote.origin, 'merge', (session) =>
        mergePull(session, remote.origin, pull, request),
      );
    },

    readDiscussion: (origin, { number }) =>
      asApp(origin, async (session) => {
        const comments = await listComments(session, number);
        return {
          comments: await readReviewComments(session, number, comments),
          evidence: markedAmong(comments, await app().login(), COMMENT_MARKER).map(({ body = '' }) => body),
        };
      }),

    async writeComment(origin, { number }, body) {
      const login = await app().login();
      await asApp(origin, (session) =>
        writeMarked(ownComments(session, login, number), { marker: COMMENT_MARKER, body }),
      );
    },

    readChecks: (origin, commit) => asApp(origin, (session) => readChecks(session, commit)),
    writeStatus: (origin, commit, evidence) =>
      asApp(origin, (session) => writeStatus(session, commit, verdictStatus(evidence))),

    loginOf: (member) => member.github?.replace(/^@/, ''),

    async accountOf(origin, username) {
      const user = await asApp(origin, ({ client }) =>
        unlessMissing(client.request('GET /users/{username}', { username })),
      );
      return user?.data.id.toString();
    },
  };
}
