import { withCi } from './ci/carry-over.ts';
import { go } from './languages/go.ts';
import { java } from './languages/java.ts';
import { node } from './languages/node.ts';
import { python } from './languages/python.ts';
import { ruby } from './languages/ruby.ts';
import { rust } from './languages/rust.ts';
import type { Project } from './project.ts';
import { inSubfolder, subfolders } from './subproject.ts';
import type { Toolchain } from './toolchain.ts';

/** In the order of set-up: a package of a later language may compile code of an earlier one. */
const LANGUAGES = [go, rust, java, python, ruby, node];

export interface Choice {
  used: Toolchain[];
  /** Those that the project has only for tooling, such as a package.json for a formatter. */
  leftOut: Toolchain[];
}

/**
 * Uses every language that the root has tests in. Failing that, it uses the projects with tests one folder down,
 * and else the root's language with the most files.
 */
export function chooseToolchains(project: Project): Choice {
  const found = toolchainsOf(project);
  let used = withTests(found);
  if (used.length === 0) used = subfolders(project).flatMap((folder) => subprojects(project, folder));
  if (used.length === 0) used = found.toSorted((a, b) => sizeOf(project, b) - sizeOf(project, a)).slice(0, 1);
  return {
    used: used.map((toolchain) => withCi(project, toolchain)),
    leftOut: found.filter((toolchain) => !used.includes(toolchain)),
  };
}

function toolchainsOf(project: Project): Toolchain[] {
  return LANGUAGES.flatMap((language) => language(project) ?? []);
}

function subprojects(project: Project, folder: string): Toolchain[] {
  return withTests(toolchainsOf(project.within(folder))).map((toolchain) => inSubfolder(folder, toolchain));
}

function withTests(toolchains: Toolchain[]): Toolchain[] {
  if (!toolchains.some(({ hasTests }) => hasTests)) return [];
  return toolchains.filter(({ hasTests, isCompiledByAnother }) => hasTests || isCompiledByAnother);
}

function sizeOf({ files }: Project, { sources }: Toolchain): number {
  return files.filter((path) => sources.test(path)).length;
}
