import { oneLine } from '../../text.ts';

/** A line with the lines that continue it, and what stands under it. */
export interface Part {
  line: number;
  /** A label is a line that ends in a colon, or is bold and has a list after it. `code` is a whole fence. */
  kind: 'heading' | 'label' | 'item' | 'text' | 'code';
  /** As typed, without its mark and its check box. */
  text: string;
  mark: string;
  box?: 'open' | 'ticked';
  /** A heading's level, or the indent of anything else. */
  depth: number;
  under: Part[];
}

/** A label that starts a section is a heading below all real ones. */
export const LABEL_LEVEL = 7;

const WRAPPED_WIDTH = 60;
const HEADING = /^(?!# of )(#{1,6})(?: |$)/;
/** Without its space a mark needs a word or a box after it, since "-v" and "-5" are text. */
const MARK =
  /^(?:(?:[-*+–]|\d{1,4}[.)])(?: |$)|[•◦▪‣●○·] ?|(?:-|\d{1,4}[.)])(?=\p{Lu}\p{Ll}|`)|[-*](?=\[[ xX]?\]))/u;
const BOX = /^(?:\[[ xX]?\](?: |$)|[☐☑☒] ?)/u;
const FENCE = /^(?:`{3,}(?!.*`)|~{3,})/;
const BOLD = /^(\*\*|__)[^*_]+\1$/;
/** A rule, what an issue form writes for an empty field, or the tags of a folded block. */
const NO_CONTENT = /^(?:[-=*_ ]*|_No response_|<\/?(?:details|br ?\/?)>)$/;
const PICTURE = /^(?:!\[|<img )/;
/** A comment that starts its line, as a template's hints do. One within a line may be what the line is about. */
const COMMENT = /^([ \t]*(?:- (?:\[ \] )?)?)(<!--[^]*?(?:-->|(?![^])))/gm;
const QUOTATION = /(?:^ {0,3}>.*\n?)+/gm;

/** Reads Markdown as people type it. Unlike Markdown's own rules, it lets a line stand alone with no mark. */
export function outlineOf(typed: string, startsSection: (label: string) => boolean): Part[] {
  const top: Part[] = [];
  const open: Part[] = [];
  for (const part of partsOf(withoutComments(withoutQuotations(typed)).split('\n'), startsSection)) {
    let parent = open.at(-1);
    while (parent && !holds(parent, part)) parent = (open.pop(), open.at(-1));
    (parent?.under ?? top).push(part);
    if (part.kind !== 'code') open.push(part);
  }
  return top;
}

export function withAllUnder(parts: Part[]): Part[] {
  return parts.flatMap((part) => [part, ...withAllUnder(part.under)]);
}

function holds(parent: Part, part: Part): boolean {
  if (parent.kind === 'heading') return part.kind !== 'heading' || part.depth > parent.depth;
  if (part.kind === 'heading') return false;
  if (part.kind === 'code' || part.depth >= parent.depth + 2 || PICTURE.test(part.text)) return true;
  if (parent.kind !== 'label' || part.depth < parent.depth) return false;
  // A label covers the list after it, or the plain lines up to an empty one.
  const [first, last] = [parent.under[0] ?? part, parent.under.at(-1) ?? parent];
  return (
    part.kind === first.kind &&
    (part.kind === 'item' || (part.kind === 'text' && part.line === last.line + 1))
  );
}

function partsOf(lines: string[], startsSection: (label: string) => boolean): Part[] {
  const parts: Part[] = [];
  const texts = lines.map(oneLine);
  for (let at = 0; at < lines.length; at++) {
    const [text = '', last] = [texts[at], parts.at(-1)];
    if (NO_CONTENT.test(text)) continue;
    const depth = (lines[at] ?? '').replaceAll('\t', '    ').search(/\S/);
    const part: Part = { line: at + 1, kind: 'text', text, mark: '', depth, under: [] };
    const [fence] = FENCE.exec(text) ?? [];
    const [, hashes] = HEADING.exec(text) ?? [];
    const [mark = ''] = MARK.exec(text) ?? [];
    const [box] = BOX.exec(text.slice(mark.length)) ?? [];
    const isInItem = last?.kind === 'item' && depth >= last.depth + 2;
    if (fence) {
      const end = texts.indexOf(fence, at + 1);
      // An unclosed fence is left as its first line, so that it hides nothing.
      parts.push({ ...part, kind: 'code', text: lines.slice(at, Math.max(at, end) + 1).join('\n') });
      at = Math.max(at, end);
    } else if (mark || box) {
      const rest = text.slice(mark.length + (box?.length ?? 0));
      const state = box && (/[[☐] ?\]? ?$/.test(box) ? 'open' : 'ticked');
      parts.push({
        ...part,
        kind: 'item',
        text: rest,
        mark: mark + (box ?? ''),
        ...(state && { box: state }),
      });
    } else if (hashes && !isInItem) {
      parts.push({ ...part, kind: 'heading', text: text.slice(hashes.length).trim(), depth: hashes.length });
    } else if (last && depth <= last.depth && isWrapped(last, texts[at - 1] ?? '', text)) {
      last.text += ` ${text}`;
    } else if (isInItem) parts.push(part);
    else if (
      /^(?:={3,}|-{3,})$/.test(texts[at + 1] ?? '') &&
      (texts[at + 1]?.[0] === '=' || startsSection(text))
    ) {
      parts.push({ ...part, kind: 'heading', depth: texts[at + 1]?.[0] === '=' ? 1 : 2 });
    } else {
      const isBeforeList = MARK.test(texts[at + 1] || (texts[at + 2] ?? ''));
      const endsInColon = /:[*_]{0,3}$/.test(text);
      if ((endsInColon || BOLD.test(text) || /criteria$/i.test(text)) && startsSection(text))
        parts.push({
          ...part,
          kind: 'heading',
          mark: BOLD.test(text.replace(/:$/, '')) ? '**' : ':',
          depth: LABEL_LEVEL,
        });
      else parts.push(endsInColon || (BOLD.test(text) && isBeforeList) ? { ...part, kind: 'label' } : part);
    }
  }
  return parts;
}

/** A line that starts in lower case goes on from an item, or from a plain line that had no more room. */
function isWrapped({ kind }: Part, above: string, text: string): boolean {
  const isOpen = kind === 'item' ? above !== '' : kind === 'text' && above.length >= WRAPPED_WIDTH;
  return isOpen && /^[\p{Ll}(]/u.test(text);
}

/** Keeps their line breaks. An unclosed comment stays as text. */
function withoutComments(text: string): string {
  return text.replace(COMMENT, (found, before: string, comment: string) =>
    comment.endsWith('-->') ? before + comment.replace(/[^\n]/g, '') : found,
  );
}

/** `>` marks a quotation where that holds a list or a heading. Anywhere else it may mean "more than". */
function withoutQuotations(text: string): string {
  return text.replace(QUOTATION, (lines) =>
    /^[ >]*(?:[-*+]|\d+[.)]|#+) /m.test(lines) ? lines.replace(/^ *(?:> ?)+/gm, '') : lines,
  );
}
