import type { Command } from 'commander';
import { runText } from '../../shared/evidence/schedules.ts';
import type { Schedule } from '../../shared/schemas/schedules.ts';
import type { Connect } from '../connection/connect.ts';
import { readOrder, withOrderOptions, type OrderOptions } from '../input/item-order.ts';
import { subcommand } from '../options.ts';
import { print, table, type Printing } from '../output.ts';

interface AddOptions extends Printing, OrderOptions {
  cron: string;
  timeZone?: string;
}

export function addSchedule(program: Command, connect: Connect): void {
  const schedule = program.command('schedule').description('make and build items at set times');

  const add = subcommand(schedule, 'add <name>', 'make a schedule, which runs with your rights')
    .requiredOption('--cron <line>', 'when it runs, such as "0 3 * * 1-5"')
    .option('--time-zone <zone>', 'the zone of that line, such as Europe/Paris (default: UTC)');
  withOrderOptions(add).action(async (name: string, options: AddOptions) => {
    const { cron, timeZone } = options;
    const body = { name, cron, timeZone, ...(await readOrder({ ...options, build: true })) };
    const made = await connect((api) => api.call('POST /v1/schedules', { body }));
    print(options, made, `Made the schedule ${name}. It next runs at ${made.nextRunAt}.`);
  });

  subcommand(schedule, 'list', 'list the schedules').action(async (options: Printing) => {
    const { entries } = await connect((api) => api.call('GET /v1/schedules', {}));
    print(options, entries, table(entries.map(cellsOf)) || 'There is no schedule.');
  });

  subcommand(schedule, 'run <name>', 'start one run now').action(async (name: string, options: Printing) => {
    const run = await connect((api) => api.call('POST /v1/schedules/:name/runs', { params: { name } }));
    print(options, run, runText(run));
  });

  subcommand(schedule, 'pause <name>', 'start no more runs').action(
    async (name: string, options: Printing) => {
      print(
        options,
        await connect((api) => api.call('POST /v1/schedules/:name/pause', { params: { name } })),
        `Paused ${name}.`,
      );
    },
  );

  subcommand(schedule, 'resume <name>', 'start runs again, or take over one that has stopped').action(
    async (name: string, options: Printing) => {
      const resumed = await connect((api) =>
        api.call('POST /v1/schedules/:name/resume', { params: { name } }),
      );
      print(
        options,
        resumed,
        `Resumed ${name}, with the rights of ${resumed.by}. It next runs at ${resumed.nextRunAt}.`,
      );
    },
  );

  subcommand(schedule, 'remove <name>', 'remove a schedule, and leave its items').action(
    async (name: string, options: Printing) => {
      print(
        options,
        await connect((api) => api.call('DELETE /v1/schedules/:name', { params: { name } })),
        `Removed ${name}.`,
      );
    },
  );
}

function cellsOf({
  name,
  state,
  cron,
  timeZone,
  repository,
  each,
  nextRunAt,
  reason,
  lastRun,
}: Schedule): (string | undefined)[] {
  const last = lastRun && `Last run: ${runText(lastRun)}`;
  return [
    name,
    state,
    `${cron} (${timeZone})`,
    repository ?? `each of ${each}`,
    nextRunAt && `next at ${nextRunAt}`,
    reason ?? last,
  ];
}
