import type { Project } from '../project.ts';
import { unlessPresent } from '../scripts.ts';
import { REPORT, type Toolchain } from '../toolchain.ts';

/** In a workspace, `./...` matches the root's module alone. */
const WORKSPACE_PACKAGES = "$(go list -m -f '{{.Path}}/...')";

const GOTESTSUM = '$HOME/.local/bin/gotestsum';
/** It needs Go 1.24, which an earlier Go fetches. */
const INSTALL_GOTESTSUM = `test -x "${GOTESTSUM}" || GOBIN="$HOME/.local/bin" GOTOOLCHAIN=auto go install gotest.tools/gotestsum@v1.13.0 || true`;

const C_SOURCES = [
  "# Go's cache misses a change to a C file in another folder than the package's, but sees one to the flags.",
  `sources=$(git ls-files --stage '*.[ch]' '*.[ch]pp' '*.cc' '*.hh' | git hash-object --stdin)`,
  'set_variable "CGO_CPPFLAGS=${CGO_CPPFLAGS% -DSOURCES_*} -DSOURCES_$sources"',
];

export function go(project: Project): Toolchain | undefined {
  const file = project.find('go.work', 'go.mod');
  if (file === undefined) return undefined;
  const isWorkspace = file === 'go.work';
  // In a workspace, `go mod download` adds to go.work.sum what no build needs.
  const download = isWorkspace
    ? `go list -e -deps -test ${WORKSPACE_PACKAGES} > /dev/null`
    : 'go mod download';
  const packages = isWorkspace ? WORKSPACE_PACKAGES : './...';
  const gotestsum = `"${GOTESTSUM}" --junitfile "${REPORT}" --`;
  const leftovers = isWorkspace && !project.has('go.work.sum') ? ['/go.work.sum'] : [];
  const rebuild = project.hasAny(/\.(h|hh|hpp)$/) ? C_SOURCES : [];
  return {
    file,
    programs: ['go'],
    install: [
      unlessPresent('command -v go', 'go@latest'),
      `# When ${file} asks for a newer Go, the installed one fetches it from the module proxy.`,
      'go list -m > /dev/null 2>&1 || set_variable GOTOOLCHAIN=auto',
      project.has('vendor/modules.txt') ? 'go version' : download,
      ...rebuild,
      '# Compiles and vets the tests, and runs none. Code that does not compile is for the agent to fix.',
      `go test -count=1 -exec=true ${packages} > /dev/null || true`,
    ],
    kept: leftovers,
    rebuild,
    rebuilt: ['**/*.{go,s,c,cc,cpp,h,hh,hpp}'],
    leftovers,
    test: `go test ${packages}`,
    suites: [
      {
        name: 'go',
        install: INSTALL_GOTESTSUM,
        command: [`${gotestsum} ${packages}`],
        select: [`${gotestsum} $(dirname {files} | sed 's|^|./|' | sort -u)`],
      },
    ],
    testsInCi: /\b(go test|gotestsum)\b/,
    hasTests: project.hasAny(/_test\.go$/),
    proofs: [
      {
        glob: '**/*_test.go',
        command: 'for file in {files}; do (cd "$(dirname "$file")" && go test -count=1 -v .) || exit; done',
      },
    ],
    sources: /\.go$/,
    presets: ['go', 'mise'],
    hosts: [],
  };
}
