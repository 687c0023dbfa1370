import { posix } from 'node:path';
import type { Mirror } from '../../../shared/git/mirror.ts';
import { isSourceFile } from '../../../shared/judge/test-files.ts';
import { isProductSource, isUsualTestPath } from '../../../shared/policy/test-paths.ts';
import { batchesOf } from '../../checkout/export-tree.ts';
import { parseJsonObject } from './shared-files.ts';

/** Names that no product has for its own code, and files that a test tool loads unasked. */
const SURELY_TESTS =
  /^\.outerlayer\/|^(tests?|_?pytest|pluggy|unittest)(\/|\.py$)|(^|\/)(__\w+__\/|node_modules\/|(conftest|sitecustomize|usercustomize)\.py$)|\.(test|spec|cy|config)\.|_test\.go$/;
const QUOTED_IMPORT = /(?:\bfrom ?|\bimport ?\(?|\brequire\(|^\t(?:\w+ )?)['"]([^'"\n]{1,300})['"]/gm;
const PYTHON_IMPORT = /^[ \t]*(?:from (\.*)(\w[\w.]*)? )?import ([\w.]+)/gm;
const TOOLING = /(^|\/)(scripts?|tools|ci|hack)\/|\.(ba)?sh$|(gulpfile|gruntfile|noxfile|tasks)\.\w+$/i;
const MAX_FOLDER_DEPTH = 32;
/** A string that could be a path, as in `#include "spec/a.h"` or `open('fixtures/rates.json')`. */
const QUOTED_PATH = /['"]([\w.@/-]{1,300})['"]/g;
const COMMENT_LINE = /^[ \t]*(\/\/|\/?\*|# ).*/gm;
const RUST_MODULE = /^(?:pub(?:\(\w+\))? )?(?<!cfg\(test\)\]\s{1,10}(?:pub\S{0,10} )?)mod (\w+);/gm;
const MAX_FILE_BYTES = 16 * 1024 * 1024;
/** Where a package names the files that it ships. */
const ENTRY_KEYS = ['main', 'module', 'bin', 'exports', 'imports'];

/**
 * Those of `paths` that only look like tests, such as `src/spec/parser.js`: the product imports them or their folder,
 * or names them. To take one for tests would undo its change where the base's tests run, and hide what it breaks.
 */
export async function findImportedByProduct(
  mirror: Mirror,
  commit: string,
  paths: string[],
  isCode: (path: string, text?: string) => boolean,
): Promise<Set<string>> {
  // A product may name a tool's settings, as a linter does, and they are still settings.
  const doubtful = paths.filter(
    (path) =>
      !SURELY_TESTS.test(path) && (isSourceFile(path) || isUsualTestPath(`${posix.dirname(path)}/file`)),
  );
  if (doubtful.length === 0) return new Set();
  const files = await mirror.listFiles(commit);
  const tracked = new Set(files.flatMap(({ path }) => [path, withoutExtension(path)]));
  const importers = files.filter(({ path }) => isManifest(path) || (isProductSource(path) && isCode(path)));
  const used = new Set<string>();
  for (const batch of batchesOf(importers)) {
    const batchPaths = batch.map(({ path }) => path);
    for (const [path, bytes] of await mirror.readFiles(commit, batchPaths, MAX_FILE_BYTES)) {
      const text = isManifest(path) ? entriesOf(bytes.toString()) : bytes.toString();
      if (!isCode(path, text)) continue;
      for (const target of importsOf(path, text).flatMap(prefixesOf)) used.add(target);
      // A tool of the project may name a file of the tests, to write or to run it.
      const named = TOOLING.test(path) ? [] : pathsIn(path, text).filter((one) => tracked.has(one));
      for (const target of named) for (const one of dataOrModule(target)) used.add(one);
    }
  }
  return new Set(doubtful.filter((path) => used.has(isSourceFile(path) ? moduleOf(path) : path)));
}

/** A source file brings its folder with it, since it may import its neighbours. A file of data does not. */
function dataOrModule(path: string): string[] {
  return isSourceFile(path) || posix.extname(path) === '' ? prefixesOf(withoutExtension(path)) : [path];
}

function isManifest(path: string): boolean {
  return posix.basename(path) === 'package.json';
}

function entriesOf(manifest: string): string {
  const table = parseJsonObject(manifest);
  return JSON.stringify(ENTRY_KEYS.map((key) => table?.[key]));
}

/** What a file's strings may stand for, from its own folder or any above it. A bare word, such as "test", is no path. */
function pathsIn(path: string, text: string): string[] {
  const roots = ['.', ...prefixesOf(posix.dirname(path))];
  return Array.from(text.replace(COMMENT_LINE, '').matchAll(QUOTED_PATH))
    .filter(([, name = '']) => /\w[./]\w/.test(name))
    .flatMap(([, name = '']) => roots.map((root) => posix.join(root, name)));
}

/** The outermost folder that looks like one of tests, or else the file without its extension. */
function moduleOf(path: string): string {
  const folder = prefixesOf(posix.dirname(path)).find((one) => isUsualTestPath(`${one}/file`));
  // A test in such a folder is still a test.
  return folder === undefined ? withoutExtension(path) : isUsualTestPath(posix.basename(path)) ? '' : folder;
}

/** The paths from the repository's root, without extensions, that a file's imports may stand for. */
function importsOf(path: string, text: string): string[] {
  const folder = posix.dirname(path);
  if (path.endsWith('.rs')) {
    const parent = /(^|\/)(lib|main|mod)\.rs$/.test(path) ? folder : withoutExtension(path);
    return Array.from(text.matchAll(RUST_MODULE), ([, name = '']) => posix.join(parent, name));
  }
  if (path.endsWith('.py')) {
    return Array.from(text.matchAll(PYTHON_IMPORT)).flatMap(([, dots = '', from = '', name = '']) => {
      const roots = dots ? [posix.join(folder, '../'.repeat(dots.length - 1))] : ['.', 'src'];
      return roots.map((root) => posix.join(root, `${from}.${name}`.replaceAll('.', '/')));
    });
  }
  return Array.from(text.matchAll(QUOTED_IMPORT)).flatMap(([, name = '']) => {
    if (name.startsWith('.')) return withoutExtension(posix.join(folder, name));
    // A Go package is the module's name, of any length, and then its folder.
    const parts = name.split('/');
    if (path.endsWith('.go')) return parts.slice(1).map((_, at) => parts.slice(at + 1).join('/'));
    return /^[@~]\//.test(name) ? withoutExtension(`src${name.slice(1)}`) : [];
  });
}

/** `a`, `a/b` and `a/b/c` for `a/b/c`. */
function prefixesOf(path: string): string[] {
  const parts = path.split('/', MAX_FOLDER_DEPTH);
  return parts.map((_, at) => parts.slice(0, at + 1).join('/'));
}

function withoutExtension(path: string): string {
  return isSourceFile(path) ? path.slice(0, path.lastIndexOf('.')) : path;
}
