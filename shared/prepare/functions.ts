/** The shell functions that a prepare step can call. List each after the ones that it calls. */
export const PREPARE_FUNCTIONS = {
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
  use_node_tool: `# Installs PROGRAM from the npm PACKAGE, unless it has that VERSION. By default that is the one of "packageManager".
use_node_tool() {
  version=\${3:-$(node -p 'require("./package.json").packageManager.split(/[@+]/)[1]')}
  if "$1" --version 2> /dev/null | grep -q "^$version\\b"; then return; fi
  npm install --global --engine-strict --no-update-notifier --prefix "$HOME/.local/$1-$version" $([ "$1" != bun ] || echo --allow-scripts=bun) "$2@$version"
  add_path "$HOME/.local/$1-$version/bin"
}`,
  use_node_headers: `# Has native addons compile against the sandbox's own Node, in place of headers from nodejs.org.
use_node_headers() {
  prefix=$(node -p 'path.resolve(process.execPath, "../..")')
  [ ! -f "$prefix/include/node/node.h" ] || export npm_config_nodedir="$prefix"
}`,
  use_python: `# Unless python3 is at least version OLDEST and can make a virtual environment, takes version WANTED.
use_python() {
  has_python() { python3 -c "import ensurepip, sys; sys.exit(sys.version_info < (3, \${1#3.}))" 2> /dev/null; }
  has_python "$1" || export PYENV_VERSION="$({ pyenv latest "$2" || pyenv latest 3; } 2> /dev/null)"
  has_python "$1" || install_runtime "python@$2"
}`,
  use_python_tool: `# Installs a tool in a virtual environment of its own, so that the project's dependencies cannot replace the tool's.
use_python_tool() {
  if "$1" --version > /dev/null 2>&1; then return; fi
  python3 -m venv "$HOME/.local/$1"
  "$HOME/.local/$1/bin/pip" install --quiet --no-compile "$1"
  mkdir -p "$HOME/.local/bin"
  ln -sf "$HOME/.local/$1/bin/$1" "$HOME/.local/bin/"
  add_path "$HOME/.local/bin"
}`,
  ignore: `# A file that git does not ignore would count as the agent's unpushed work.
ignore() {
  info=$(git rev-parse --git-path info)
  mkdir -p "$info"
  printf '%s\\n' "$@" >> "$info/exclude"
}`,
};
