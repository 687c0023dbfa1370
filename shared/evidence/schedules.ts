import type { ScheduleRun } from '../schemas/schedules.ts';
import { counted } from '../text.ts';

const MAX_NAMED = 5;

/** What one run of a schedule did, in a sentence or two. */
export function runText({ batch, items, skipped, problem }: ScheduleRun): string {
  const made = batch
    ? `the batch ${batch}, of ${counted(items.length, 'item')}`
    : items.length > 0
      ? `item ${items[0]}`
      : 'nothing';
  const names =
    skipped.length > MAX_NAMED ? counted(skipped.length, 'repository', 'repositories') : skipped.join(', ');
  return [`Made ${made}.`, names && `Skipped ${names}, where the last item is still open.`, problem]
    .filter(Boolean)
    .join(' ');
}
