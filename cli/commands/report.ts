import { pipeline } from 'node:stream/promises';
import { Option, type Command } from 'commander';
import { MEASURES, measureText } from '../../shared/evidence/figures.ts';
import type { Report, Trouble } from '../../shared/schemas/report.ts';
import { cut } from '../../shared/text.ts';
import type { Connect } from '../connection/connect.ts';
import { subcommand } from '../options.ts';
import { print, table, type Printing } from '../output.ts';

export function addReport(program: Command, connect: Connect): void {
  subcommand(program, 'report', 'print what was made, merged and spent, and what fails most')
    .option('--since <period>', 'a span such as 24h or 4w, or a date', '7d')
    .option('--repo <owner/repo>', 'only the items of this repository')
    .addOption(new Option('--csv', 'print one line for each item, as CSV').conflicts('json'))
    .action((options: Printing & { since: string; repo?: string; csv?: boolean }) =>
      connect(async (api) => {
        const query = { since: options.since, repository: options.repo };
        if (options.csv)
          return pipeline(await api.call('GET /v1/report/csv', { query }), process.stdout, { end: false });
        const report = await api.call('GET /v1/report', { query });
        print(options, report, textOf(report));
      }),
    );
}

function textOf(report: Report): string {
  const { since, repository, checks, tests } = report;
  return [
    `Since ${since.slice(0, 16).replace('T', ' ')} UTC${repository ? `, in ${repository}` : ''}`,
    table(MEASURES.map((measure) => [measure.label, measureText(measure, report)])),
    ...troubleText('checks', checks),
    ...troubleText('tests', tests),
  ].join('\n\n');
}

function troubleText(kind: string, worst: Trouble[]): string[] {
  const rows = worst.map(({ failures, flakes, repository, name }) => [
    failures,
    flakes,
    repository,
    cut(name, 160),
  ]);
  return rows.length > 0
    ? [`The ${kind} that fail or flake most\n${table([['Failed', 'Flaky'], ...rows])}`]
    : [];
}
