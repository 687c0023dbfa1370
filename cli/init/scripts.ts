import { stringify } from 'yaml';
import { shellQuoted } from '../../shared/text.ts';
import type { Toolchain } from './toolchain.ts';

const PREPARE_HEAD = `# Runs once, on the default branch. Sandboxes start from a snapshot of what it leaves, until a file
# that it read changes. What is made from the project's own code belongs in setup.sh.
`;

const REBUILT_HEAD = `# Each sandbox builds these again, so a change to one keeps the snapshot. Leave out any that the step installs.
`;

const SETUP_HEAD = `#!/bin/sh
# Runs in the checkout before the build, and again before the host checks.
set -e`;

const SPARE_EARLIER_FILES = `# The recipe's commands have run already, and their files are kept.
set -- $(git ls-files --others --directory | sed 's|^|--exclude=/|')`;

/** Shell functions. A script includes only the ones that it calls. List each after the ones that it calls. */
const FUNCTIONS = {
  add_path: `# Puts a folder on the PATH, here and in every later step.
add_path() {
  export PATH="$1:$PATH"
  echo "$1" >> "\${OUTERLAYER_PATH:-/dev/null}"
}`,
  set_variable: `# Sets NAME=value, here and in every later step.
set_variable() {
  export "$1"
  echo "$1" >> "\${OUTERLAYER_ENV:-/dev/null}"
}`,
  install_runtime: `# For a runtime that the sandbox lacks. The universal image has mise; bubblewrap uses the host's tools.
install_runtime() {
  if ! command -v mise > /dev/null; then
    echo "This sandbox has neither $1 nor mise. Add its folder to runner.toolFolders, or use an image with it." >&2
    exit 1
  fi
  mise use --global --yes "$1"
  for folder in $(mise bin-paths "$1"); do add_path "$folder"; done
}`,
  install_maven: `# For a sandbox that has no Maven, or one that is too old for the project.
install_maven() {
  version=3.9.11
  archive="$HOME/.local/apache-maven-$version-bin.tar.gz"
  mkdir -p "$HOME/.local"
  if command -v mvn > /dev/null; then
    # Through the installed one, which knows the mirror of ~/.m2/settings.xml.
    (cd "$HOME" && mvn --batch-mode --quiet org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy \\
      -Dartifact="org.apache.maven:apache-maven:$version:tar.gz:bin" -DoutputDirectory="$HOME/.local")
  else
    curl -fsSL -o "$archive" "https://repo.maven.apache.org/maven2/org/apache/maven/apache-maven/$version/\${archive##*/}"
  fi
  tar -xzf "$archive" -C "$HOME/.local"
  add_path "$HOME/.local/apache-maven-$version/bin"
}`,
  ignore: `# A file that git does not ignore would count as the agent's unpushed work.
ignore() {
  info=$(git rev-parse --git-path info)
  mkdir -p "$info"
  printf '%s\\n' "$@" >> "$info/exclude"
}`,
};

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
  const run = withFunctions([...(followsRecipe ? [SPARE_EARLIER_FILES] : []), ...installs, clean]);
  const rebuilt = toolchains.flatMap((toolchain) => toolchain.rebuilt ?? []);
  const step = PREPARE_HEAD + stringify({ run }, { lineWidth: 0, blockQuote: 'literal' });
  return rebuilt.length > 0 ? step + REBUILT_HEAD + stringify({ rebuilt }) : step;
}

export function setupScript(toolchains: Toolchain[]): string {
  const parts = toolchains.map(({ rebuild }) => rebuild.join('\n')).filter(Boolean);
  const hint =
    toolchains.length === 0
      ? "# Install the project's dependencies here, or once for many builds in prepare.yaml."
      : '# Generate code and start servers here. Dependencies are installed by prepare.yaml.';
  return `${SETUP_HEAD}\n\n${withFunctions([...parts, hint])}`;
}

function withFunctions(paragraphs: string[]): string {
  const parts = [...paragraphs];
  for (const [name, definition] of Object.entries(FUNCTIONS).toReversed()) {
    if (parts.some((part) => new RegExp(`^[^#\\n]*\\b${name}( |$)`, 'm').test(part)))
      parts.unshift(definition);
  }
  return `${parts.join('\n\n')}\n`;
}

/** The line that installs `runtime` with mise, unless `check` succeeds. */
export function unlessPresent(check: string, runtime: string): string {
  return `${check} > /dev/null 2>&1 || install_runtime ${runtime}`;
}
