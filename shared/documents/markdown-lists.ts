import { fromMarkdown } from 'mdast-util-from-markdown';
import { oneLine, withoutColours } from '../text.ts';

type Block = ReturnType<typeof fromMarkdown>['children'][number];
type List = Extract<Block, { type: 'list' }>;

export interface ListItem {
  line: number;
  /** Undefined when it has no check box. */
  isChecked: boolean | undefined;
  /** As typed, on one line, without the check box, comments or nested lists. */
  text: string;
  /** The same with the nested lists. */
  whole: string;
  nested: ListItem[];
}

/** A list, or one line of any other text. Code in fences and comments is left out. */
export type Part = { items: ListItem[] } | { line: number; text: string };

/** The parts of a page, each with whether it stands under a heading that says "criteria". */
export interface Page {
  parts: (Part & { isUnderHeading: boolean })[];
  hasHeading: boolean;
}

/** The text is taken as typed, so inline syntax need not be parsed, which can take quadratic time. */
const BLOCKS_ONLY = {
  disable: { null: ['attention', 'codeText', 'htmlText', 'labelStartImage', 'labelStartLink'] },
};

const CHECK_BOX = /^\[([ xX]?)\](?: |$)/;
/** One that is never closed takes in the rest of the page, which its author did not mean. */
const CLOSED_FENCE = /^\s*(```|~~~).*\n[ >]*\1[`~]*\s*$/s;
const COMMENT = /<!--.*?(?:-->|$)/gs;
const SAYS_CRITERIA = /\bcriteri(?:a|on)\b/i;

/** A short line that serves as a heading: it is bold, ends in a colon, or says no more than "criteria". */
const LABEL = /^(?:(\*\*|__).{1,80}\1:?|.{1,80}:|(?:\w+ )?criteria)$/i;
const LABEL_DEPTH = 7;

export function readPage(typed: string): Page {
  // What pasting leaves before an item: colours, invisible characters, a word processor's bullets, a box with no space.
  const source = withoutColours(typed)
    .replace(/^[\u200b\u2060\ufeff]+/gm, '')
    .replace(/^([ \t]*)(?:[•◦▪‣●○·–][ \t]+|[-*](?=\[[ xX]?\]))/gm, '$1- ');
  const page: Page = { parts: [], hasHeading: false };
  let headingDepth: number | undefined;
  let isInner = false;
  const enter = (depth: number, title: string): void => {
    if (SAYS_CRITERIA.test(title)) {
      headingDepth = headingDepth !== undefined && headingDepth < depth ? headingDepth : depth;
      page.hasHeading = true;
    } else if (headingDepth !== undefined && depth <= headingDepth && !isInner) headingDepth = undefined;
  };
  const blocks = withoutQuotes(fromMarkdown(source, { extensions: [BLOCKS_ONLY] }).children);
  for (const block of blocks) {
    if (block.type === 'list') {
      page.parts.push({ items: itemsOf(block, source), isUnderHeading: headingDepth !== undefined });
      isInner = false;
      continue;
    }
    const text = sourceOf([block], source);
    if (block.type === 'code' && CLOSED_FENCE.test(text)) continue;
    const lines = text.replace(COMMENT, (comment) => comment.replace(/[^\n]/g, '')).split('\n');
    if (block.type === 'heading') {
      isInner = false;
      enter(block.depth, text);
    } else if (block.type === 'paragraph' && LABEL.test(lines.at(-1)?.trim() ?? '')) {
      const wasOutside = headingDepth === undefined;
      enter(LABEL_DEPTH, lines.at(-1) ?? '');
      // A label that follows "Criteria:" at once names a group of them, and ends nothing.
      isInner ||= wasOutside && headingDepth !== undefined;
    }
    const isUnderHeading = headingDepth !== undefined;
    page.parts.push(
      ...lines.map((one, at) => ({ line: lineOf(block) + at, text: one.trim(), isUnderHeading })),
    );
  }
  return page;
}

function withoutQuotes(blocks: Block[]): Block[] {
  return blocks.flatMap((block) => (block.type === 'blockquote' ? withoutQuotes(block.children) : block));
}

function itemsOf(list: List, source: string): ListItem[] {
  return list.children.map((item) => {
    const clean = (text: string): string =>
      oneLine(text.replace(COMMENT, ' ').replace(/\n[ \t]*(?:>[ \t]?)+/g, ' '));
    const own = item.children.filter(({ type }) => type !== 'list');
    const text = clean(own.map((block) => sourceOf([block], source)).join(' '));
    const box = CHECK_BOX.exec(text);
    return {
      line: lineOf(item),
      isChecked: box ? /x/i.test(box[0]) : undefined,
      text: text.replace(CHECK_BOX, ''),
      whole: clean(sourceOf(item.children, source)).replace(CHECK_BOX, ''),
      nested: item.children.flatMap((block) => (block.type === 'list' ? itemsOf(block, source) : [])),
    };
  });
}

function sourceOf(blocks: Block[], source: string): string {
  return source.slice(blocks[0]?.position?.start.offset ?? 0, blocks.at(-1)?.position?.end.offset ?? 0);
}

function lineOf({ position }: Block): number {
  return position?.start.line ?? 1;
}
