import { Option, type Command } from 'commander';
import { LIST_FILTERS } from '../../shared/list-filters.ts';
import type { ListFilter } from '../../shared/schemas/work-list.ts';
import type { Connect } from '../connection/connect.ts';
import { subcommand, wholeNumber } from '../options.ts';
import { print, tell, type Printing } from '../output.ts';
import { listText } from '../progress/print-list.ts';

interface ListOptions extends Printing {
  state?: ListFilter;
  search?: string;
  batch?: string;
  limit: number;
  after?: string;
}

export function addList(work: Command, connect: Connect): void {
  subcommand(work, 'list', 'list the items, newest first')
    .addOption(new Option('--state <state>', 'only the items in this state').choices(LIST_FILTERS))
    .option(
      '--search <text>',
      `words or "phrases" of the title, description or repository, or an item's number`,
    )
    .option('--batch <id>', 'only the items of this batch')
    .option('--limit <n>', 'how many', wholeNumber(1, 200), 50)
    .option('--after <cursor>', 'where the last page ended')
    .action(async ({ json, ...query }: ListOptions) => {
      const page = await connect((api) => api.call('GET /v1/items', { query }));
      print({ json }, page, listText(page.entries));
      if (page.entries.length === 0 && (query.state ?? query.search ?? query.batch) !== undefined)
        tell('No item matches.');
      if (page.next !== undefined) tell(`There are more: add --after ${page.next}`);
    });
}
