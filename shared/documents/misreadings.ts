import { type Document, isPair, isSeq, type Scalar, visit } from 'yaml';
import { pasteMistake } from './paste-mistakes.ts';
import { excerpt } from './problem.ts';

/** A place in the text, and what is wrong there. */
export interface Flaw {
  offset: number;
  message: string;
}

type Kind = 'command' | 'name' | 'criterion' | 'sentence';

/** What the values of each key are, in every file that we read. */
const KINDS: [Kind, RegExp][] = [
  ['command', /^(?:command|run|setup)$/],
  ['name', /^(?:paths|inputs|glob|brief|repositories|(?:issue\.)?(?:labels|type))$/],
  ['criterion', /^text$/],
  ['sentence', /^(?:row|name|title|detail)$/],
];

const QUOTE = 'put the whole value in single quotes';
const SHELL_QUOTES = /\\.|'[^']*'|"(?:[^"\\]|\\.)*"/gs;
const SHELL_COMMENT = /(?:^|\s)#.*/g;
const ENDS_OPEN = /(?:[&|;({]|(?:^|\s)(?:then|else|do))$/;
const CONTINUES = /^(?:--?[^\s-]|--(?:\s|$)|\d?[<>]|[&|;)}]|\{files\})/;

/** The first value that is valid YAML, and yet is not what its author typed. */
export function findMisreading(document: Document, text: string, isPasted: boolean): Flaw | undefined {
  const aliases = new Set<string>();
  visit(document, { Alias: (_, { source }) => void aliases.add(source) });
  let flaw: Flaw | undefined;
  visit(document, {
    Scalar: (place, scalar, path) => {
      const pair = path.findLast((node) => !isSeq(node));
      const key = isPair(pair) && place !== 'key' ? String(pair.key) : '';
      const [kind] = KINDS.find(([, keys]) => keys.test(key)) ?? [];
      const [offset = 0, end = 0] = scalar.range ?? [];
      const source = text.slice(offset, end);
      const message = lostStart(scalar, aliases) ?? (kind && mistyped(scalar, source, kind, isPasted));
      flaw = message
        ? { offset, message }
        : kind && (joined(scalar, source, kind) ?? cutShort(scalar, text, kind));
      return flaw ? visit.BREAK : undefined;
    },
  });
  return flaw;
}

function lostStart({ tag, anchor }: Scalar, aliases: Set<string>): string | undefined {
  if (tag === '!') return `YAML takes the "!" as a tag, and drops it; ${QUOTE}`;
  if (anchor === undefined || aliases.has(anchor)) return undefined;
  return `YAML takes "&${excerpt(anchor)}" as an anchor, and drops it; ${QUOTE}`;
}

function mistyped(
  { type, value }: Scalar,
  source: string,
  kind: Kind,
  isPasted: boolean,
): string | undefined {
  if (kind === 'name') return isPasted ? pasteMistake(String(value), kind) : undefined;
  if (kind !== 'command') return undefined;
  const escape = type === 'QUOTE_DOUBLE' && source.match(/\\./g)?.find((one) => /[abfvLNP_]/.test(one));
  if (escape) return `in double quotes "${escape}" is an escape for another character; write "\\${escape}"`;
  return isPasted ? pasteMistake(outsideQuotes(String(value)), kind) : undefined;
}

/** YAML makes one line of several, so a second command would become the first one's arguments. */
function joined({ type, range }: Scalar, source: string, kind: Kind): Flaw | undefined {
  if (type === 'BLOCK_LITERAL' || (kind !== 'command' && kind !== 'name')) return undefined;
  const lines = [...source.matchAll(/^.*$/gm)].slice(type === 'BLOCK_FOLDED' ? 1 : 0);
  const indent = lines.find(([line]) => line.trim() !== '')?.[0].search(/\S/);
  for (const [at, { 0: line, index }] of lines.entries()) {
    const above = lines[at - 1]?.[0] ?? '';
    const [before, after] = [above.trim(), line.trim()];
    const keepsBreak = type === 'BLOCK_FOLDED' && [above, line].some((one) => one.search(/\S/) !== indent);
    const isEscaped = before.endsWith('\\');
    if (before === '' || after === '' || keepsBreak || (type === 'QUOTE_DOUBLE' && isEscaped)) continue;
    const hasComment = before.replace(SHELL_QUOTES, '').search(SHELL_COMMENT) !== -1;
    if (kind === 'command' && !isEscaped && !hasComment && (ENDS_OPEN.test(before) || CONTINUES.test(after)))
      continue;
    const fix =
      kind === 'name'
        ? 'make each its own entry of the list'
        : 'for two commands, end that line with "&&"; for one, write it on one line';
    return {
      offset: (range?.[0] ?? 0) + index,
      message: `this line would be joined to the one before; ${fix}`,
    };
  }
  return undefined;
}

/** A " #" ends an unquoted value. That is refused where the rest reads more like the value than like a comment. */
function cutShort({ type, range, source = '' }: Scalar, text: string, kind: Kind): Flaw | undefined {
  const end = range?.[1] ?? 0;
  const [, gap = '', comment] = /^([ \t]+|[ \t]*\n[ \t]+)#(.*)/.exec(text.slice(end, end + 1000)) ?? [];
  if (type !== 'PLAIN' || source === '' || comment === undefined || kind === 'name') return undefined;
  const isAttached = /^[^\s#]/.test(comment);
  const isCut = {
    command: /['"]/.test(outsideQuotes(source)) || (isAttached && /[^\p{L} ,']/u.test(comment)),
    criterion: isAttached || gap === ' ',
    sentence: isAttached || comment.startsWith(' of '),
  };
  const isBelow = gap.includes('\n');
  if (isBelow ? kind === 'command' || !isAttached || /^[\w.-]+:|^- /.test(comment) : !isCut[kind])
    return undefined;
  const message = `YAML takes "#${excerpt(comment, 40)}" as a comment, and drops it; ${QUOTE}, with any comment after them`;
  return { offset: end + gap.length, message };
}

/** What a shell reads as syntax. A quote that is left there is not closed. */
function outsideQuotes(command: string): string {
  return command.replace(new RegExp(`${SHELL_QUOTES.source}|(?:^|\\s)#[^\\n]*`, 'gs'), '_');
}
