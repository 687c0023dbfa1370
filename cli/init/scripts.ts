import { stringify } from 'yaml';
import { PREPARE_FUNCTIONS } from '../../shared/prepare/functions.ts';
import { shellQuoted } from '../../shared/text.ts';
import type { Toolchain } from './toolchain.ts';

const PREPARE_HEAD = `# Runs once, on the default branch. Sandboxes start from a snapshot of what it leaves, until a file
# that it read changes. What is made from the project's own code belongs in setup.sh.
`;

const REBUILT_HEAD = `# Each sandbox builds these again, so a change to one keeps the snapshot. Leave out any that the step installs.
`;

const SETUP_HEAD = `# Runs in the checkout before the build, and again before the host checks.
set -e`;

const SPARE_EARLIER_FILES = `# The recipe's commands have run already, and their files are kept.
set -- $(git ls-files --others --directory | sed 's|^|--exclude=/|')`;

/** `reporters` are lines for `tests.yaml`. `followsRecipe` says that a dev container's commands run before the step. */
export function prepareFile(toolchains: Toolchain[], reporters: string[], followsRecipe: boolean): string {
  const installs = toolchains.map(({ install, leftovers }) =>
    [...(leftovers.length > 0 ? [`ignore ${leftovers.map(shellQuoted).join(' ')}`] : []), ...install].join(
      '\n',
    ),
  );
  if (reporters.length > 0) installs.push(['# For the report of tests.yaml.', ...reporters].join('\n'));
  const kept = toolchains.flatMap((toolchain) => toolchain.kept).map((one) => `-e ${shellQuoted(one)}`);
  const clean = `# Keeps only dependencies in the checkout, so that no check runs what was made from this commit's code.
${['git clean -fdxq', ...new Set(kept), ...(followsRecipe ? ['"$@"'] : [])].join(' ')}`;
  const run = `${[...(followsRecipe ? [SPARE_EARLIER_FILES] : []), ...installs, clean].join('\n')}\n`;
  const rebuilt = toolchains.flatMap((toolchain) => toolchain.rebuilt ?? []);
  const step = PREPARE_HEAD + stringify({ run }, { lineWidth: 0, blockQuote: 'literal' });
  return rebuilt.length > 0 ? step + REBUILT_HEAD + stringify({ rebuilt }) : step;
}

export function setupScript(toolchains: Toolchain[]): string {
  const parts = [...toolchains.map(({ rebuild }) => rebuild), ...toolchains.map(({ fromCi = [] }) => fromCi)]
    .map((lines) => lines.join('\n'))
    .filter(Boolean);
  const hint =
    toolchains.length === 0
      ? "# Install the project's dependencies here, or once for many builds in prepare.yaml."
      : '# Generate code and start servers here. Dependencies are installed by prepare.yaml.';
  const shell = toolchains.some(({ needsBash }) => needsBash) ? '/usr/bin/env bash' : '/bin/sh';
  return `#!${shell}\n${SETUP_HEAD}\n\n${withFunctions([...new Set(parts), hint])}`;
}

/** A setup script runs by itself, so it gets the definitions of those that it calls. */
function withFunctions(paragraphs: string[]): string {
  const parts = [...paragraphs];
  for (const [name, definition] of Object.entries(PREPARE_FUNCTIONS).toReversed()) {
    if (parts.some((part) => new RegExp(`^[^#\\n]*\\b${name}( |$)`, 'm').test(part)))
      parts.unshift(definition);
  }
  return `${parts.join('\n\n')}\n`;
}

/** The line that installs `runtime` with mise, unless `check` succeeds. */
export function unlessPresent(check: string, runtime: string): string {
  return `${check} > /dev/null 2>&1 || install_runtime ${runtime}`;
}
