import type { Project } from '../project.ts';
import { unlessPresent } from '../scripts.ts';
import { hostsIn, REPORT, type Suite, type Toolchain } from '../toolchain.ts';

const TEST_TARGETS = "$(basename -a -s .rs {files} | sed 's/^/--test /')";

export function rust(project: Project): Toolchain | undefined {
  const file = project.find('Cargo.lock', 'Cargo.toml');
  if (file === undefined) return undefined;
  const locked = file === 'Cargo.lock' ? ' --locked' : '';
  const test = `cargo test --workspace${locked}`;
  // A Python extension is tested from Python: `cargo test` cannot link it without an interpreter.
  const isExtension =
    project.text('Cargo.toml').includes('pyo3') &&
    /maturin|setuptools[-_]rust/.test(project.text('pyproject.toml'));
  const usesNextest = project.has('.config/nextest.toml');
  const hasOwnHarness = project.files.some(
    (path) =>
      /(^|\/)Cargo\.toml$/.test(path) &&
      /^\[\[test\]\](\n(?!\[).*)*\nharness\s*=\s*false/m.test(project.text(path)),
  );
  const toolchainFile = project.find('rust-toolchain.toml', 'rust-toolchain');
  const sources = ['Cargo.toml', 'Cargo.lock', '.cargo/config.toml']
    .map((path) => project.text(path))
    .join('\n');
  const leftovers = ['/target/', ...(locked ? [] : ['/Cargo.lock'])];
  // No report has these.
  const docs = project.hasAny(/(^|\/)src\/lib\.rs$/) ? [`${test} --doc`] : [];
  const warmUp = [
    "# Compiles the dependencies, and drops the project's own crates. Code that does not compile is for the agent to fix.",
    `${test} --no-run || true`,
    "cargo clean $(cargo tree --workspace --depth 0 --prefix none | sed 's/ .*//; s/^./-p &/')",
  ];
  return {
    file,
    programs: usesNextest ? ['cargo', 'cargo-nextest'] : ['cargo'],
    install: [
      unlessPresent('command -v cargo', 'rust@latest'),
      ...(toolchainFile
        ? [
            `# The host's rustup folder is read-only, so a version of ${toolchainFile} that it lacks goes to the home.`,
            'cargo --version || set_variable "RUSTUP_HOME=$HOME/.rustup"',
          ]
        : []),
      `cargo fetch${locked}`,
      ...(isExtension ? [] : warmUp),
    ],
    kept: leftovers,
    rebuild: [],
    rebuilt: ['**/*.rs'],
    leftovers,
    test: isExtension ? undefined : test,
    suites: isExtension
      ? []
      : [usesNextest ? nextestSuite(locked, docs) : libtestSuite(test, docs, hasOwnHarness)],
    testsInCi: /\bcargo( \+\S+)? (test|nextest)\b/,
    hasTests: !isExtension,
    isCompiledByAnother: isExtension,
    // Unit tests are in the source files, and Cargo cannot pick tests by file.
    proofs: isExtension ? [] : [{ glob: '**/*.rs', command: test }],
    sources: /\.rs$/,
    presets: ['cargo', 'mise'],
    hosts: hostsIn(sources, /^[^#]*(\bgit\s*=|"(git|sparse)\+)/),
  };
}

/** nextest takes the report's path only from a profile. */
function nextestSuite(locked: string, docs: string[]): Suite {
  const run = (targets: string): string[] => [
    `echo "profile.outerlayer.junit.path = '${REPORT}'" > "${REPORT}.toml"`,
    `cargo nextest run --workspace${locked}${targets} --no-fail-fast --tool-config-file "outerlayer:${REPORT}.toml" --profile outerlayer`,
  ];
  return {
    name: 'rust',
    install: 'cargo nextest --version > /dev/null 2>&1 || cargo install --locked cargo-nextest || true',
    command: [...docs, ...run('')],
    select: run(` ${TEST_TARGETS}`),
  };
}

/**
 * Rust's own harness, since nextest takes minutes to compile. It prints JUnit XML only with RUSTC_BOOTSTRAP, which is set
 * for the test programs alone, so that nothing is compiled differently.
 */
function libtestSuite(test: string, docs: string[], hasOwnHarness: boolean): Suite {
  const junit = '-Z unstable-options --format junit';
  const flags = hasOwnHarness
    ? `--config "target.'cfg(all())'.runner = 'sh ${REPORT}.sh'"`
    : `--config 'target."cfg(all())".runner = "env RUSTC_BOOTSTRAP=1"' -- ${junit}`;
  const runner = [
    '# A test program with a harness of its own would refuse these flags. It counts by its exit status.',
    `echo 'grep -qa "<testsuites>" "$1" && set -- env RUSTC_BOOTSTRAP=1 "$1" ${junit}; exec "$@"' > "${REPORT}.sh"`,
  ];
  const run = (targets: string): string[] => [
    ...(hasOwnHarness ? runner : []),
    `${test} ${targets} --no-fail-fast ${flags} > "${REPORT}.out" && status=0 || status=1`,
    `grep -ao '<testsuites>.*' "${REPORT}.out" > "${REPORT}"`,
    `[ $status = 0 ] || { cat "${REPORT}.out"; false; }`,
  ];
  return { name: 'rust', command: [...docs, ...run('--tests')], select: run(TEST_TARGETS) };
}
