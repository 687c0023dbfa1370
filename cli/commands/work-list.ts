import { Option, type Command } from 'commander';
import { conflictsText } from '../../shared/evidence/merge-queue.ts';
import type { ListFilter } from '../../shared/schemas/work-list.ts';
import { cut } from '../../shared/text.ts';
import type { Connect } from '../connection/connect.ts';
import { subcommand, wholeNumber } from '../options.ts';
import { print, table, tell, type Printing } from '../output.ts';

interface ListOptions extends Printing {
  state?: ListFilter;
  search?: string;
  limit: number;
  after?: string;
}

/** Written out, since importing the schema would load zod into every command. */
const STATES: ListFilter[] = [
  'needs-person',
  'building',
  'merging',
  'not-built',
  'merged',
  'closed',
  'open',
  'all',
];

export function addList(work: Command, connect: Connect): void {
  subcommand(work, 'list', 'list the items, newest first')
    .addOption(new Option('--state <state>', 'only the items in this state').choices(STATES))
    .option('--search <text>', "words of the title, description or repository, or an item's number")
    .option('--limit <n>', 'how many', wholeNumber(1, 200), 50)
    .option('--after <cursor>', 'where the last page ended')
    .action(async ({ json, ...query }: ListOptions) => {
      const page = await connect((api) => api.call('GET /v1/items', { query }));
      const rows = page.entries.map(
        ({
          item,
          listState,
          verdict,
          accepted,
          repository,
          title,
          queued,
          behind,
          conflicts,
          question,
          paused,
        }) => [
          item,
          [listState, paused && 'paused', queued && `place ${queued.place}`, behind && `${behind} behind`]
            .filter(Boolean)
            .join(', '),
          [verdict, accepted && `${accepted} accepted`, conflicts && conflictsText(conflicts)]
            .filter(Boolean)
            .join(', '),
          repository,
          question ? `${title} (asks: ${cut(question.text, 120)})` : title,
        ],
      );
      print({ json }, page, table(rows));
      if (page.entries.length === 0 && (query.state ?? query.search) !== undefined) tell('No item matches.');
      if (page.next !== undefined) tell(`There are more: add --after ${page.next}`);
    });
}
