const REFERENCE = /\$\{(\w+)(?::([^:${}]*)(?::([^${}]*))?)?\}/g;

export interface Scope {
  /** The checkout's path in the sandbox. */
  folder?: string;
  variables?: Record<string, string>;
}

/** Fills in a recipe's `${...}`. The host's variables all read as unset. What is unknown stays, for a shell. */
export function substitute(text: string, { folder, variables = {} }: Scope = {}): string {
  return text.replace(REFERENCE, (whole, kind: string, name?: string, fallback: string = '') => {
    if (name !== undefined) {
      if (kind === 'containerEnv') return Object.hasOwn(variables, name) ? (variables[name] ?? '') : fallback;
      return kind === 'localEnv' || kind === 'env' ? fallback : whole;
    }
    if (/^(container|local)WorkspaceFolder$/.test(kind)) return folder ?? whole;
    if (/^(container|local)WorkspaceFolderBasename$/.test(kind)) return folder?.split('/').at(-1) ?? whole;
    return whole;
  });
}

export function substituteAll(values: Record<string, string>, scope?: Scope): Record<string, string> {
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [name, substitute(value, scope)]));
}
