import { posix } from 'node:path';
import { parse as parseToml } from 'smol-toml';
import { parse as parseYaml } from 'yaml';
import { followScript } from './script-files.ts';
import type { Follower } from './trace.ts';

/** A file's tasks by name. What stands under the empty name applies to all of them. */
type Tasks = Record<string, unknown>;

const under =
  (parse: (text: string) => unknown, ...keys: string[]) =>
  (text: string): Tasks =>
    Object(keys.reduce((held, key) => (Object(held) as Tasks)[key], parse(text))) as Tasks;

const TASK_FILES: { program: RegExp; files: string[]; tasksIn: (text: string) => Tasks }[] = [
  { program: /^just$/, files: ['justfile', 'Justfile', '.justfile'], tasksIn: recipesOf },
  { program: /^task$/, files: ['Taskfile.yml', 'Taskfile.yaml'], tasksIn: taskfileTasks },
  { program: /^deno$/, files: ['deno.json'], tasksIn: under(JSON.parse, 'tasks') },
  { program: /^composer$/, files: ['composer.json'], tasksIn: under(JSON.parse, 'scripts') },
  { program: /^poe$/, files: ['pyproject.toml'], tasksIn: under(parseToml, 'tool', 'poe', 'tasks') },
  { program: /^pdm$/, files: ['pyproject.toml'], tasksIn: under(parseToml, 'tool', 'pdm', 'scripts') },
  { program: /^(tox|hatch)$/, files: ['tox.toml', 'pyproject.toml'], tasksIn: commandKeys },
  { program: /^tox$/, files: ['tox.ini'], tasksIn: commandKeys },
];

/** Files that a program runs as code, or that choose what it starts. Each counts as a whole. */
const PROGRAM_FILES: [program: RegExp, files: RegExp][] = [
  [/^rake$/, /^(Rakefile|lib\/tasks\/.*\.rake)$/],
  [/^nox$/, /^noxfile\.py$/],
  [/^(turbo|nx)$/, /^(turbo|nx)\.json$/],
  [/^pre-commit$/, /^\.pre-commit-config\.yaml$/],
  [/^cargo$/, /^(\.cargo\/config(\.toml)?|xtask\/.*\.rs)$/],
  [/^mvnw?$/, /^\.mvn\/(\w+\.config|extensions\.xml|wrapper\/.*\.(jar|java))$/],
  [/^gradlew$/, /^gradle\/wrapper\/.*\.jar$/],
];

/** The other programs that take their commands from a file of the project. */
export const followTaskRunner: Follower = async (trace, { program, args, folder }) => {
  for (const [, files] of PROGRAM_FILES.filter(([name]) => name.test(program))) {
    for (const path of trace.tree.matching(files, folder)) {
      await followScript(trace, path, folder);
      trace.noteFile(path);
    }
  }
  for (const { files, tasksIn } of TASK_FILES.filter((one) => one.program.test(program))) {
    for (const path of trace.tree.nearest(files, folder)) {
      const text = await trace.tree.text(path);
      const tasks = new Map(Object.entries(tasksOrWhole(tasksIn, text)));
      // A task that names another may run it. A set visits what is added to it on the way.
      const names = new Set(['', ...args, ...(args.length === 0 ? ['default', [...tasks.keys()][1]] : [])]);
      for (const name of names) {
        const lines = textsIn(tasks.get(name ?? ''));
        if (
          lines.length === 0 ||
          !trace.note(name ? `${path}: ${name}` : path, JSON.stringify(tasks.get(name ?? '')))
        )
          continue;
        for (const word of lines.join(' ').match(/\w[\w:.-]*\w/g) ?? []) names.add(word);
        for (const line of lines) await trace.shell(line.replace(/^\s*[@-]/gm, ''), posix.dirname(path));
      }
    }
  }
};

function tasksOrWhole(tasksIn: (text: string) => Tasks, text: string): Tasks {
  try {
    return { '': undefined, ...tasksIn(text) };
  } catch {
    // The program may read what we cannot.
    return { '': text };
  }
}

function textsIn(value: unknown): string[] {
  if (typeof value === 'string') return value === '' ? [] : [value];
  return Object.values(Object(value) as Tasks).flatMap(textsIn);
}

/** A justfile's recipes. Its settings and variables apply to all. */
function recipesOf(text: string): Tasks {
  const tasks: Record<string, string> = {};
  for (const block of text.replace(/^#.*\n/gm, '').split(/^(?=\S)/m)) {
    const name = /^@?([\w-]+)[^:\n]*:(?!=)/.exec(block)?.[1] ?? '';
    tasks[name] = `${Object.hasOwn(tasks, name) ? tasks[name] : ''}${block.trim()}\n`;
  }
  return tasks;
}

function taskfileTasks(text: string): Tasks {
  const { tasks, ...general } = Object(parseYaml(text)) as Tasks;
  return { ...(Object(tasks) as Tasks), '': general };
}

/** The commands and variables of every environment, without the lists of dependencies beside them. */
function commandKeys(text: string): Tasks {
  const keys = /^(?:commands\w*|install_command|set_?env|ignore_outcome|scripts)\b *=(.*(?:\n[ \t\]].*)*)/gm;
  const tables = /^\[tool\.hatch\.envs\.[^\]]+\.scripts\]((?:\n(?!\[).*)*)/gm;
  return { '': [...text.matchAll(keys), ...text.matchAll(tables)].map(([, value = '']) => value.trim()) };
}
