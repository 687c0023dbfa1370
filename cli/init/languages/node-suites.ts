import { posix } from 'node:path';
import picomatch from 'picomatch';
import { parseDocument } from 'yaml';
import { z } from 'zod';
import { Workspaces } from '../../../shared/check-changes/node-packages.ts';
import { simpleCommands } from '../../../shared/commands/simple-commands.ts';
import { shellQuoted } from '../../../shared/text.ts';
import type { Project } from '../project.ts';
import { REPORT, type Suite } from '../toolchain.ts';

const Manifest = z.object({
  scripts: z.record(z.string(), z.string().catch('')).catch({}),
  workspaces: Workspaces,
});

const RUNS_WORKSPACES =
  /^(npm|pnpm|yarn) (?:[^&;|]* )?(--workspaces|-ws|--recursive|-r|workspaces)( [^&;|]*)?$|^(turbo|lerna|nx) [^&;|]*\btest\b[^&;|]*$/;
/** The tools, and the programs that hand their last arguments on to one. */
const STARTERS =
  /^(vitest|jest|mocha|tape?|react-scripts|node|tsx|npx|pnpm|yarn|bunx|c8|nyc|env|cross-env|dotenv)$/;
const JEST_JUNIT = '$HOME/.local/jest-junit';
const TODO_AS_SKIPPED =
  'module.exports = class { onTestResult(_, file) { for (const test of file.testResults) if (test.status === "todo") test.status = "pending"; } };';
/** The flags of Node, Mocha and tape whose value is the next word. */
const TAKES_VALUE =
  /^(-[rRtusgfOi]|--(require|import|loader|reporter(-options?)?|timeout|slow|retries|ui|file|config|grep|ignore|exclude|extension|test-(reporter\S*|timeout|concurrency)))$/;
const MAX_SCRIPT_DEPTH = 5;

/** A test tool that a script runs. */
interface Call {
  tool: 'node' | 'vitest' | 'jest' | 'mocha' | 'tape' | 'tap';
  words: string[];
  /** The plain `NAME=value` words of its script. */
  variables: string[];
  /** What must come before flags for the tool, after the script's name. Undefined when they would go to another program. */
  separators: string[] | undefined;
  /** The script that ends with it, if one does. */
  lastOf: string | undefined;
}

/** The root's test script, or else each workspace's. Undefined when one of them cannot be made to write a report. */
export function nodeSuites(project: Project, manager: string): Suite[] | undefined {
  const own = testScriptOf(project);
  if (own !== '' && !RUNS_WORKSPACES.test(own)) {
    const suite = suiteOf(project, manager);
    return suite && [suite];
  }
  const folders = workspacesOf(project).filter((folder) => testScriptOf(project.within(folder)) !== '');
  const suites = folders.flatMap((folder) => {
    const suite = suiteOf(project.within(folder), manager);
    return suite ? [{ ...suite, name: folder, folder }] : [];
  });
  return suites.length > 0 && suites.length === folders.length ? suites : undefined;
}

/** Whether each test script that runs a tool starts a browser, which needs the whole application and a download. */
export function hasOnlyBrowserTests(project: Project): boolean {
  const packages = [project, ...workspacesOf(project).map((folder) => project.within(folder))];
  const scripts = packages
    .map(testScriptOf)
    .filter((one) => one !== '' && !/--(filter|workspaces?)\b/.test(one));
  return (
    scripts.length > 0 && scripts.every((one) => /^(\w+ )?(playwright test|cypress run)\b[^&;|]*$/.test(one))
  );
}

export function testScriptOf(project: Project): string {
  const { test = '' } = project.manifest('package.json', Manifest).scripts;
  return test.includes('no test specified') ? '' : test;
}

