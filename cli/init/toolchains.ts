import { go } from './languages/go.ts';
import { java } from './languages/java.ts';
import { node } from './languages/node.ts';
import { python } from './languages/python.ts';
import { ruby } from './languages/ruby.ts';
import { rust } from './languages/rust.ts';
import type { Project } from './project.ts';
import type { Toolchain } from './toolchain.ts';

/** In the order of set-up: a package of a later language may compile code of an earlier one. */
const LANGUAGES = [go, rust, java, python, ruby, node];

export interface Choice {
  used: Toolchain[];
  /** Those that the project has only for tooling, such as a package.json for a formatter. */
  leftOut: Toolchain[];
}

/** Uses every language that the project has tests in, or else the likeliest one. */
export function chooseToolchains(project: Project): Choice {
  const found = LANGUAGES.flatMap((language) => language(project) ?? []);
  const tested = found.filter(({ hasTests }) => hasTests);
  const chosen =
    tested.length > 0
      ? tested
      : found.toSorted((a, b) => sizeOf(project, b) - sizeOf(project, a)).slice(0, 1);
  const used = found.filter((toolchain) => chosen.includes(toolchain) || toolchain.isCompiledByAnother);
  return { used, leftOut: found.filter((toolchain) => !used.includes(toolchain)) };
}

function sizeOf({ files }: Project, { sources }: Toolchain): number {
  return files.filter((path) => sources.test(path)).length;
}
