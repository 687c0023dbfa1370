import { z } from 'zod';
import { COMMENT_MARKER } from '../../../shared/evidence/comment.ts';
import type { ControlSettings } from '../../../shared/schemas/settings.ts';
import { coordinatesOn } from '../coordinates.ts';
import { forgeRefused, unlessOutage } from '../errors.ts';
import type { Forge, Origin } from '../forge.ts';
import { hostedPullRequests } from '../hosted.ts';
import { writeMarked } from '../marked-comment.ts';
import { requireCleanMerge } from '../merge-refusals.ts';
import type { Mirrors } from '../mirrors.ts';
import { commitChecks, statusOf, verdictStatus } from '../statuses.ts';
import type { GiteaClient } from './client.ts';
import { ownComments, readDiscussion } from './comments.ts';
import { listChangedIssues, mayBeEditedSince, readIssue, readIssueEvents } from './issues.ts';
import { checkPull, mergePull } from './merge.ts';
import { describePull, openOrEditPull, readPull } from './pulls.ts';
import { Statuses } from './schemas.ts';
import { GiteaServer } from './server.ts';
import { giteaWebhook } from './webhook.ts';

/**
 * Gitea or Forgejo, reached as one account with its access token. Rejects when a file that the settings name is missing
 * or malformed, which stops the server's start.
 */
export async function openGitea({ gitea, watchMinutes }: ControlSettings, mirrors: Mirrors): Promise<Forge> {
  const configured = gitea && (await GiteaServer.open(gitea));
  const server = (): GiteaServer => {
    if (configured) return configured;
    throw forgeRefused(
      'The repository is on Gitea, and this server has no token for it. Set control.gitea in config.json.',
    );
  };
  const apiOf = async (origin: Origin): Promise<GiteaClient> =>
    server().api((await server().follow(origin)).url);
  const replyOnIssue: Forge['replyOnIssue'] = async (origin, number, reply) =>
    writeMarked(ownComments(await apiOf(origin), await server().login(), number), reply);

  return {
    name: 'gitea',
    writesStatuses: gitea?.commitStatus ?? false,
    mergeQueue: undefined,
    watchMinutes: gitea?.watchMinutes ?? watchMinutes,
    webhooks: [giteaWebhook(configured)],

    locate: async (url) => configured && coordinatesOn(configured.site, url) && configured.locate(url),

    async branches(origin, needed) {
      const place = await server().follow(origin);
      return { ...(await mirrors.fetch(origin, server().access(place.url, 'control'), needed)), place };
    },

    /**
     * A token cannot be narrowed to a repository or to reading, so the gateway alone enforces the kind of access. While
     * Gitea is down, a runner may still read what its mirror has.
     */
    async access(origin, kind) {
      const place = server().follow(origin);
      const { url } = (await (kind === 'read' ? unlessOutage(place) : place)) ?? origin;
      return server().access(url, 'runner');
    },

    readIssue: async (origin, number) => readIssue(await apiOf(origin), origin.name, number),
    listChangedIssues: async (origin, since) => listChangedIssues(await apiOf(origin), since),
    readIssueEvents: async (origin, number, since) => readIssueEvents(await apiOf(origin), number, since),
    mayBeEditedSince: async (origin, number, time, askedBy) =>
      mayBeEditedSince(await apiOf(origin), number, time, askedBy),
    replyOnIssue,

    ...hostedPullRequests<GiteaClient>(mirrors, {
      label: 'Gitea',
      withApi: async (origin, use) => use(await apiOf(origin)),
      readPull: async (api, { name }, number) => describePull(name, await readPull(api, number)),
      fetchRef: async (origin, mirror, ref) =>
        mirror.fetchRef(server().access((await server().follow(origin)).url, 'control'), ref),
    }),

    async openPullRequest({ origin }, draft) {
      const pull = await openOrEditPull(await apiOf(origin), draft);
      return { ...describePull(origin.name, pull), head: draft.head };
    },

    async checkMerge(remote, pull, method) {
      await requireCleanMerge(mirrors, remote, pull);
      await checkPull(await apiOf(remote.origin), remote.origin, pull, method);
    },

    async merge(remote, pull, request) {
      await requireCleanMerge(mirrors, remote, pull);
      return mergePull(await apiOf(remote.origin), remote.origin, pull, request);
    },

    readDiscussion: async (origin, { number }) =>
      readDiscussion(await apiOf(origin), await server().login(), number),
    writeComment: (origin, { number }, body) =>
      replyOnIssue(origin, number, { marker: COMMENT_MARKER, body }),

    async readChecks(origin, commit) {
      const { data } = await (await apiOf(origin)).list(`/commits/${commit}/status`, Statuses);
      return commitChecks(data.map(({ status, ...rest }) => ({ ...rest, state: status })));
    },

    async writeStatus(origin, commit, evidence) {
      const api = await apiOf(origin);
      await api.send('POST', `/statuses/${commit}`, statusOf(verdictStatus(evidence)), z.unknown());
    },

    loginOf: (member) => member.gitea?.replace(/^@/, ''),
    accountOf: async (_origin, login) => server().accountOf(login),
  };
}
