import { excerpt, problemAt, type Problems } from '../problem.ts';
import { areIds, leadingId } from './criterion-text.ts';
import { LABEL_LEVEL, type Part, withAllUnder } from './outline.ts';

/** A form's field holds nothing but criteria. A file with headings may describe the work too, and an issue does. */
export type Source = 'form' | 'file' | 'issue';

const JUST_CRITERIA = /^(?:here are )?(?:the )?(?:acceptance |success )?criteri(?:a|on)$/;
const PLAINLY_CRITERIA =
  /\b(?:acceptance|success) criteri(?:a|on)\b|^criteri(?:a|on)(?:$| (?:for|of|to) | ?[(:–—-])/;
const ENDS_IN_CRITERIA = /\bcriteri(?:a|on)(?:$| ?\()/;
const NOT_WANTED = /^(?:out of scope|not in scope|non[- ]?goals?)$/;
/** Names that a group of criteria can have too. */
const ASIDE =
  /^(?:(?:additional |technical |implementation |open )?(?:notes?|context|questions?)|links?|background|related(?: issues| work)?|references|see also|steps(?: to reproduce)?|tasks|to ?do)$/;
/** At the start of a line, and not as the subject of a remark. */
const OUR_ID = /^[|*_`[( ]*(AC[-_]?\d+)(?:[`*_\]):.]| ?[|–—-]| [A-Z]|$)/;

export function startsSection(label: string): boolean {
  const title = titleOf(label);
  const isShort = title.split(' ').length <= 3 || title.startsWith('acceptance');
  return (
    [JUST_CRITERIA, NOT_WANTED, ASIDE].some((name) => name.test(title)) ||
    (isShort && PLAINLY_CRITERIA.test(title))
  );
}

/** Whether a heading says no more than that criteria follow. */
export function saysJustCriteria({ kind, text }: Part): boolean {
  return kind === 'heading' && JUST_CRITERIA.test(titleOf(text));
}

/** The parts that hold the criteria. Whatever is left out, its author has plainly set apart from them. */
export function chooseParts(outline: Part[], source: Source): { parts: Part[] } | Problems {
  const all = withAllUnder(outline);
  const hasHeadings = all.some(({ kind, mark }) => kind === 'heading' && mark !== ':');
  const isPage = source === 'issue' || (source === 'file' && hasHeadings);
  const page = isPage ? without(NOT_WANTED, outline) : outline;
  const parts = isPage ? partsOfPage(page, source) : page;
  const aside = withAllUnder(parts).find((part) => isNamed(part, ASIDE, NOT_WANTED));
  if (aside) {
    const fix = 'if it holds criteria, rename it; if not, move it out of them';
    return problemAt(aside.line, `"${excerpt(aside.text)}" may be no group of criteria; ${fix}`);
  }
  const missed = missedCriterion(withAllUnder(page), withAllUnder(parts), source);
  const fix = 'put the criteria under a heading "Acceptance criteria"';
  return missed
    ? problemAt(missed.line, `this looks like a criterion, but would not be read; ${fix}`)
    : { parts };
}

/** Without ids or a clear heading, which "Search criteria" is not, a list that is left out may be the real one. */
function missedCriterion(all: Part[], read: Part[], source: Source): Part | undefined {
  const lines = new Set(read.map(({ line }) => line));
  const ids = new Set(read.flatMap(({ text }) => OUR_ID.exec(text)?.[1] ?? []));
  const headings = all.filter(
    (part) => isNamed(part, PLAINLY_CRITERIA, JUST_CRITERIA) && part.under.length > 0,
  );
  const isClear = ids.size > 0 || headings.some(({ depth }) => depth < LABEL_LEVEL);
  const countsAnyItem = source === 'file' && headings.length === 0 && sectionsIn(all).length > 0;
  return all.find(({ line, kind, text, box }) => {
    if (lines.has(line) || text === '') return false;
    const id = OUR_ID.exec(text)?.[1];
    if (id !== undefined) return !ids.has(id);
    // What a file holds besides its criteria reaches no agent.
    if (box === 'open') return !isClear || source === 'file';
    return !isClear && countsAnyItem && kind === 'item';
  });
}

function partsOfPage(page: Part[], source: Source): Part[] {
  const sections = sectionsIn(page);
  if (sections.length > 0) return sections.length === 1 ? (sections[0]?.under ?? []) : sections;
  if (source === 'issue') {
    const lists = listsIn(page);
    const numbered = lists.filter(
      (list) =>
        hasIds(list) &&
        (list.length > 1 || withAllUnder(list).some(({ text }) => leadingId(text)?.certainty === 'sure')),
    );
    const isToDo = (list: Part[]): boolean => withAllUnder(list).some(({ box }) => box === 'open');
    return (numbered.length > 0 ? numbered : lists.filter(isToDo)).flat();
  }
  const [first] = page;
  const hasTitle =
    page.length === 1 && first?.kind === 'heading' && first.depth === 1 && !/^\p{Ll}/u.test(first.text);
  const body = hasTitle ? first.under : page;
  if (!hasIds(body)) return body;
  // Where each criterion has an id, notes and the paragraphs below the title are plainly none.
  const start = hasTitle
    ? body.findIndex((part) => part.kind !== 'text' || leadingId(part.text) || part.under.length > 0)
    : 0;
  return without(ASIDE, body.slice(start));
}

function sectionsIn(parts: Part[]): Part[] {
  return parts.flatMap((part) =>
    isNamed(part, JUST_CRITERIA, PLAINLY_CRITERIA, ENDS_IN_CRITERIA) ? part : sectionsIn(part.under),
  );
}

/** Each run of items, and each label with its items. */
function listsIn(parts: Part[]): Part[][] {
  const lists: Part[][] = [];
  for (const [at, part] of parts.entries()) {
    if (part.kind === 'heading') lists.push(...listsIn(part.under));
    else if (part.kind === 'item' && parts[at - 1]?.kind === 'item') lists.at(-1)?.push(part);
    else lists.push([part]);
  }
  return lists;
}

function hasIds(parts: Part[]): boolean {
  return areIds(withAllUnder(parts).flatMap(({ kind, text }) => (kind === 'item' ? [leadingId(text)] : [])));
}

/** Keeps a part of that name which may hold criteria after all: by a check box, an id, or a later label under a label. */
function without(name: RegExp, parts: Part[]): Part[] {
  const mayHoldCriteria = ({ under, depth }: Part): boolean =>
    (depth === LABEL_LEVEL && under.slice(1).some(({ kind }) => kind === 'label')) ||
    (name === ASIDE && withAllUnder(under).some(({ box, text }) => box !== undefined || OUR_ID.test(text)));
  return parts
    .filter((part) => !isNamed(part, name) || mayHoldCriteria(part))
    .map((part) => ({ ...part, under: without(name, part.under) }));
}

function isNamed({ kind, text }: Part, ...names: RegExp[]): boolean {
  return kind === 'heading' && names.some((name) => name.test(titleOf(text)));
}

function titleOf(typed: string): string {
  return typed
    .slice(0, 200)
    .toLowerCase()
    .replace(/[#*_`]|<!--.*/g, '')
    .replace(/^[^\p{L}]+|[\s:.?!]+$/gu, '');
}
