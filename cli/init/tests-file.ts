import { stringify } from 'yaml';
import { commandOf, type TestSuite } from '../../shared/policy/tests-file.ts';
import type { Suite, Toolchain } from './toolchain.ts';

const HEAD = `# The runner compares a change's tests with those of its base: the rows tests:pass, tests:kept, tests:new and tests:mutants.
# The command goes on after a test that fails. "select" runs only the changed test files, which saves whole runs.
`;

/** The toolchains whose tests `init` cannot get a report from. */
export function withoutReport(toolchains: Toolchain[]): Toolchain[] {
  return toolchains.filter(({ test, suites }) => test !== undefined && suites === undefined);
}

export function suitesOf(toolchains: Toolchain[]): Suite[] {
  return toolchains.flatMap(({ suites }) => suites ?? []);
}

/** The lines that install the reporters which the project itself lacks. */
export function reporterInstalls(suites: Suite[]): string[] {
  return [...new Set(suites.flatMap(({ install }) => install ?? []))];
}

/** The file's text, and the command of a check that shares its run. With `installs`, each command installs its reporter. */
export function testsFile(suites: Suite[], installs: boolean): { text: string; command: string } {
  const entries = suites.map(({ name, folder, install, command, select }, at): TestSuite => {
    const textOf = (lines: string[]): string =>
      [...(installs && install ? [install] : []), ...lines].join('\n');
    const isTaken = suites.findIndex((one) => one.name === name) < at;
    return {
      name: `${name.replace(/[^\w@./-]+|^\W/g, '_').slice(0, 90)}${isTaken ? `-${at + 1}` : ''}`,
      dir: folder,
      command: textOf(command),
      select: select && textOf(select),
    };
  });
  const [only, ...more] = entries;
  const plain = only && more.length === 0 && only.dir === undefined ? only : undefined;
  const file = plain ? { command: plain.command, select: plain.select } : { suites: entries };
  return { text: HEAD + yamlOf(file), command: plain?.command ?? commandOf(entries) };
}

export function yamlOf(value: object): string {
  return stringify(value, { lineWidth: 0, blockQuote: 'literal' });
}
