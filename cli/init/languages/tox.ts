/** What tox's default environment, and else the project's CI, says of a Python project's tests. */
import { ciJobs } from '../ci/jobs.ts';
import type { Project } from '../project.ts';

const FACTORS = /^[\w!,{}-]+:\s+/;
const OWN_RUNNER = /^python (-m (unittest|django test)\b|\S*(manage\.py test\b|run_?tests?\.py\b))/;

/** The plain requirements: none that needs a condition or a substitution. */
export function toxDependencies(project: Project): string[] {
  return toxLines(project, 'deps').filter((line) => /^\w[^:{]*$/.test(line));
}

export function toxVariables(project: Project): Record<string, string> {
  const settings = toxLines(project, 'set_?env').flatMap((line) => {
    const [, name, value = ''] = /^(\w+)\s*=\s*([^{]*)$/.exec(line) ?? [];
    return name === undefined ? [] : [[name, value] as const];
  });
  return Object.fromEntries(settings);
}

/** The command of a project that tests with unittest or Django's runner, and not with pytest. Of several, the first. */
export function ownRunner(project: Project): { command: string; file: string } | undefined {
  const lines = [
    ...toxLines(project, 'commands').map((line) => ({ line: line.replace(FACTORS, ''), file: 'tox.ini' })),
    ...ciJobs(project).flatMap(({ file, steps }) => steps.map(({ run }) => ({ line: run, file }))),
  ].map(({ line, file }) => ({ command: plainCommand(line), file }));
  const first = lines.find(
    ({ command }) => OWN_RUNNER.test(command) || /\bpy\.?test\b(?<!install .*)/.test(command),
  );
  return first && OWN_RUNNER.test(first.command) && !/[{\n]/.test(first.command) ? first : undefined;
}

export function section(ini: string, name: string): string {
  return ini.split(/^(?=\[)/m).find((part) => part.startsWith(`[${name}]`)) ?? '';
}

function plainCommand(line: string): string {
  return line
    .replace(/\{posargs(?::([^{}]*))?\}/g, '$1')
    .replace(/\{toxinidir\}\/?/g, '')
    .replace(/^(uv|poetry) run /, '')
    .replace(/^(\{envpython\}|python[\d.]*)( -W ?\S+| -[bB]+)*(?= )/, 'python')
    .replace(/^(python -m )?coverage run( -[ap]| --[\w-]+(=\S+)?)*/, 'python')
    .replace(/^(python \S*)?django-admin/, 'python -m django')
    .replace(/^\.\/(?=\S+\.py\b)/, 'python ')
    .trim();
}

function toxLines(project: Project, key: string): string[] {
  const value = new RegExp(`^${key}\\s*=(.*(?:\\n[ \\t].*)*)`, 'm');
  return (value.exec(section(project.text('tox.ini'), 'testenv'))?.[1] ?? '')
    .split('\n')
    .flatMap((line) => line.replace(/(^|\s)#.*/, '').trim() || []);
}
