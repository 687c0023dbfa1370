import type { Project } from '../project.ts';
import { unlessPresent } from '../setup-script.ts';
import type { Toolchain } from '../toolchain.ts';

/** In a workspace, `./...` matches the root's module alone. */
const WORKSPACE_PACKAGES = "$(go list -m -f '{{.Path}}/...')";

export function go(project: Project): Toolchain | undefined {
  const file = project.find('go.work', 'go.mod');
  if (file === undefined) return undefined;
  const isWorkspace = file === 'go.work';
  // In a workspace, `go mod download` adds to go.work.sum what no build needs.
  const download = isWorkspace
    ? `go list -e -deps -test ${WORKSPACE_PACKAGES} > /dev/null`
    : 'go mod download';
  return {
    file,
    programs: ['go'],
    install: [
      unlessPresent('command -v go', 'go@latest'),
      `# When ${file} asks for a newer Go, the installed one fetches it from the module proxy.`,
      'go list -m > /dev/null 2>&1 || set_variable GOTOOLCHAIN=auto',
      project.has('vendor/modules.txt') ? 'go version' : download,
    ],
    leftovers: isWorkspace && !project.has('go.work.sum') ? ['/go.work.sum'] : [],
    test: `go test ${isWorkspace ? WORKSPACE_PACKAGES : './...'}`,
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
