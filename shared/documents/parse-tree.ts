import {
  Composer,
  type CST,
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  Parser,
  visit,
} from 'yaml';
import { messageOf } from '../errors.ts';
import { findMisreading, type Flaw } from './misreadings.ts';
import { excerpt, type KeyPath, type Problems, problemAt } from './problem.ts';

const MAX_ALIASES = 100;
const MAX_DEPTH = 64;

/** Strings come first, so that a `//` inside one is passed over. Unclosed ones match too, which keeps the time linear. */
const STRING_OR_COMMENT =
  /"(?:[^"\\\n]|\\.)*"?|'[^'\n]*'?|#.*|(?<![A-Za-z:*/.])(\/\/.*|\/\*[^]*?(?:\*\/|$))/g;

/** Syntax errors that come from pasting, and that the YAML library's own message does not explain. */
const PASTE_MISTAKES: [RegExp, string][] = [
  [/^```/, 'this line is a Markdown code fence; remove it'],
  [/(?:^ *|[:-])\u00a0/, 'this line has a no-break space; type a plain one'],
  [/^ *\t/, 'this line is indented with a tab; use spaces'],
];

export interface Tree {
  /** `undefined` for a file with nothing in it but comments. */
  value: unknown;
  /** The line of a key or list entry. For one that is absent, the line of the nearest that would hold it. */
  lineOf: (path: KeyPath) => number;
  /** How an unquoted YAML value was typed, such as `1.10` for the number 1.1. JSON has no such values. */
  spellingOf: (path: KeyPath) => string | undefined;
  /** A value that is not read as it was typed. With `isPasted`, also one that a word processor has changed. */
  misreading: (isPasted: boolean) => Problems | undefined;
}

/** Parses YAML, and so JSON, which may have `//` and `/*` comments. */
export function parseTree(text: string): Tree | Problems {
  const json = text.replace(STRING_OR_COMMENT, (match: string, comment?: string) =>
    comment === undefined ? match : comment.replace(/[^\n]/g, ' '),
  );
  const syntax = /^\s*(?:[[{]|$)/.test(json) ? 'JSON' : 'YAML';
  try {
    return parseAs(syntax, syntax === 'JSON' ? json : text);
  } catch (error) {
    // The library reports an alias bomb, or a bad merge, by throwing.
    return problemAt(1, `not valid ${syntax}: ${excerpt(messageOf(error), 200)}`);
  }
}

function parseAs(syntax: 'JSON' | 'YAML', text: string): Tree | Problems {
  const lineCounter = new LineCounter();
  const lineAt = (offset: number): number => Math.max(1, lineCounter.linePos(offset).line);
  const parsed = tokensOf(text, lineCounter);
  if ('problems' in parsed) return parsed;
  const composer = new Composer({
    logLevel: 'silent',
    merge: true,
    // Under a `%YAML 1.1` line, the level `off` would otherwise be a boolean.
    schema: 'core',
    // The library's own check takes quadratic time.
    uniqueKeys: false,
  });
  const documents = [...composer.compose(parsed.tokens, true)];
  const [error] = documents.flatMap(({ errors, warnings }) => [
    ...errors,
    // An unquoted `!docs/**` is a tag on an empty value, which the library only warns of.
    ...warnings.filter(({ code }) => code === 'TAG_RESOLVE_FAILED'),
  ]);
  if (error) {
    const line = lineAt(Math.min(error.pos[0], text.trimEnd().length));
    const typed = text.split('\n')[line - 1] ?? '';
    const cause =
      PASTE_MISTAKES.find(([pattern]) =>
        pattern.test(syntax === 'JSON' ? typed.replaceAll('\t', ' ') : typed),
      )?.[1] ?? excerpt(error.message, 200);
    return problemAt(line, `not valid ${syntax}: ${cause}`);
  }

  const [document, second] = documents.filter(
    ({ contents }) => (isScalar(contents) ? contents.value : contents) !== null,
  );
  if (second)
    return problemAt(lineAt(second.range[0]), 'a second document starts here; keep one in each file');
  const flaw = document && findFlaw(document);
  if (flaw) return problemAt(lineAt(flaw.offset), flaw.message);

  return {
    value: document?.toJS({ maxAliasCount: MAX_ALIASES }),
    lineOf: (path) => lineAt(document ? offsetOf(document, path) : 0),
    spellingOf: (path) => {
      const node = syntax === 'YAML' ? document?.getIn(path, true) : undefined;
      return isScalar(node) && node.value !== null ? node.source : undefined;
    },
    misreading: (isPasted) => {
      const found = document && findMisreading(document, text, isPasted);
      return found && problemAt(lineAt(found.offset), found.message);
    },
  };
}

/** Composing is recursive, and V8 can abort the whole process when it runs out of stack there. */
function tokensOf(text: string, lineCounter: LineCounter): { tokens: CST.Token[] } | Problems {
  const parser = new Parser(lineCounter.addNewLine);
  const tokens: CST.Token[] = [];
  lineCounter.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    tokens.push(...parser.next(lexeme));
    if (parser.stack.length > MAX_DEPTH) {
      return problemAt(lineCounter.lineStarts.length, `values are nested more than ${MAX_DEPTH} deep`);
    }
  }
  return { tokens: [...tokens, ...parser.end()] };
}

function findFlaw(document: Document): Flaw | undefined {
  let flaw: Flaw | undefined;
  let aliases = 0;
  const stopAt = (node: unknown, message: string): symbol => {
    flaw = { offset: startOf(node) ?? 0, message };
    return visit.BREAK;
  };
  visit(document, {
    Alias: (_, alias) => {
      if (++aliases > MAX_ALIASES)
        return stopAt(alias, `more than ${MAX_ALIASES} aliases; write the values out`);
      if (alias.resolve(document)) return undefined;
      return stopAt(alias, `*${excerpt(alias.source)} is read as an alias with no anchor; put it in quotes`);
    },
    Map: (_, map) => {
      const seen = new Set<string>();
      for (const { key } of map.items) {
        if (!isScalar(key)) return stopAt(key ?? map, 'expected a plain word as the key');
        const name = String(key.value);
        if (seen.has(name)) return stopAt(key, `the key "${excerpt(name)}" appears twice; remove one`);
        seen.add(name);
      }
      return undefined;
    },
  });
  return flaw;
}

function offsetOf(document: Document, path: KeyPath): number {
  let node: unknown = document.contents;
  let offset = startOf(node) ?? 0;
  for (const step of path) {
    if (isAlias(node)) node = node.resolve(document);
    if (isMap(node)) {
      const pair = node.items.find(({ key }) => isScalar(key) && String(key.value) === step);
      offset = startOf(pair?.key) ?? offset;
      node = pair?.value;
    } else if (isSeq(node)) {
      node = node.items[Number(step)];
      offset = startOf(node) ?? offset;
    }
  }
  return offset;
}

function startOf(node: unknown): number | undefined {
  return isNode(node) ? node.range?.[0] : undefined;
}
