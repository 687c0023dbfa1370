import { Criteria, CriterionId, MAX_CRITERIA, type Criterion } from '../schemas/evidence.ts';
import { checkValue } from './check-value.ts';
import { leadingId, splitProof } from './criterion-text.ts';
import { readPage, type ListItem, type Page } from './markdown-lists.ts';
import { problemAt, type Problem, type Problems } from './problem.ts';

/** A list item that is a criterion. */
interface Entry {
  line: number;
  id: string | undefined;
  text: string;
}

const EXAMPLE = '"1. `AC-1` The text"';
const MAX_LINES = 20 * MAX_CRITERIA;
const TOO_DEEP = /^(?:[ \t>]|[*+-][ \t]|\d+[.)][ \t]){200}/;

/** The ids that we make. One that was typed somewhere else would name another criterion than its author meant. */
const OUR_ID = /\bAC[-_ ]?\d+\b/;
const STARTS_WITH_OUR_ID = /^[#|*_`[( >]*(AC[-_]?\d+)\b/;
const LIKE_LIST_ITEM = /^(?:[-*+] |\d+[.)] ?\D|\[[ xX]\] |[☐☑☒✅])/u;

/**
 * Reads the criteria of a page. Where items have ids, those are the criteria. Else they are the items under a
 * heading that says "criteria", or else all. An issue is `optional`: it may have none, and its other lists are prose.
 */
export function readMarkdownCriteria(
  text: string,
  need: 'required' | 'optional' = 'required',
): { value: Criterion[] } | Problems {
  const lines = text.split('\n', MAX_LINES + 1);
  const deep = lines.findIndex((line) => TOO_DEEP.test(line));
  if (deep !== -1) return problemAt(deep + 1, 'this line is nested or indented too deeply');
  if (lines.length > MAX_LINES) {
    return problemAt(
      MAX_LINES + 1,
      `expected at most ${MAX_CRITERIA} criteria in ${MAX_LINES} lines; shorten the file`,
    );
  }
  const page = readPage(text);
  const named = entriesWithIds(page);
  const entries = named.length > 0 ? named : entriesWithoutIds(page, need);
  const problem =
    entries.map((entry) => doubtAbout(entry, named.length > 0)).find(Boolean) ?? strayLine(page, entries);
  if (problem) return { problems: [problem] };
  if (entries.length === 0 && (need === 'required' || hasTableUnderHeading(page))) {
    const json = need === 'required' ? 'a JSON or YAML list of { id, text }, or ' : '';
    return problemAt(1, `no criterion found; expected ${json}list items such as ${EXAMPLE}`);
  }
  const criteria = [];
  for (const [index, { line, id = `AC-${index + 1}`, text: typed }] of entries.entries()) {
    const split = splitProof(typed);
    if ('problem' in split) return problemAt(line, split.problem);
    criteria.push({ id, ...split });
  }
  return checkValue(criteria, Criteria, ([index]) => entries[Number(index)]?.line ?? 1);
}

/** A list with no id in it is prose, unless it is under the heading. In any other, every item needs one. */
function entriesWithIds({ parts, hasHeading }: Page): Entry[] {
  const lists = parts.flatMap((part) => {
    if (!('items' in part)) return [];
    const isExpected = part.isUnderHeading || !hasHeading;
    const hasId = ({ text }: ListItem): boolean => {
      const certainty = leadingId(text)?.certainty;
      return certainty === 'sure' || (isExpected && certainty === 'likely');
    };
    const hasIds = withNested(part.items).some(hasId) || (isExpected && allStartWithIds(part.items));
    return { ...part, hasIds };
  });
  if (!lists.some(({ hasIds }) => hasIds)) return [];
  return lists
    .filter(({ hasIds, isUnderHeading }) => hasIds || isUnderHeading)
    .flatMap(({ items }) => items.flatMap(namedEntries));
}

