import { posix } from 'node:path';
import { simpleCommands } from '../../../shared/commands/simple-commands.ts';
import type { Mirror } from '../../../shared/git/mirror.ts';
import { parseJsonObject } from './shared-files.ts';

const INTERPRETER = /^(sh|bash|dash|zsh|\.|source|node|tsx|ts-node|bun|deno|python[\d.]*|ruby|perl)$/;
/** Flags whose value is a file that a test tool loads. */
const LOADS =
  /^(-r|-c|--require|--import|--loader|--config|--rcfile|--test-reporter|--setupFiles\w*|--file)$/;
/** Test scripts also start the product, as in `node server.js &`. A name or a folder tells a script from that. */
const SCRIPT_NAME = /test|spec|check|(^|\/)(scripts?|tools|ci|hack|\.\w+)\//i;
const TASK_FILES = new Map([
  ['make', ['Makefile', 'GNUmakefile', 'makefile']],
  ['just', ['justfile', 'Justfile']],
  ['task', ['Taskfile.yml', 'Taskfile.yaml']],
  ['rake', ['Rakefile']],
]);
const SETTINGS = [
  ...['jest', 'vitest', 'vite'].flatMap((tool) =>
    ['js', 'cjs', 'mjs', 'ts', 'mts', 'json'].map((type) => `${tool}.config.${type}`),
  ),
  ...['js', 'cjs', 'json', 'yml', 'yaml'].map((type) => `.mocharc.${type}`),
];
/** Where a package says `require` outside these, as under `exports`, it names its product. */
const TOOL_KEYS = ['jest', 'vitest', 'mocha', 'ava'];
const MAX_SCRIPT_BYTES = 1024 * 1024;

/**
 * The files that the test command runs or loads at a commit: its own scripts, those of `package.json`'s test scripts,
 * and the set-up files that the JavaScript tools' settings name. A file that is only an argument is no script.
 */
export async function findTestScripts(mirror: Mirror, commit: string, command: string): Promise<Set<string>> {
  const read = async (paths: string[]): Promise<Map<string, string>> => {
    const inside = paths.filter((path) => !/^(\/|\.\.\/)|\s/.test(path));
    const files = inside.length > 0 ? await mirror.readFiles(commit, inside, MAX_SCRIPT_BYTES) : [];
    return new Map(Array.from(files, ([path, bytes]) => [path, bytes.toString()]));
  };
  // A project in a folder of its own is tested with `cd web && npm test`.
  const folder = /^\s*cd ([\w./-]+) *(?:&&|;|\n)/.exec(command)?.[1] ?? '.';
  const inFolder = (path: string): string => posix.join(folder, path);
  const settings = await read(['package.json', ...SETTINGS].map(inFolder));
  const manifest = parseJsonObject(settings.get(inFolder('package.json')) ?? '') ?? {};
  settings.set(inFolder('package.json'), JSON.stringify(TOOL_KEYS.map((key) => manifest[key])));

  const found = new Set([...settings.values()].flatMap(setUpFilesOf).map(inFolder));
  let texts = [command];
  while (texts.length > 0) {
    const paths = withPackageScripts(texts, manifest.scripts)
      .flatMap((text) => scriptsOf(text, text === command))
      .map(inFolder)
      .filter((path) => !found.has(path));
    for (const path of paths) found.add(path);
    const callers = await read(paths.filter((path) => /^(|\.sh|\.bash)$/.test(posix.extname(path))));
    texts = Array.from(callers, ([path, text]) => shellLinesOf(path, text));
  }
  return found;
}

/** The texts, and the scripts that they reach by name, with those that npm runs before and after each. */
function withPackageScripts(texts: string[], declared: unknown): string[] {
  const scripts = new Map(Object.entries(Object(declared)).map(([name, line]) => [name, String(line)]));
  // A set visits what is added to it on the way.
  const lines = new Set(texts);
  for (const line of lines) {
    for (const word of line.split(/[\s;&|'"]+/).filter((name) => /test|check|unit|spec|cov/.test(name))) {
      for (const name of [`pre${word}`, word, `post${word}`]) lines.add(scripts.get(name) ?? '');
    }
  }
  return [...lines];
}

function shellLinesOf(path: string, text: string): string {
  if (/makefile$/i.test(path)) return (text.match(/(?<=^\t[@-]?)[^@-].*/gm) ?? []).join('\n');
  return /\.(ba)?sh$/.test(path) || /^#!.{0,40}sh\b/.test(text) ? text : '';
}

/** What the test command itself starts is a script, whatever its name. */
function scriptsOf(text: string, isCommand: boolean): string[] {
  return simpleCommands(text).flatMap(({ words }) => {
    const [program = '', ...args] = words.flatMap(({ value }) =>
      value.startsWith('--') ? value.split('=') : value,
    );
    // As in `pip install -r requirements.txt`, and dependencies are code.
    if (args.includes('install')) return [];
    const loaded = args.filter((_, at) => LOADS.test(args[at - 1] ?? ''));
    const isInterpreted = INTERPRETER.test(posix.basename(program)) && !args.includes('-m');
    const script = isInterpreted
      ? args.find((arg) => !arg.startsWith('-') && !loaded.includes(arg))
      : program;
    const isScript = script !== undefined && (isCommand || SCRIPT_NAME.test(script));
    return [
      ...(isScript ? [script] : []),
      ...loaded.flatMap(withExtensions),
      ...(TASK_FILES.get(program) ?? []),
    ];
  });
}

function setUpFilesOf(settings: string): string[] {
  const values = settings.matchAll(
    /\b(?:setupFiles\w{0,20}|globalSetup|testEnvironment|require)["']?\s*:\s*(\[[^\]]{0,2000}\]|[^\s,]+)/g,
  );
  return Array.from(values)
    .flatMap(([, value = '']) => value.replaceAll('<rootDir>', '.').match(/[\w@./-]+/g) ?? [])
    .flatMap(withExtensions);
}

/** Node finds a module whose extension is left out. */
function withExtensions(path: string): string[] {
  return posix.extname(path) === '' ? [path, `${path}.js`, `${path}.ts`] : [path];
}
