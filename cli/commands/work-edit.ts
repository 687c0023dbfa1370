import type { Command } from 'commander';
import type { Priority } from '../../shared/priority.ts';
import { UsageError } from '../../shared/errors.ts';
import type { Criterion } from '../../shared/schemas/evidence.ts';
import { counted } from '../../shared/text.ts';
import type { Connect } from '../connection/connect.ts';
import { readDraft, withTextOptions, type DraftOptions } from '../input/item-draft.ts';
import { priorityOption } from '../input/item-order.ts';
import { itemCommand, positive, RepeatableOption, type ItemOptions } from '../options.ts';
import { print, table } from '../output.ts';
import { headline } from '../../shared/evidence/headline.ts';
import { summaryLines } from '../progress/print-evidence.ts';

interface EditOptions extends ItemOptions, DraftOptions {
  title?: string;
  priority?: Priority;
  after?: (number | 'none')[];
  autoMerge?: boolean;
  preview?: boolean;
}

export function addEdit(work: Command, connect: Connect): void {
  withTextOptions(
    itemCommand(work, 'edit', 'correct an item').option('--title <text>', 'what is to be built'),
  )
    .addOption(priorityOption())
    .addOption(
      new RepeatableOption(
        '--after <n>',
        'wait for this item in place of the present ones, or for "none"',
        (text) => (text === 'none' ? text : positive(text)),
      ),
    )
    .option('--auto-merge', 'put it into the merge queue once it is proven')
    .option('--no-auto-merge', 'leave the merge to a member')
    .option('--preview', 'print how the criteria are read, and change nothing')
    .action(async (options: EditOptions) => {
      const { item, title, priority, autoMerge } = options;
      const draft = await readDraft(options);
      const criteria = options.criteria === undefined ? undefined : draft.criteria;
      if (options.preview) {
        if (!criteria) throw new UsageError('--preview shows the criteria of a file. Give --criteria.');
        return print(options, { criteria }, criteriaText(criteria));
      }
      const after = options.after?.filter((one) => one !== 'none');
      const body = {
        title,
        body: options.bodyFile === undefined ? undefined : draft.body,
        criteria,
        priority,
        after,
        autoMerge,
      };
      if (Object.values(body).every((value) => value === undefined))
        throw new UsageError('Say what to change. "outerlayer work edit --help" lists the flags.');
      const edited = await connect((api) => api.call('PATCH /v1/items/:item', { params: { item }, body }));
      const lines = [
        ...summaryLines(edited),
        ...(criteria ? [criteriaText(criteria)] : []),
        ...(edited.claims.length > 0 ? [headline(edited)] : []),
      ];
      print(options, edited, lines.join('\n'));
    });
}

function criteriaText(criteria: Criterion[]): string {
  const rows = criteria.map(({ id, text, proof }) => [`  ${id}`, proof ? `${text} (proof: ${proof})` : text]);
  return `Read as ${counted(criteria.length, 'criterion', 'criteria')}:\n${table(rows)}`;
}
