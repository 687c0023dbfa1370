import { z } from 'zod';
import { shellQuoted } from '../text.ts';

/** Of the two spellings, the first that exists counts. */
export const TESTS_PATHS = ['.outerlayer/tests.yaml', '.outerlayer/tests.yml'];

const MAX_SUITES = 200;

const Command = z
  .string()
  .max(100_000)
  .refine(
    (command) => command.trim() !== '' && !command.includes('\0'),
    'expected a shell command, such as "npm test"',
  )
  .describe(
    "Runs every test. It writes a report to $OUTERLAYER_TEST_REPORT, prints TAP, or uses Python's unittest.",
  );

const Select = Command.refine(
  (command) => command.includes('{files}'),
  'expected {files} where the test files go, as in "npm test -- {files}"',
)
  .describe('Runs only the test files that take the place of {files}, and reports them as the command does.')
  .optional();

const NamedSuite = z.strictObject({
  name: z.string().regex(/^[\w@][\w@./-]{0,99}$/, 'expected a short name with no spaces, such as "api"'),
  dir: z
    .string()
    .max(200)
    .regex(
      /^(?!\/|(.*\/)?\.\.(\/|$))[^\\\0\n]+$/,
      'expected a folder inside the repository, such as "backend"',
    )
    .describe('The folder that it runs in. {files} are named from there.')
    .optional(),
  command: Command,
  select: Select,
});

/** One run of a test tool. The only suite of a file may have no name. */
export type TestSuite = Omit<z.infer<typeof NamedSuite>, 'name'> & { name?: string };

/** `.outerlayer/tests.yaml`. */
export const TestsFile = z
  .strictObject({
    command: Command.optional(),
    select: Select,
    suites: z.array(NamedSuite).min(1).max(MAX_SUITES).describe('In place of command and select.').optional(),
    paths: z
      .array(
        z
          .string()
          .min(1)
          .max(200)
          .regex(
            /^!?[^/!\\][^\\]*$/,
            'expected a path or a glob from the repository\'s root, with "/" between folders',
          ),
      )
      .max(100)
      .default([])
      .describe('More files, folders or globs that count as tests. One that starts with "!" counts as code.'),
  })
  .superRefine(({ command, select, suites }, context) => {
    const refuse = (path: (string | number)[], message: string): void =>
      context.addIssue({ code: 'custom', path, message });
    if (!suites && command === undefined) refuse(['command'], 'expected a shell command, or "suites"');
    if (suites && (command ?? select) !== undefined)
      refuse(
        [command === undefined ? 'select' : 'command'],
        'it cannot stand beside "suites"; move it into one',
      );
    const twin = suites?.findIndex(({ name }, at) => suites.findIndex((one) => one.name === name) < at) ?? -1;
    if (twin >= 0) refuse(['suites', twin, 'name'], 'another suite has this name');
  })
  .transform(({ command, ...file }) => ({ ...file, command: command ?? commandOf(file.suites ?? []) }));
/** Its `command` runs all suites. */
export type TestsFile = z.infer<typeof TestsFile>;

export function suitesIn({ command, select, suites }: Partial<TestsFile> & { command: string }): TestSuite[] {
  return suites ?? [{ command, select }];
}

/** The shell text that runs these suites from the repository's root. */
export function commandOf(suites: TestSuite[]): string {
  return suites
    .map(({ dir, command }) => {
      const text = command.trim();
      const enter = dir === undefined ? [] : [`cd ${shellQuoted(dir.replace(/^-/, './-'))}`];
      if (/[\n#;]|\|\|/.test(text))
        return ['(', ...enter.map((line) => `${line} || exit`), text, ')'].join('\n');
      return dir === undefined ? text : `(${[...enter, text].join(' && ')})`;
    })
    .join('\n');
}

/** Each shell text that the tests stage may run, from the repository's root. */
export function commandsIn(tests: Partial<TestsFile> & { command: string }): string[] {
  const selects = suitesIn(tests).flatMap(({ dir, select }) =>
    select ? commandOf([{ dir, command: select }]) : [],
  );
  return [tests.command, ...selects];
}
