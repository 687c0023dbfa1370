const LAUNCHERS = new Set(['npx', 'bunx', 'npm', 'pnpm', 'yarn']);
const VERBS = new Set(['run', 'run-script', 'exec', 'dlx']);
const FLAGS = new Set(['--', '-y', '--yes', '-s', '--silent', '-r', '--recursive', '--no-install']);
const OPTIONS = new Set([
  '--filter',
  '-F',
  '-w',
  '--workspace',
  'workspace',
  '--cwd',
  '--prefix',
  '--dir',
  '-C',
]);

/** How many leading words only launch the rest: 3 in `pnpm --filter web test`, 0 in a bare `yarn`. */
export function launcherLength(words: readonly string[]): number {
  let start = 0;
  while (LAUNCHERS.has(words[start] ?? '')) {
    const next = afterLauncher(words, start);
    if (next >= words.length) break;
    start = next;
  }
  return start;
}

function afterLauncher(words: readonly string[], start: number): number {
  const index = afterOptions(words, start + 1);
  // One verb at most: in `npm run exec`, the script is named `exec`.
  return VERBS.has(words[index] ?? '') ? afterOptions(words, index + 1) : index;
}

function afterOptions(words: readonly string[], start: number): number {
  let index = start;
  for (let word = words[index]; word !== undefined; word = words[index]) {
    // The last word is never an option's value: pnpm's `-w` takes none.
    if (OPTIONS.has(word)) index += index + 2 < words.length ? 2 : 1;
    else if (FLAGS.has(word) || OPTIONS.has(word.replace(/=.*/s, ''))) index += 1;
    else break;
  }
  return index;
}
