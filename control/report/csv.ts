import { Readable } from 'node:stream';
import { stringify } from 'csv-stringify/sync';
import type { Db } from '../store/database.ts';
import { roundedUsd } from '../store/values.ts';
import { minutesToMerge, reportedItems, type ReportedItem } from './items.ts';
import type { Scope } from './period.ts';

const COLUMNS: Record<string, (item: ReportedItem) => string | number | null> = {
  item: ({ number }) => number,
  title: ({ title }) => title,
  repository: ({ repository }) => repository,
  state: ({ listState }) => listState,
  priority: ({ priority }) => priority ?? 'normal',
  batch: ({ batch }) => batch,
  schedule: ({ schedule }) => schedule,
  firstVerdict: ({ firstVerdict }) => firstVerdict,
  costUsd: ({ costUsd }) => roundedUsd(costUsd ?? 0),
  createdAt: ({ createdAt }) => createdAt,
  mergedAt: ({ mergedAt }) => mergedAt,
  minutesToMerge: ({ createdAt, mergedAt }) =>
    mergedAt && Math.round(minutesToMerge(createdAt, mergedAt) * 100) / 100,
};

/** A spreadsheet runs a cell that starts with `=` or the like, and some split a line at `;` or a tab outside quotes. */
const OPTIONS = { escape_formulas: true, quoted_string: true, record_delimiter: 'windows' } as const;

/** One line for each item of the report. The byte-order mark tells a spreadsheet that it is UTF-8. */
export function reportCsv(db: Db, scope: Scope): Readable {
  async function* lines(): AsyncGenerator<string> {
    yield stringify([Object.keys(COLUMNS)], { ...OPTIONS, quoted_string: false, bom: true });
    for await (const items of reportedItems(db, scope))
      yield stringify(
        items.map((item) => Object.values(COLUMNS).map((cell) => cell(item))),
        OPTIONS,
      );
  }
  return Readable.from(lines(), { objectMode: false });
}