function workspacesOf(project: Project): string[] {
  const globs = [
    ...project.manifest('package.json', Manifest).workspaces,
    ...Workspaces.parse(parseDocument(project.text('pnpm-workspace.yaml')).toJS()),
  ];
  const plain = (glob: string): string => glob.replace(/^!?(\.\/)?|\/$/g, '') || '.';
  const matches = picomatch(globs.filter((glob) => !glob.startsWith('!')).map(plain), {
    ignore: globs.filter((glob) => glob.startsWith('!')).map(plain),
  });
  return project.files
    .flatMap((path) => /^(.+)\/package\.json$/.exec(path)?.[1] ?? [])
    .filter((one) => matches(one));
}

function suiteOf(project: Project, manager: string): Suite | undefined {
  const [call, second] = callsOf(project.manifest('package.json', Manifest).scripts, 'test', 0);
  // A second run of a tool would write over the first one's report.
  if (!call || second) return undefined;
  const script = manager === 'npm' ? 'npm test' : `${manager} run test`;
  const direct = directCommand(call, manager);
  const part = call.separators || !['vitest', 'jest', 'mocha'].includes(call.tool) ? undefined : call.lastOf;
  const suite = (command: string, select: string | false, first: string[] = []): Suite => ({
    name: 'node',
    ...(part !== undefined && {
      note: `Of the script "test", only ${JSON.stringify(part)} is run, since flags for a report reach no other. Add checks for the rest.`,
    }),
    command: [...first, command],
    ...(select && { select: [...first, `${select} {files}`] }),
  });
  if (call.tool === 'tape' || call.tool === 'tap') return suite(script, call.tool === 'tape' && direct);
  if (call.tool === 'node') {
    const reporters = nodeReporters(call.words);
    return suite(`${reporters} ${script}`, `${reporters} ${direct}`);
  }
  if (!call.separators && part === undefined) return undefined;
  const run = [
    call.separators ? script : `${manager} run ${shellQuoted(part ?? '')}`,
    ...(manager === 'npm' ? ['--'] : []),
    ...(call.separators ?? []),
  ].join(' ');
  if (call.tool === 'vitest') {
    const command = `${run} --reporter=default --reporter=junit --outputFile.junit="${REPORT}"`;
    return suite(command, command);
  }
  if (call.tool === 'mocha') {
    const flags = `--no-bail --reporter xunit --reporter-option output="${REPORT}"`;
    // Mocha adds the files that its settings name to those that it is given.
    const settings = project.files.filter((path) => /^(\.mocharc\.\w+|package\.json)$/.test(path));
    const namesFiles = settings.some((path) => /\bspec["']?\s*:/.test(project.text(path)));
    return suite(`${run} ${flags}`, !namesFiles && `${direct} ${flags}`);
  }
  const jest = `${call.words.includes('react-scripts') ? 'CI=true ' : ''}${run} --reporters=default --reporters="${REPORT}.cjs" --reporters="${JEST_JUNIT}/node_modules/jest-junit"`;
  return {
    install: `test -d "${JEST_JUNIT}/node_modules" || npm install --prefix "${JEST_JUNIT}" --no-audit jest-junit@16 || true`,
    ...suite(jest, `${jest} --coverage=false --runTestsByPath`, [
      '# jest-junit would report a test.todo as passed.',
      `echo '${TODO_AS_SKIPPED}' > "${REPORT}.cjs"`,
      `export JEST_JUNIT_OUTPUT_FILE="${REPORT}" JEST_JUNIT_ADD_FILE_ATTRIBUTE=true JEST_JUNIT_REPORT_TEST_SUITE_ERRORS=true`,
    ]),
  };
}

/** The tool with its flags, and without the script's files or wrappers. */
function directCommand({ tool, words, variables }: Call, manager: string): string {
  const programs = words.map(programOf);
  const at = programs.findIndex((one) => one === tool || (tool === 'node' && one === 'tsx'));
  const flags = words
    .slice(at + 1)
    .filter((word, index) => word.startsWith('-') || TAKES_VALUE.test(words[at + index] ?? ''));
  const starter = programs[at] === 'node' ? [] : [manager === 'yarn' ? 'yarn' : 'npx'];
  return [...variables, ...starter, programs[at], ...flags.map(shellQuoted)].join(' ');
}

/** Node takes no flag after a file, so these go in its variable. Each reporter needs a destination, the script's own too. */
function nodeReporters(words: string[]): string {
  const names = (flag: string): boolean => words.some((word) => word.split('=')[0] === flag);
  const toLog = [
    ...(names('--test-reporter') ? [] : [' --test-reporter=spec']),
    ...(names('--test-reporter-destination') ? [] : [' --test-reporter-destination=stdout']),
  ].join('');
  return `NODE_OPTIONS="$NODE_OPTIONS --test-reporter=junit --test-reporter-destination=${REPORT}${toLog}"`;
}

/** The test tools that a script runs, also through other scripts. A package manager appends flags to a script's last command. */
function callsOf(scripts: Record<string, string>, name: string, depth: number): Call[] {
  const script = Object.hasOwn(scripts, name) && depth < MAX_SCRIPT_DEPTH ? (scripts[name] ?? '') : '';
  const commands = simpleCommands(script).map(({ words }) => words.map(({ value }) => value));
  return commands.flatMap((words, at): Call[] => {
    const isLast = at === commands.length - 1;
    const tool = toolOf(words);
    // A script that sets NODE_OPTIONS itself would drop the reporter.
    if (tool === 'node' && script.includes('NODE_OPTIONS=')) return [];
    const variables = script.match(/(?<=^| )[A-Z_]\w*=[\w./:-]*(?= )/g) ?? [];
    if (tool)
      return [
        { tool, words, variables, separators: isLast ? [] : undefined, lastOf: isLast ? name : undefined },
      ];
    const several = severalScripts(words, Object.keys(scripts)).filter((one) => one !== name);
    if (several.length > 0)
      return several
        .flatMap((one) => callsOf(scripts, one, depth + 1))
        .map((call) => ({ ...call, separators: undefined }));
    const [, manager, called] =
      /\b(npm|pnpm|yarn|bun) (?:run |run-script )?(\S+)/.exec(words.join(' ')) ?? [];
    if (called === undefined || called === name) return [];
    const own = manager === 'npm' && !words.includes('--') ? ['--'] : [];
    return callsOf(scripts, called, depth + 1).map((call) => ({
      ...call,
      separators: isLast && call.separators ? [...own, ...call.separators] : undefined,
    }));
  });
}

/** Those that `run-s` and its kin, or `pnpm run /pattern/`, run. A pattern counts for the plain start that it has. */
function severalScripts([program = '', ...words]: string[], names: string[]): string[] {
  const isPnpm = program === 'pnpm' && words.some((word) => /^\/.*\/$/.test(word));
  if (!isPnpm && !/^(run-[sp]|npm-run-all2?)$/.test(program)) return [];
  const starts = words.flatMap((word) => /^(?:\/\^?)?([\w:-]+)[.*/]/.exec(word)?.[1] ?? []);
  return names.filter((name) => words.includes(name) || starts.some((start) => name.startsWith(start)));
}

/** The tool may follow a wrapper, such as `cross-env`, `c8` or `node` with flags. */
function toolOf(words: string[]): Call['tool'] | undefined {
  const programs = words.map(programOf);
  if (!STARTERS.test(programs[words.findIndex((word) => !word.includes('='))] ?? '')) return undefined;
  if (words.includes('--test') && programs.some((one) => one === 'node' || one === 'tsx')) return 'node';
  if (words.includes('react-scripts') && words.includes('test')) return 'jest';
  return programs.find(
    (one) => one === 'vitest' || one === 'jest' || one === 'mocha' || one === 'tape' || one === 'tap',
  );
}

function programOf(word: string): string {
  return posix.basename(word).replace(/^_|\.[cm]?js$/g, '');
}
