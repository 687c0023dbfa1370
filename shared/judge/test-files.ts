import picomatch from 'picomatch';

const SOURCE_EXTENSIONS = new Set(
  `js jsx mjs cjs ts tsx mts cts vue svelte coffee py rb go rs java kt kts scala groovy clj cljs cljc cs fs vb
  c cc cpp cxx h hpp m mm swift dart php pl pm t lua r jl ex exs erl hs ml elm nim zig cr sol sh bash bats zsh ps1`.split(
    /\s+/,
  ),
);

const TEST_NAME = /\.(?:test|spec|cy)\.|_(?:test|spec)\.[^.]+$|^test_.*\.py$|(?:Tests?|Spec)\.[^.]+$/s;
const TEST_FOLDER = /^(?:tests?|spec|__tests__)$|Tests?$/;

/** Test data, other people's code and build output, in any case. */
const SKIPPED_FOLDERS = new Set(
  `fixtures fixture __fixtures__ testdata test-data snapshots __snapshots__ resources
  node_modules vendor third_party target build dist out obj .git`.split(/\s+/),
);

export function isSourceFile(name: string): boolean {
  return SOURCE_EXTENSIONS.has(/\.([^.]+)$/.exec(name)?.[1]?.toLowerCase() ?? '');
}

/** Whether a pass may rest on this file. `globs` are the runners of the proofs file, which only add files. */
export function isTestFile(path: string, globs: string[]): boolean {
  const folders = path.split('/');
  const name = folders.pop() ?? '';
  const inTestFolder =
    folders.some((folder) => TEST_FOLDER.test(folder)) &&
    !folders.some((folder) => SKIPPED_FOLDERS.has(folder.toLowerCase()));
  if (isSourceFile(name) && (inTestFolder || TEST_NAME.test(name))) return true;
  return globs.length > 0 && picomatch.isMatch(path, globs, { dot: true });
}
