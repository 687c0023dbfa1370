import type { Command } from 'commander';
import type { Automation, Switches } from '../../shared/schemas/automations.ts';
import type { Connect } from '../connection/connect.ts';
import { subcommand } from '../options.ts';
import { print, table, type Printing } from '../output.ts';

export function addAutomation(program: Command, connect: Connect): void {
  const automation = program.command('automation').description("switch the factory's automations");

  subcommand(automation, 'list', 'show which are on').action(async (options: Printing) => {
    printSwitches(options, await connect((api) => api.call('GET /v1/automations', {})));
  });

  for (const word of ['on', 'off']) {
    subcommand(automation, `${word} <name>`, `switch one ${word}`).action(
      async (name: Automation, options: Printing) => {
        const request = { params: { name }, body: { on: word === 'on' } };
        printSwitches(options, await connect((api) => api.call('PUT /v1/automations/:name', request)));
      },
    );
  }
}

function printSwitches(options: Printing, switches: Switches): void {
  print(options, switches, () =>
    table(Object.entries(switches).map(([name, on]) => [name, on ? 'on' : 'off'])),
  );
}
