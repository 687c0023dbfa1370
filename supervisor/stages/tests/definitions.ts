import { hash } from 'node:crypto';
import type { TestCase } from './junit.ts';

/** The line that opens a test: a call with its title, or a function of Python, Go, Rust or Java. */
const TITLED = /\b(?:it|test|specify|scenario|Run)\b[\w.]{0,50}\(\s*(['"`])((?:(?!\1)[^\\\n]|\\.){1,500})\1/g;
const FUNCTION = /\b(?:def|func|fn|void|fun) (?:\([^)\n]{0,100}\) )?(\w+) ?\(/g;
/** Tests nest, so a file's text is read several times over. These keep the work linear in a file that is made to be slow. */
const MAX_READINGS = 16;
const MAX_BODIES_PER_TITLE = 64;
const MAX_ENCLOSING_WORDS = 40;

/** Finds tests in the text of their files, so that a renamed test can be told from a deleted one, and an altered one from one left alone. */
export class Definitions {
  readonly #bodies = new Map<string, Set<string>>();

  constructor(texts: Iterable<string>) {
    for (const text of texts) {
      let budget = MAX_READINGS * text.length;
      for (const found of [...text.matchAll(TITLED), ...text.matchAll(FUNCTION)]) {
        const title = (found[2] ?? found[1] ?? '').replace(/\\(.)/g, '$1');
        const lineStart = text.lastIndexOf('\n', found.index) + 1;
        const titleEnd = found.index + found[0].length;
        const end = endOfBlock(text, text.slice(lineStart, found.index), titleEnd);
        const bodies = this.#bodies.get(title) ?? new Set();
        if (bodies.size < MAX_BODIES_PER_TITLE) bodies.add(digestOf(text.slice(titleEnd, end)));
        this.#bodies.set(title, bodies);
        budget -= end - lineStart;
        if (budget < 0) break;
      }
    }
  }

  titles(): Iterable<string> {
    return this.#bodies.keys();
  }

  /** A digest of its code without its title, followed by its parameters. Several tests can share a title. */
  bodiesOf(test: TestCase): string[] {
    const title = titlesOf(test).find((one) => this.#bodies.has(one));
    if (title === undefined) return [];
    const parameters = test.title.slice(test.title.indexOf(title) + title.length);
    return Array.from(this.#bodies.get(title) ?? [], (body) => body + parameters);
  }
}

/** What the source may call a test, likeliest first. */
export function titlesOf({ title }: TestCase): string[] {
  // `test_a[1]` in pytest, `TestA/case` in Go, `a(int)[1]` in Java and `tests::a` in Rust are cases of one function.
  const [, name] = /^(?:\w+::)*(\w+)(?:[[(/]|$)/.exec(title) ?? [];
  // Jest joins the titles of the enclosing blocks with spaces.
  const spaces = Array.from(title.matchAll(/ /g)).slice(0, MAX_ENCLOSING_WORDS);
  return [title, ...(name === undefined ? [] : [name]), ...spaces.map(({ index }) => title.slice(index + 1))];
}

/** A block is the rest of its opening line, and the lines after it that are indented deeper. */
function endOfBlock(text: string, opening: string, from: number): number {
  const depth = opening.length - opening.trimStart().length;
  // A line that closes a long list of parameters is as deep as the opening one.
  const next = new RegExp(`\\n[ \\t]{0,${depth}}(?:[^\\s)]|\\)(?!.*[:{][ \\t]*$))`, 'gm');
  next.lastIndex = from;
  return next.exec(text)?.index ?? text.length;
}

/** The same for code that differs only in comment lines, layout and quotes. */
function digestOf(code: string): string {
  return hash('sha256', code.replace(/^[ \t]*(\/\/|#).*/gm, '').replace(/[\s'"`;,]+/g, ''), 'base64');
}
