import { standingOf } from '../../shared/evidence/standing.ts';
import { conflictsText } from '../../shared/evidence/merge-queue.ts';
import type { ListedItem } from '../../shared/schemas/work-list.ts';
import { cut } from '../../shared/text.ts';
import { table } from '../output.ts';

/** One line for each item. */
export function listText(entries: ListedItem[]): string {
  return table(entries.map(cellsOf));
}

function cellsOf(entry: ListedItem): (string | number)[] {
  const { item, state, priority, paused, behind, accepted, conflicts, repository, title, question } = entry;
  const { words, cause } = standingOf(entry);
  const standing = [
    words,
    state === 'open' && priority !== 'normal' && priority,
    paused && 'paused',
    behind && `${behind} behind`,
    accepted && `${accepted} accepted`,
    conflicts && conflictsText(conflicts),
  ];
  const note = question ? `asks: ${question.text}` : cause;
  return [
    item,
    standing.filter(Boolean).join(', '),
    repository,
    note ? `${title} (${cut(note, 160)})` : title,
  ];
}
