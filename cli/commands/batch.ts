import type { Command } from 'commander';
import { batchSummary, readyIn } from '../../shared/evidence/standing.ts';
import type { AgentChoices } from '../../shared/schemas/settings.ts';
import { counted } from '../../shared/text.ts';
import type { Connect } from '../connection/connect.ts';
import { chosenIn, withAgentOptions } from '../input/agent-options.ts';
import { subcommand } from '../options.ts';
import { print, type Printing } from '../output.ts';
import { listText } from '../progress/print-list.ts';

export function addBatch(program: Command, connect: Connect): void {
  const group = program.command('batch').description('act on the items that `work create --each` made');

  subcommand(group, 'show <id>', "print each repository's state").action(
    async (batch: string, options: Printing) => {
      const shown = await connect((api) => api.call('GET /v1/batches/:batch', { params: { batch } }));
      print(options, shown, `${listText(shown.items)}\n\nBatch ${batch}: ${batchSummary(shown)}`);
    },
  );

  withAgentOptions(
    subcommand(group, 'build <id>', 'build each item that has failed, or is not built'),
  ).action(async (batch: string, options: Printing & AgentChoices) => {
    const request = { params: { batch }, body: { choices: chosenIn(options) } };
    const asked = await connect((api) => api.call('POST /v1/batches/:batch/builds', request));
    print(options, asked, `Asked for ${counted(asked.items.length, 'build')}.`);
  });

  subcommand(group, 'merge <id>', 'put each item that passes into the merge queue').action(
    async (batch: string, options: Printing) => {
      const params = { batch };
      const outcome = await connect(async (api) => {
        const items = readyIn(await api.call('GET /v1/batches/:batch', { params }));
        return api.call('POST /v1/batches/:batch/merge', { params, body: { items } });
      });
      const refusals = outcome.refused.map(({ item, reason }) => `Item ${item} was refused: ${reason}`);
      print(
        options,
        outcome,
        [`Put ${counted(outcome.queued.length, 'item')} into the merge queue.`, ...refusals].join('\n'),
      );
      if (refusals.length > 0) process.exitCode = 1;
    },
  );
}
