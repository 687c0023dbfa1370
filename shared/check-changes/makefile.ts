/** A rule, a variable's definition or another line of a makefile. */
export interface Statement {
  /** All of it, after the conditions that it stands under. */
  text: string;
  rule?: { targets: string; prerequisites: string; recipe: string[] };
  variable?: { name: string; value: string; appends: boolean };
}

const VARIABLE = /^(?:(?:export|override|private)\s+)*([^\s:=+?!]+)\s*(:{0,3}=|[+?!]=)\s*(.*)/;
const DEFINE = /^(?:(?:export|override)\s+)*define\s+([^\s:=+?!]+)/;
const RULE = /^((?:\$\([^)]*\)|\$(?!\()|[^:$])+)::?([^;]*);?(.*)/;

export function parseMakefile(source: string): Statement[] {
  const statements: Statement[] = [];
  const conditions: string[] = [];
  let isDefining = false;
  for (const raw of source.replace(/\\\r?\n\s*/g, ' ').split(/\r?\n/)) {
    const last = statements.at(-1);
    const line = raw.replace(/(?<!\\)#.*/, '').trim();
    if (isDefining && last?.variable) {
      isDefining = line !== 'endef';
      last.text += `\n${raw}`;
      if (isDefining) last.variable.value += `${raw.trim()}\n`;
    } else if (raw.startsWith('\t') && last?.rule) {
      last.text += `\n${conditions.join()}${raw}`;
      last.rule.recipe.push(raw.trim());
    } else if (/^ifn?(eq|def)\b/.test(line)) conditions.push(line);
    else if (/^else\b/.test(line)) conditions.push(`${conditions.pop()} ${line}`);
    else if (line === 'endif') conditions.pop();
    else if (line !== '') {
      isDefining = DEFINE.test(line);
      statements.push({ text: [...conditions, line].join('\n'), ...meaningOf(line) });
    }
  }
  return statements;
}

function meaningOf(line: string): Omit<Statement, 'text'> {
  const [, name, operator, value = ''] = DEFINE.exec(line) ?? VARIABLE.exec(line) ?? [];
  if (name !== undefined) return { variable: { name, value, appends: operator === '+=' } };
  const [, targets, prerequisites = '', recipe = ''] = RULE.exec(line) ?? [];
  return targets === undefined ? {} : { rule: { targets, prerequisites, recipe: [recipe] } };
}

/** Replaces plain variables. Each pass can multiply the text, so both the passes and the length are bounded. */
export function expand(text: string, variables: Map<string, string>): string {
  for (let pass = 0; pass < 8; pass++) {
    let room = 100_000;
    text = text.replace(/\$[({]([\w.-]+)[)}]/g, (reference, name: string) => {
      const value = variables.get(name) ?? reference;
      return (room -= value.length) > 0 ? value : reference;
    });
  }
  return text;
}
