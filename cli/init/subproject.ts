import { posix } from 'node:path';
import { shellQuoted } from '../../shared/text.ts';
import type { Project } from './project.ts';
import type { Toolchain } from './toolchain.ts';

/** Folders whose manifests belong to examples, test data or other people's code. */
const OTHERS_FOLDERS = /^(\.|(docs?|examples?|samples?|vendor|third_party|fixtures|testdata|tests?)$)/;

/** The folders at the root that could hold a project of their own, such as `backend` and `frontend`. */
export function subfolders({ files }: Project): string[] {
  const names = files.flatMap((path) => /^([\w.-]+)\//.exec(path)?.[1] ?? []);
  return [...new Set(names)].filter((name) => !OTHERS_FOLDERS.test(name));
}

/** The toolchain of a project in `folder`, as it is run from the root. */
export function inSubfolder(folder: string, toolchain: Toolchain): Toolchain {
  const enter = `cd ${shellQuoted(`./${folder}`)}`;
  // Of several virtual environments, only one can be first on the sandbox's PATH.
  const activate = toolchain.programs.includes('python3') ? 'PATH="$PWD/.venv/bin:$PATH" ' : '';
  const test = toolchain.test && `(${enter} && ${activate}${toolchain.test})`;
  const first = activate ? [activate.trim()] : [];
  const fromRoot = (pattern: string): string => pattern.replace(/^\//, `/${folder}/`);
  return {
    ...toolchain,
    file: `${folder}/${toolchain.file}`,
    install: [enter, ...toolchain.install, 'cd ..'],
    kept: toolchain.kept.map(fromRoot),
    rebuild:
      toolchain.rebuild.length > 0
        ? [enter, ...(activate ? [activate.trim()] : []), ...toolchain.rebuild, 'cd ..']
        : [],
    rebuilt: (toolchain.rebuilt ?? []).map((glob) => glob.replace(/^!?/, `$&${folder}/`)),
    leftovers: toolchain.leftovers.map(fromRoot),
    test,
    suites: toolchain.suites?.map((suite) => ({
      ...suite,
      folder: posix.join(folder, suite.folder ?? ''),
      name: posix.join(folder, suite.folder ?? ''),
      command: [...first, ...suite.command],
      ...(suite.select && { select: [...first, ...suite.select] }),
    })),
    // `{files}` are paths from the root, so the tests run whole.
    proofs: test
      ? toolchain.proofs.slice(-1).map(({ glob }) => ({ glob: `${folder}/${glob}`, command: test }))
      : [],
  };
}
