import { Criteria, MAX_CRITERIA, type Criterion } from '../../schemas/evidence.ts';
import { oneLine, withoutColours } from '../../text.ts';
import { checkValue } from '../check-value.ts';
import { problemAt, type Problems } from '../problem.ts';
import { readDocument } from '../read-document.ts';
import { areIds, leadingId, seriesOf, splitProof } from './criterion-text.ts';
import { outlineOf, type Part, withAllUnder } from './outline.ts';
import { chooseParts, saysJustCriteria, type Source, startsSection } from './sections.ts';

/** A part that is a criterion, with the headings and labels above it. */
interface Entry {
  part: Part;
  context: string;
  text: string;
}

const EXAMPLE = '"1. `AC-1` The text"';
const MAX_LINES = 20 * MAX_CRITERIA;
const MAX_CONTEXT_LENGTH = 2000;
const TOO_DEEP = /^(?:[ \t>]|[*+-][ \t]|\d+[.)][ \t]){200}/;
/** The form of the ids that are generated. One that is typed inside a text could clash with those. */
const OUR_ID = /\bAC[-_ ]?\d+\b/;

const FENCED = /^\s*[`~]{3,} ?(?:jsonc?|ya?ml|markdown|md|te?xt|gherkin)?\s*?\n([^]*)\n.*$/i;

/** The lines that can come before the content in YAML and in Markdown alike. */
const PREAMBLE = /^[ \t]*(?:(?:#|%|---|\/\/).*)?\n/gm;
/** How JSON or YAML opens, by its first two lines. It does not match a Markdown link, or `- Note: …` alone. */
const STRUCTURED =
  /^\s*(?:\/\*[^]*\*\/\s*[[{]|\{\s*(?:["'}]|\w+\s*:)|\[\s*(?:[{"/#]|\]\s*$)|criteria:\s*(?:\[|-\s+(?:id|text):)|-\s*\{\s*["']?\w+["']?\s*:|-\s+["']?(?:id|text|proof)["']?\s*:\s|-(?:\s+["']?\w+["']?\s*:.*| *(?:#.*)?)\n\s+["']?(?:id|text|proof)["']?\s*:)/i;

/**
 * Reads criteria that are JSON, YAML, a Markdown list or one to a line. Each line among them ends up in a criterion, or
 * is refused. Only a file must have one.
 */
export function readCriteria(typed: string, source: Source): { value: Criterion[] } | Problems {
  const text = withoutColours(typed.replaceAll('\r\n', '\n')).replace(/^[\u200b\u2060\ufeff]+/gm, '');
  if (source !== 'issue' && STRUCTURED.test(text.replace(PREAMBLE, '')))
    return readDocument(Buffer.from(text), Criteria, { maxBytes: Infinity });
  const lines = text.split('\n', MAX_LINES + 1);
  const deep = lines.findIndex((line) => TOO_DEEP.test(line));
  if (deep !== -1) return problemAt(deep + 1, 'this line is nested or indented too deeply');
  if (lines.length > MAX_LINES)
    return problemAt(lines.length, `expected at most ${MAX_CRITERIA} criteria in ${MAX_LINES} lines`);

  const chosen = chooseParts(outlineOf(text.replaceAll('\u00a0', ' '), startsSection), source);
  if ('problems' in chosen) return chosen;
  const entries = chosen.parts.flatMap((part) => entriesOf(part, ''));
  const [first] = entries;
  if (!first && source === 'file')
    return problemAt(1, 'no criterion found; expected one on each line, a list, or JSON or YAML');
  // What is pasted from a chat often comes in one fence.
  const fenced = entries.length === 1 && first?.context === '' && FENCED.exec(first.part.text);
  if (fenced) return readCriteria('\n'.repeat(first.part.line) + fenced[1], 'form');
  if (source === 'issue' && first) {
    const own = lines.slice(first.part.line - 1, withAllUnder(chosen.parts).at(-1)?.line).join('\n');
    if (STRUCTURED.test(own)) return readCriteria('\n'.repeat(first.part.line - 1) + own, 'form');
  }
  return criteriaOf(entries);
}

/** What stands under a part is its detail. Check boxes and ids there, and all under a heading or label, stand alone. */
function entriesOf(part: Part, context: string): Entry[] {
  const { kind, text, box, under } = part;
  const id = leadingId(text)?.id;
  const standsAlone = (one: Part): boolean => {
    const other = one.kind === 'item' ? leadingId(one.text) : undefined;
    if (id === undefined)
      return one.box !== undefined || (other !== undefined && other.certainty !== 'serial');
    return seriesOf(id) !== undefined && seriesOf(id) === seriesOf(other?.id);
  };
  const entry = (details: Part[]): Entry[] => {
    const whole = oneLine([text, ...withAllUnder(details).map((one) => one.mark + one.text)].join(' '));
    return whole === '' ? [] : [{ part, context, text: whole }];
  };
  if (saysJustCriteria(part)) return under.flatMap((one) => entriesOf(one, context));
  const isGroup = kind === 'heading' || (kind === 'label' && id === undefined && under[0]?.kind !== 'code');
  if (under.length === 0 || !(isGroup || withAllUnder(under).some(standsAlone))) return entry(under);
  if (!isGroup && (box ?? id) !== undefined) {
    const own = entry(under.filter((one) => one.kind !== 'item'));
    return [...own, ...under.flatMap((one) => (one.kind === 'item' ? entriesOf(one, context) : []))];
  }
  const label = text.replace(/^([*_]{1,3})(.*?):?\1:?$/, '$2').replace(/:$/, '');
  const entries = under.flatMap((one) => entriesOf(one, label === '' ? context : `${context}${label}: `));
  return entries.length > 0 ? entries : entry([]);
}

function criteriaOf(entries: Entry[]): { value: Criterion[] } | Problems {
  const extra = entries[MAX_CRITERIA];
  if (extra)
    return problemAt(extra.part.line, `expected at most ${MAX_CRITERIA} criteria, got ${entries.length}`);
  const ids = entries.map(({ text }) => leadingId(text));
  const hasIds = areIds(ids);
  const criteria = [];
  for (const [index, entry] of entries.entries()) {
    const { id, rest } = (hasIds && ids[index]) || { id: undefined, rest: entry.text };
    const problem = problemOf(entry, hasIds, id);
    const split = problem === undefined ? splitProof(rest) : { problem };
    if ('problem' in split) return problemAt(entry.part.line, split.problem);
    criteria.push({ id: id ?? `AC-${index + 1}`, ...split, text: entry.context + split.text });
  }
  return checkValue(criteria, Criteria, ([index]) => entries[Number(index)]?.part.line ?? 1);
}

function problemOf(
  { part, context, text }: Entry,
  needsId: boolean,
  id: string | undefined,
): string | undefined {
  if (context.length > MAX_CONTEXT_LENGTH)
    return 'the headings and labels above this line are too long; shorten them';
  if (part.kind === 'heading') return 'this heading has nothing under it; remove it, or its "#"';
  if (part.kind === 'code')
    return 'this code belongs to no criterion; put it after one, or all of them inside it';
  if (/^\|.*\|/.test(text)) return 'a table is not read; write each criterion on a line of its own';
  if (/^~~.*~~$/.test(text)) return 'this criterion is struck out; remove it, or the "~~"';
  if (id !== undefined) return undefined;
  if (needsId)
    return `this line has no id, and others do; give it one, as in ${EXAMPLE}, or move it out of the criteria`;
  const [typed] = OUR_ID.exec(context + text) ?? [];
  return (
    typed && `"${typed}" looks like an id, but is not read as one; start the line with it, as in ${EXAMPLE}`
  );
}
