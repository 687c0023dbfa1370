/** The flags of `work create`, which `schedule add` takes too. */
import { Option, type Command } from 'commander';
import { PRIORITIES, type Priority } from '../../shared/priority.ts';
import type { Request } from '../../shared/client/client.ts';
import { UsageError } from '../../shared/errors.ts';
import type { AgentChoices } from '../../shared/schemas/settings.ts';
import { positive, RepeatableOption } from '../options.ts';
import { chosenIn, withAgentOptions } from './agent-options.ts';
import { readDraft, withDraftOptions, type DraftOptions } from './item-draft.ts';

export interface OrderOptions extends DraftOptions, AgentChoices {
  repo?: string;
  each?: string;
  title?: string;
  issue?: number;
  alone?: boolean;
  also?: string[];
  priority?: Priority;
  after?: number[];
  autoMerge?: boolean;
  build?: boolean;
}

export type Order =
  { item: Request<'POST /v1/items'>['body'] } | { batch: Request<'POST /v1/batches'>['body'] };

export function withOrderOptions(command: Command): Command {
  command
    .option('--repo <owner/repo>', 'a linked repository')
    .addOption(
      new Option(
        '--each <glob>',
        'make a batch, with one item for each linked repository that matches',
      ).conflicts(['repo', 'issue', 'also']),
    )
    .option('--title <text>', 'what is to be built')
    .option('--issue <n>', 'an issue on the forge that supplies what is not given', positive);
  withDraftOptions(command)
    .addOption(
      new Option('--alone', "keep the factory's other repositories out of its claims").conflicts('also'),
    )
    .addOption(new RepeatableOption('--also <owner/repo>', 'hold this repository too, and no others'))
    .addOption(priorityOption())
    .addOption(new RepeatableOption('--after <n>', 'hold its build until this item is merged', positive))
    .option('--auto-merge', 'put it into the merge queue once it is proven')
    .option('--build', 'also ask for the build');
  return withAgentOptions(command);
}

export function priorityOption(): Option {
  return new Option('--priority <priority>', 'how soon its claims get a runner').choices(PRIORITIES);
}

export async function readOrder(options: OrderOptions): Promise<Order> {
  const { repo: repository, each, title, issue, alone, also, priority, after, autoMerge, build } = options;
  if (repository === undefined && each === undefined)
    throw new UsageError('Say where it is to be built, with --repo or --each.');
  if (title === undefined && issue === undefined)
    throw new UsageError('Say what is to be built, with --title or --issue.');
  const choices = chosenIn(options);
  if (!build && Object.values(choices).some((value) => value !== undefined))
    throw new UsageError('--agent, --model and --max-usd belong to a build. Add --build.');
  const common = { ...(await readDraft(options)), priority, after, autoMerge, build, choices };
  return repository === undefined
    ? { batch: { ...common, each: each ?? '', title: title ?? '' } }
    : { item: { ...common, repository, title, issue, alone, also } };
}
