import type { Project } from '../project.ts';
import { unlessPresent } from '../scripts.ts';
import { hostsIn, type Suite, type Toolchain } from '../toolchain.ts';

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
  const toolchainFile = project.find('rust-toolchain.toml', 'rust-toolchain');
  const sources = ['Cargo.toml', 'Cargo.lock', '.cargo/config.toml']
    .map((path) => project.text(path))
    .join('\n');
  const leftovers = ['/target/', ...(locked ? [] : ['/Cargo.lock'])];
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
    suites: isExtension ? [] : [usesNextest ? nextestSuite(locked) : libtestSuite(test)],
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
function nextestSuite(locked: string): Suite {
  return {
    install: 'cargo nextest --version > /dev/null 2>&1 || cargo install --locked cargo-nextest || true',
    command: (report) => [
      `echo "profile.outerlayer.junit.path = '${report}'" > "${report}.toml"`,
      `cargo nextest run --workspace${locked} --no-fail-fast --tool-config-file "outerlayer:${report}.toml" --profile outerlayer`,
    ],
  };
}

/**
 * Rust's own harness, since nextest takes minutes to compile. It prints JUnit XML only with RUSTC_BOOTSTRAP, which is set
 * for the test programs alone, so that nothing is compiled differently.
 */
function libtestSuite(test: string): Suite {
  const runner = `--config 'target."cfg(all())".runner = "env RUSTC_BOOTSTRAP=1"'`;
  return {
    command: (report) => [
      `${test} --tests --no-fail-fast ${runner} -- -Z unstable-options --format junit > "${report}.out"`,
      'status=$?',
      `grep -ao '<testsuites>.*' "${report}.out" > "${report}"`,
      'exit $status',
    ],
  };
}
