import type { IncomingMessage, ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { permits, reaches } from './app.ts';
import type { GitHub } from './index.ts';

/** Answers the one query that the product makes: when an issue was last edited. A refusal has the status 200. */
export async function serveGraphql(github: GitHub, request: IncomingMessage, response: ServerResponse) {
  const { query, variables } = JSON.parse(await text(request));
  if (!/lastEditedAt.*RENAMED_TITLE_EVENT/s.test(query)) throw new Error('the stand-in has no such query');
  const token = github.app.liveToken(request.headers.authorization?.split(' ')[1] ?? '');
  const repository = github.find(`${variables.owner}/${variables.repo}`);
  const mayRead =
    token && repository && reaches(token, repository) && permits(token.permissions, 'issues:read');
  const topic = mayRead ? repository.topic(variables.number) : undefined;
  const nodes = topic?.renamedAt ? [{ createdAt: topic.renamedAt }] : [];
  const reply = topic
    ? { data: { repository: { issue: { lastEditedAt: topic.editedAt ?? null, timelineItems: { nodes } } } } }
    : {
        data: { repository: null },
        errors: [{ type: 'NOT_FOUND', message: 'Could not resolve to an Issue.' }],
      };
  response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(reply));
}
