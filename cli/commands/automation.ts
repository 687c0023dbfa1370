import type { Command } from 'commander';
import type { Request } from '../../shared/client/client.ts';
import type { Automations } from '../../shared/schemas/automations.ts';
import type { Connect } from '../connection/connect.ts';
import { dollars, subcommand, wholeNumber, positive } from '../options.ts';
import { print, table, tell, type Printing } from '../output.ts';

export function addAutomation(program: Command, connect: Connect): void {
  const automation = program.command('automation').description("switch the factory's automations");
  const change = async (body: Request<'PATCH /v1/automations'>['body'], options: Printing): Promise<void> =>
    printAutomations(options, await connect((api) => api.call('PATCH /v1/automations', { body })));

  subcommand(automation, 'list', 'show which are on').action(async (options: Printing) => {
    printAutomations(options, await connect((api) => api.call('GET /v1/automations', {})));
  });

  for (const word of ['on', 'off']) {
    subcommand(automation, `${word} <name>`, `switch one ${word}`).action((name: string, options: Printing) =>
      change({ switches: { [name]: word === 'on' } }, options),
    );
  }

  subcommand(automation, 'cost-cap', 'limit what they spend on one item before a person has to ask again')
    .argument('<usd>', 'US dollars, or "none"', dollars)
    .action((cap: number | 'none', options: Printing) =>
      change({ costCapUsd: cap === 'none' ? null : cap }, options),
    );

  subcommand(program, 'audit', 'list the grants and refusals of repository access, newest first')
    .option('--item <n>', 'those of one item', positive)
    .option('--limit <n>', 'how many', wholeNumber(1, 200), 50)
    .option('--after <cursor>', 'where the last page ended')
    .action(async ({ json, ...query }: Printing & { item?: number; limit: number; after?: string }) => {
      const page = await connect((api) => api.call('GET /v1/audit', { query }));
      const rows = page.entries.map((event) => [
        event.at,
        `#${event.item}`,
        event.access,
        event.repository,
        event.refusal ?? 'granted',
        `${event.kind} ${event.requestedBy}`,
      ]);
      print({ json }, page, table(rows));
      if (page.next !== undefined) tell(`There are more: add --after ${page.next}`);
    });
}

function printAutomations(options: Printing, automations: Automations): void {
  const switches = Object.entries(automations.switches).map(([name, on]) => [name, on ? 'on' : 'off']);
  const cap = automations.costCapUsd === null ? 'none' : `$${automations.costCapUsd.toFixed(2)}`;
  print(options, automations, table([...switches, ['cost cap', cap]]));
}
