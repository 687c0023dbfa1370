import { posix } from 'node:path';
import {
  findNodeAtLocation,
  getNodeValue,
  parseTree,
  printParseErrorCode,
  type Node,
  type ParseError,
  type Segment,
} from 'jsonc-parser';
import { checkValue } from '../documents/check-value.ts';
import { decodeText, MAX_DOCUMENT_BYTES } from '../documents/decode-text.ts';
import { excerpt, problemAt, type Problems } from '../documents/problem.ts';
import { RecipeFailure, type Command, type Recipe } from './recipe.ts';
import { BuildKeys, LIFECYCLE, RecipeKeys, REFUSED_KEYS, type Commands } from './schema.ts';
import { substitute, substituteAll } from './substitute.ts';

/** Reads a `devcontainer.json`, or throws a `RecipeFailure` that names the cause. */
export function parseRecipe(path: string, bytes: Uint8Array): Recipe {
  const { text } = orThrow(path, decodeText(bytes, MAX_DOCUMENT_BYTES));
  const lineAt = (offset: number = 0): number => text.slice(0, offset).split('\n').length;
  const { root } = orThrow(path, readTree(text, lineAt));
  const given = new Map([
    ...entriesOf(root, ''),
    ...entriesOf(findNodeAtLocation(root, ['build']), 'build.'),
  ]);

  const refused = REFUSED_KEYS.filter((key) => asksForSomething(given.get(key)));
  if (refused.length > 0) {
    throw new RecipeFailure(
      `${path} sets ${refused.join(', ')}, which would weaken the sandbox or act on the host. Take that out on the default branch.`,
    );
  }
  const { value: keys } = orThrow(
    path,
    checkValue(getNodeValue(root), RecipeKeys, (at) =>
      lineAt(findNodeAtLocation(root, [...at] as Segment[])?.offset),
    ),
  );
  const known = new Set([
    ...Object.keys(RecipeKeys.shape),
    ...Object.keys(BuildKeys.shape).map((key) => `build.${key}`),
    ...REFUSED_KEYS,
  ]);
  const remoteEnv = Object.entries(keys.remoteEnv).map(([name, value]) => [name, value ?? ''] as const);
  return {
    path,
    image: imageOf(path, keys),
    user: keys.remoteUser ?? keys.containerUser,
    variables: [keys.containerEnv, Object.fromEntries(remoteEnv)],
    stages: LIFECYCLE.map((name) => commandsOf(name, keys[name])).filter((stage) => stage.length > 0),
    unsupported: [...given.keys()].filter((key) => !known.has(key)).map((key) => excerpt(key)),
  };
}

function orThrow<Value extends object>(path: string, result: Value | Problems): Value {
  if (!('problems' in result)) return result;
  throw new RecipeFailure(
    result.problems.map(({ line, message }) => `${path}:${line}: ${message}.`).join(' '),
  );
}

function readTree(text: string, lineAt: (offset: number) => number): { root: Node } | Problems {
  const errors: ParseError[] = [];
  let root: Node | undefined;
  try {
    root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    return problemAt(1, 'the values are nested too deeply');
  }
  const [first] = errors;
  if (first) return problemAt(lineAt(first.offset), `this is not JSON (${printParseErrorCode(first.error)})`);
  return root ? { root } : problemAt(1, 'the file is empty; expected keys with values');
}

function entriesOf(node: Node | undefined, prefix: string): [string, unknown][] {
  if (node?.type !== 'object') return [];
  return Object.entries(getNodeValue(node) as object).map(([key, value]) => [prefix + key, value]);
}

/** `"privileged": false` and `"runArgs": []` do no harm. */
function asksForSomething(value: unknown): boolean {
  return Array.isArray(value) ? value.length > 0 : Boolean(value);
}

function imageOf(path: string, { image, build }: RecipeKeys): Recipe['image'] {
  if (!build) return image === undefined ? undefined : { kind: 'named', name: substitute(image) };
  if (image !== undefined) throw new RecipeFailure(`${path} sets both image and build. Keep one.`);
  const locate = (key: 'dockerfile' | 'context'): string => {
    const found = posix.join(posix.dirname(path), build[key], '.').replace(/\/$/, '');
    if (!posix.isAbsolute(build[key]) && found.split('/')[0] !== '..') return found === '.' ? '' : found;
    throw new RecipeFailure(
      `${path}: build.${key} leads out of the repository. Give a path inside it, relative to this file.`,
    );
  };
  return {
    kind: 'built',
    dockerfile: locate('dockerfile'),
    context: locate('context'),
    args: substituteAll(build.args),
    target: build.target,
  };
}

function commandsOf(name: string, given: Commands): Command[] {
  if (given === undefined || given.length === 0) return [];
  if (typeof given === 'string') return [{ name, argv: ['sh', '-c', given] }];
  if (Array.isArray(given)) return [{ name, argv: given }];
  return Object.entries(given).flatMap(([key, line]) => commandsOf(`${name}.${excerpt(key)}`, line));
}