/** Words such as `empty-cart` are ids when each item has its own, and none is the subject of a checklist's sentence. */
function allStartWithIds(items: ListItem[]): boolean {
  const leaves = withNested(items).filter(({ text, nested }) => leadingId(text) ?? nested.length === 0);
  const ids = leaves.map(({ text, isChecked }) => {
    const found = leadingId(text);
    const isSubject = /^[a-z]/.test(found?.rest ?? '') && (isChecked !== undefined || !text.includes('`'));
    return found && !isSubject && CriterionId.safeParse(found.id).success ? found.id : undefined;
  });
  return ids.length > 0 && !ids.includes(undefined) && new Set(ids).size === ids.length;
}

/** What is nested in an item with an id is its detail, unless that has ids too. One without can head a group. */
function namedEntries(item: ListItem): Entry[] {
  const { line, text, whole, nested } = item;
  const own = leadingId(text);
  const isId = (one: ListItem): boolean => (leadingId(one.text)?.certainty ?? 'possible') !== 'possible';
  if (!own) {
    if (withNested(nested).some((one) => leadingId(one.text))) return nested.flatMap(namedEntries);
    return whole === '' ? [] : [{ line, id: undefined, text }];
  }
  if (!withNested(nested).some(isId)) return [{ line, id: own.id, text: leadingId(whole)?.rest ?? '' }];
  return [{ line, id: own.id, text: own.rest }, ...nested.flatMap(namedEntries)];
}

function entriesWithoutIds({ parts, hasHeading }: Page, need: 'required' | 'optional'): Entry[] {
  // A template's ticked boxes, such as "I searched for duplicates", ask for nothing.
  const isToDo = (items: ListItem[]): boolean =>
    withNested(items).some(({ isChecked }) => isChecked === false);
  return parts.flatMap((part) => {
    if (!('items' in part)) return [];
    const counts = hasHeading ? part.isUnderHeading : need === 'required' || isToDo(part.items);
    return counts ? part.items.flatMap((item) => unnamedEntries(item, '')) : [];
  });
}

/** Each check box is a criterion. Plain items below one are its detail, and one above them gives their context. */
function unnamedEntries({ line, isChecked, text, whole, nested }: ListItem, context: string): Entry[] {
  const entry = (own: string): Entry[] => (own === '' ? [] : [{ line, id: undefined, text: context + own }]);
  if (withNested(nested).every((one) => one.isChecked === undefined)) return entry(whole);
  if (isChecked !== undefined)
    return [...entry(text), ...nested.flatMap((one) => unnamedEntries(one, context))];
  const label = text.replace(/^([*_]+)(.*?):?\1:?$/, '$2').replace(/:$/, '');
  return nested.flatMap((one) => unnamedEntries(one, label === '' ? context : `${context}${label}: `));
}

function doubtAbout({ line, id, text }: Entry, needsId: boolean): Problem | undefined {
  if (/^~~.*~~$/.test(text)) return { line, message: 'this criterion is struck out; remove it, or the "~~"' };
  if (id !== undefined) return undefined;
  if (needsId)
    return { line, message: `this list item has no id; expected one in backticks, as in ${EXAMPLE}` };
  const typed = OUR_ID.exec(text)?.[0];
  if (typed === undefined) return undefined;
  return {
    line,
    message: `"${typed}" looks like an id, but is not read as one; start the item with it, as in ${EXAMPLE}`,
  };
}

/** A line outside every list that was meant as a criterion. */
function strayLine({ parts, hasHeading }: Page, entries: Entry[]): Problem | undefined {
  const ids = new Set(entries.map(({ id }) => id));
  for (const part of parts) {
    if ('items' in part) continue;
    const id = STARTS_WITH_OUR_ID.exec(part.text)?.[1];
    const isExpected = part.isUnderHeading || (!hasHeading && entries.length > 0);
    if ((id !== undefined && !ids.has(id)) || (isExpected && LIKE_LIST_ITEM.test(part.text))) {
      return {
        line: part.line,
        message: `this looks like a criterion, but is no list item; write it as ${EXAMPLE}`,
      };
    }
  }
  return undefined;
}

function hasTableUnderHeading({ parts }: Page): boolean {
  return parts.some((part) => part.isUnderHeading && 'text' in part && part.text.startsWith('|'));
}

function withNested(items: ListItem[]): ListItem[] {
  return items.flatMap((item) => [item, ...withNested(item.nested)]);
}
