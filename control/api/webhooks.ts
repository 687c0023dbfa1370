import type { FastifyInstance } from 'fastify';
import { messageOf, Refusal } from '../../shared/errors.ts';
import type { WatchRequest } from '../../shared/temporal/contracts.ts';
import { CONTROL_QUEUE, WATCH_WORKFLOW, watchWorkflowId } from '../../shared/temporal/names.ts';
import type { ChangeNotice, Forge } from '../forges/forge.ts';
import { clientOf } from '../namespaces.ts';
import type { Services } from '../services.ts';
import { openPullRequestsOf } from '../store/pull-requests.ts';
import { repositoriesAt } from '../store/repositories.ts';
import { newId } from '../store/values.ts';
import { wholeBody } from './bounded-body.ts';

/** A forge may wait as little as ten seconds for the answer. */
const START_MS = 5000;

/** Adds each forge's webhooks. They are not in the table of routes, since a signature replaces the API key. */
export function addWebhooks(scope: FastifyInstance, services: Services): void {
  // A signature covers the exact bytes, so the body is left unparsed.
  scope.removeAllContentTypeParsers();
  scope.addContentTypeParser('*', (_request, _stream, done) => done(null));
  for (const forge of services.forges.all) {
    for (const webhook of forge.webhooks) {
      scope.post(webhook.path, async ({ headers, raw }, reply) => {
        const notice = await webhook.receive(headers, async () =>
          (await wholeBody(raw, webhook.maxBytes, 'A delivery')).toString(),
        );
        const requests = notice ? await watchRequestsFor(services, forge, notice) : [];
        await Promise.all(requests.map((request) => startWatch(services, forge, request)));
        return reply.status(202).send({});
      });
    }
  }
}

/** One request for each factory that links the repository and is affected by the change. */
async function watchRequestsFor(
  { db }: Services,
  forge: Forge,
  notice: ChangeNotice,
): Promise<WatchRequest[]> {
  const requests: WatchRequest[] = [];
  for (const repository of await repositoriesAt(db, { ...notice, forge: forge.name })) {
    const pulls = (await openPullRequestsOf(db, repository))
      .filter(({ number, head }) => number === notice.pullNumber || head === notice.commit)
      .map(({ number }) => number);
    if (notice.isPush || notice.isIssue || pulls.length > 0)
      requests.push({
        factory: repository.factory,
        repository: repository.name,
        pulls,
        issues: notice.isIssue,
      });
  }
  return requests;
}

async function startWatch({ temporal, log }: Services, forge: Forge, request: WatchRequest): Promise<void> {
  const client = clientOf(temporal, request.factory);
  const workflowId = watchWorkflowId(request, newId());
  try {
    await client.withDeadline(Date.now() + START_MS, () =>
      client.workflow.start(WATCH_WORKFLOW, { workflowId, taskQueue: CONTROL_QUEUE, args: [request] }),
    );
  } catch (error) {
    log.warn({ error: messageOf(error) }, `A delivery from ${forge.label} is left to the next poll`);
    throw new Refusal(503, 'unavailable', 'Temporal does not answer. The next poll reads this change.');
  }
}
