import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline/promises';
import { hasCode } from '../../shared/errors.ts';
import { TESTS_PATHS } from '../../shared/policy/tests-file.ts';
import type { SandboxOptions } from '../input/sandbox-options.ts';
import { lazyHost } from '../lazy-host.ts';
import { print, type Printing } from '../output.ts';
import { hasTerminal } from '../progress/ask-terminal.ts';
import { Project } from './project.ts';
import { runnerNeeds, type RunnerNeeds } from './runner-needs.ts';
import { hasOnlySetupScript, starterFiles, testCommand } from './starter-files.ts';
import { suitesOf, withoutReport } from './tests-file.ts';
import type { Toolchain } from './toolchain.ts';
import { chooseToolchains, type Choice } from './toolchains.ts';

const READ_THERE = 'Checks are read from the default branch.';
const NO_PREPARE_FILE =
  'No prepare.yaml was written, since your setup.sh may install the project. To install once for many builds, move setup.sh away and run init again.';

export interface InitOptions extends Printing, SandboxOptions {
  try?: boolean;
}

export async function init(root: string, options: InitOptions): Promise<void> {
  const project = new Project(root);
  const choice = chooseToolchains(project);
  const needs = runnerNeeds(project, choice.used);
  const files = starterFiles(project, choice.used);
  const lacksPrepareFile = choice.used.length > 0 && hasOnlySetupScript(project);
  const aboutTests = testsAdvice(project, choice.used);
  const written: string[] = [];
  const kept: string[] = [];
  for (const [path, content] of Object.entries(files))
    (create(join(root, path), content) ? written : kept).push(path);
  const notes = choice.used.flatMap(sourcesOf);
  const lines = [
    ...written.map((path) => `wrote ${path}`),
    ...kept.map((path) => `kept  ${path}`),
    '',
    ...advice(choice, needs),
    ...notes,
    ...(lacksPrepareFile ? [NO_PREPARE_FILE] : []),
    ...aboutTests,
    'The check acceptance-criteria fails without criteria and a model credential. policy.yaml can turn it off.',
  ];
  const { allowHosts, toolFolders } = needs;
  const done = { written, kept, allowHosts, toolFolders, notes };
  if (!options.json) print(options, done, lines.join('\n'));
  if (!(options.try ?? (!options.json && (await wantsToTry()))))
    return print(options, done, `Try them with "outerlayer init --try", and commit them. ${READ_THERE}`);
  const { tryOut } = await lazyHost.check();
  const { evidence, text } = await tryOut(root, {
    ...options,
    allowHost: [...needs.entries, ...(options.allowHost ?? [])],
    toolFolders,
  });
  const passes = evidence.verdict === 'pass';
  const next = passes
    ? `Commit these files. ${READ_THERE}`
    : 'Mend the cause, and try again. "outerlayer shell" opens that sandbox.';
  print(options, { ...done, ...evidence }, `\n${text}\n${next}`);
  if (!passes) process.exitCode = 1;
}

async function wantsToTry(): Promise<boolean> {
  if (!hasTerminal()) return false;
  const terminal = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  const answer = await Promise.race([
    terminal.question('Try them in a sandbox now? [Y/n] '),
    once(terminal, 'close'),
  ]);
  terminal.close();
  return typeof answer === 'string' && /^(y|$)/i.test(answer.trim());
}

function sourcesOf({ file, test, testSource = file, notes = [], suites = [] }: Toolchain): string[] {
  return [
    ...(test === undefined ? [] : [`From ${testSource}: the tests run with "${test}".`]),
    ...new Set(suites.flatMap(({ note }) => note ?? [])),
    ...notes,
  ];
}

function create(file: string, content: string): boolean {
  mkdirSync(dirname(file), { recursive: true });
  try {
    writeFileSync(file, content, { flag: 'wx', mode: content.startsWith('#!') ? 0o755 : 0o644 });
    return true;
  } catch (error) {
    if (hasCode(error, 'EEXIST')) return false;
    throw error;
  }
}

function advice({ used, leftOut }: Choice, { entries, toolFolders }: RunnerNeeds): string[] {
  if (used.length === 0)
    return [
      'No lock file or manifest was found. Put your test command in unit-tests.yaml, and your install step in setup.sh.',
    ];
  const runner = { allowHosts: entries, ...(toolFolders.length > 0 && { toolFolders }) };
  return [
    `Found ${filesOf(used)}. To install the project, the runner's config.json needs:`,
    `  ${JSON.stringify({ runner })}`,
    entries.includes('preset:mise') &&
      'preset:mise is for a runtime that the sandbox lacks, as the universal image may.',
    toolFolders.length > 0 && "toolFolders is for bubblewrap, and names this host's folders.",
    leftOut.length > 0 &&
      `Left out, since no tests that run without a browser were found in that language: ${filesOf(leftOut)}.`,
    testCommand(used) === undefined &&
      'package.json has no test script. Put your test command in unit-tests.yaml.',
  ].filter((line) => line !== false);
}

function testsAdvice(project: Project, used: Toolchain[]): string[] {
  if (TESTS_PATHS.some((path) => project.exists(path))) return [];
  const unknown = withoutReport(used);
  const cause = `since init cannot tell how to get a report from the tests of ${filesOf(unknown)}`;
  if (suitesOf(used).length > 0)
    return unknown.length > 0 ? [`tests.yaml lacks a suite, ${cause}. The check other-tests runs them.`] : [];
  return [
    `No tests.yaml was written${unknown.length > 0 ? `, ${cause}` : ''}. To have deleted and weakened tests flagged, write .outerlayer/tests.yaml with a "command" that writes JUnit XML to $OUTERLAYER_TEST_REPORT.`,
  ];
}

function filesOf(toolchains: Toolchain[]): string {
  return toolchains.map(({ file }) => file).join(', ');
}
