import type { Command } from 'commander';
import { queueStateText } from '../../shared/evidence/merge-queue.ts';
import type { Queues } from '../../shared/schemas/merge-queue.ts';
import type { Connect } from '../connection/connect.ts';
import { subcommand } from '../options.ts';
import { print, table, type Printing } from '../output.ts';

export function addQueue(program: Command, connect: Connect): void {
  subcommand(program, 'queue', 'list the running and waiting claims, and the merge queues, in order').action(
    async (options: Printing) => {
      const queues = await connect((api) => api.call('GET /v1/queues', {}));
      print(options, queues, textOf(queues) || 'No claim is under way, and no item waits to be merged.');
    },
  );
}

function textOf({ claims, merges, omitted }: Queues): string {
  const claimRows = claims.map(({ item, queue, status, host, title, place, priority, waitingFor }) => [
    place ? `  ${place}.` : '',
    `#${item}`,
    priority === 'normal' ? queue : `${priority} ${queue}`,
    host ? `${status} on ${host}` : waitingFor ? 'held' : status,
    waitingFor ? `${title} (waits for: ${waitingFor})` : title,
  ]);
  const queues = merges.map(({ repository, branch, items }) => {
    const rows = items.map((one) => [`  ${one.place}.`, `#${one.item}`, queueStateText(one), one.title]);
    return `Merge queue of ${branch} in ${repository}\n${table(rows)}`;
  });
  return [
    ...(claims.length > 0 ? [`Claims\n${table(claimRows)}`] : []),
    ...queues,
    ...(omitted > 0 ? [`${omitted} more wait behind these.`] : []),
  ].join('\n\n');
}
