import { posix } from 'node:path';
import { expand, parseMakefile, type Statement } from './makefile.ts';
import { folderAfter } from './shell-steps.ts';
import { flagValues, type Follower, type Trace } from './trace.ts';
import { ANY_FOLDER } from './tree.ts';

const NAMES = ['GNUmakefile', 'makefile', 'Makefile'];
/** Variables that apply to every recipe, and definitions that run a command when the file is read. */
const APPLIES_TO_ALL =
  /^(export\s|(override\s+)?(SHELL|PATH|MAKEFLAGS|\.[A-Z_]+)\b)|!=|:=.*\$[({](shell|eval|file)\s/m;
/** Pattern rules, and special targets such as `.IGNORE`. */
const FOR_ANY_TARGET = /%|^\.(?!PHONY)[A-Z_]+$/;
const VERSION = /^v?\d+(\.\d+)+([-+][\w.]+)?$/;

type Placed = Statement & { path: string };

/** The targets that a call of make reaches, with the variables that they use. */
export const followMake: Follower = async (trace, { program, args, folder: outer }) => {
  if (!/^g?make$/.test(program)) return;
  const folders = flagValues(args, /^(-C|--directory)$/);
  const files = flagValues(args, /^(-f|--file|--makefile)$/);
  const goals = args.filter((arg) => !/^-|[=$`]|^\d+$/.test(arg) && ![...folders, ...files].includes(arg));
  const folder = folders.reduce(folderAfter, outer);
  const found = (files.length > 0 ? files : NAMES).map((name) => trace.tree.named(name, folder));
  for (const path of files.length > 0 || folder === ANY_FOLDER ? found.flat() : found.flat().slice(0, 1))
    if (trace.isFirst(`make ${path} ${goals.join(' ')}`))
      await followGoals(trace, path, goals, folder === ANY_FOLDER ? posix.dirname(path) : folder);
};

async function followGoals(trace: Trace, path: string, goals: string[], folder: string): Promise<void> {
  const variables = new Map([
    ['MAKE', 'make'],
    ['CURDIR', '.'],
  ]);
  const statements = await readWithIncludes(trace, path, folder, variables, new Set());
  const wordsOf = (text: string = ''): string[] => expand(text, variables).match(/[^\s|]+/g) ?? [];
  const rules = new Map<string, Placed[]>();
  for (const statement of statements)
    for (const target of wordsOf(statement.rule?.targets))
      rules.set(target, [...(rules.get(target) ?? []), statement]);
  const phony = new Set(rules.get('.PHONY')?.flatMap(({ rule }) => wordsOf(rule?.prerequisites)));
  const first = variables.get('.DEFAULT_GOAL') ?? [...rules.keys()].find((name) => !/^\.|%/.test(name));

  // Make first remakes the makefiles themselves. A set visits what is added to it on the way.
  const targets = new Set([
    ...(goals.length > 0 ? goals : [first ?? '']),
    ...statements.map((one) => posix.relative(folder, one.path)),
    ...[...rules.keys()].filter((name) => FOR_ANY_TARGET.test(name)),
  ]);
  const used = statements.filter(
    ({ rule, variable, text }) => !rule && (!variable || APPLIES_TO_ALL.test(text)),
  );
  const general = used.filter(({ variable }) => !variable);
  if (general.length > 0) trace.note(`${path}: its directives`, textOf(general));
  for (const target of targets) {
    const own = rules.get(target) ?? [];
    if (own.length === 0) continue;
    // Make takes a target for done when a file or a folder has its name.
    const isDone = !phony.has(target) && trace.tree.has(posix.join(folder, target));
    used.push(...own);
    const isNew = trace.note(`${own[0]?.path}: ${target}`, `${isDone}\n${textOf(own)}`);
    for (const { rule } of own) {
      for (const name of wordsOf(rule?.prerequisites)) targets.add(name);
      for (const line of isNew ? (rule?.recipe ?? []) : [])
        await trace.shell(asShell(line, variables), folder);
    }
  }

  const names = new Set(used.flatMap(({ text, variable }) => [...referencesIn(text), variable?.name]));
  for (const name of names) {
    const definitions = statements.filter(({ variable }) => variable !== undefined && variable.name === name);
    for (const reference of referencesIn(textOf(definitions))) names.add(reference);
    if (definitions.some(({ variable }) => !VERSION.test(variable?.value ?? '')))
      trace.note(`${definitions[0]?.path}: $(${name})`, textOf(definitions));
  }
}

async function readWithIncludes(
  trace: Trace,
  path: string,
  folder: string,
  variables: Map<string, string>,
  seen: Set<string>,
): Promise<Placed[]> {
  if (seen.has(path)) return [];
  seen.add(path);
  // A link or a submodule cannot be read here.
  if (!trace.tree.entries.get(path)?.mode.startsWith('100')) trace.noteFile(path);
  const statements: Placed[] = [];
  for (const statement of parseMakefile(await trace.tree.text(path))) {
    const { name, value = '', appends } = statement.variable ?? {};
    if (name !== undefined) variables.set(name, appends ? `${variables.get(name) ?? ''} ${value}` : value);
    statements.push({ ...statement, path });
    const included = /^[-s]?include\s(.*)/m.exec(statement.text)?.[1] ?? '';
    for (const word of expand(included, variables).match(/[^\s()]+/g) ?? [])
      for (const file of trace.tree.named(word, folder))
        statements.push(...(await readWithIncludes(trace, file, folder, variables, seen)));
  }
  return statements;
}

function asShell(line: string, variables: Map<string, string>): string {
  return expand(line, variables)
    .replace(/^[@+-]+/gm, '')
    .replaceAll('$(shell ', '$(')
    .replaceAll('$$', '$');
}

function referencesIn(text: string): string[] {
  return text.match(/(?<=\$[({](call )?|\$(?=\w)|ifn?def )[\w.-]+/g) ?? [];
}

function textOf(statements: Statement[]): string {
  return statements.map(({ text }) => text).join('\n');
}
