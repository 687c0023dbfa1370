import type { Item } from '../schemas/items.ts';
import { counted } from '../text.ts';
import { headline } from './headline.ts';
import { codeBlock, markdownOf } from './markdown.ts';
import { type Entry, outline } from './outline.ts';

/** How each comment that we write on a forge begins. */
export const OWN_COMMENT_START = '<!-- outerlayer:';
/** The comment's first line, by which it is found again. */
export const COMMENT_MARKER = `${OWN_COMMENT_START}evidence -->`;
export const MAX_COMMENT_LENGTH = 65_536;

/** Kept free for the marker, the headings and the last line, none of which holds a user's text. */
const FRAME_LENGTH = 1000;

const ICONS = { pass: '✅', fail: '❌', accepted: '⚠️', waiting: '⏳', not_checkable: '❔' };
const VERDICT_ICONS = { pass: '✅', flag: '🚩', waiting: '⏳' };

/** What stays when not everything fits. */
const KEPT_FIRST: Entry['subject'][] = [
  'row',
  'failing item',
  'proof row',
  'finding',
  'artifact',
  'criterion',
];

/** The evidence comment of a pull request. It holds no time or claim, so the same facts give the same bytes. */
export function renderComment(item: Item): string {
  const sections = outline(item);
  const entries = sections.flatMap((section) => section.entries);
  const shown = fitting(entries, MAX_COMMENT_LENGTH - FRAME_LENGTH - (item.url?.length ?? 0));
  const lists = sections.flatMap((section) => {
    const list = section.entries.flatMap((entry) => shown.get(entry) ?? []);
    return list.length > 0 ? [`#### ${section.title}`, list.join('\n')] : [];
  });
  const leftOut = describe(entries.filter((entry) => !shown.has(entry)));
  const command = `\`outerlayer work show --item ${item.item}\``;
  const footer = leftOut
    ? `Left out for length: ${leftOut}. See them with ${command}.`
    : `In a terminal: ${command}`;
  const link = item.url === undefined ? '' : `[Open item ${item.item}](<${item.url}>) · `;
  const heading = `### ${VERDICT_ICONS[item.verdict]} ${headline(item)}`;
  return `${[COMMENT_MARKER, heading, ...lists, link + footer].join('\n\n')}\n`;
}

function fitting(entries: Entry[], length: number): Map<Entry, string> {
  const shown = new Map<Entry, string>();
  let remaining = length;
  for (const entry of KEPT_FIRST.flatMap((wanted) => entries.filter(({ subject }) => subject === wanted))) {
    const text = listItem(entry);
    remaining -= text.length + 1;
    if (remaining < 0) break;
    shown.set(entry, text);
  }
  return shown;
}

function listItem({ subject, state, line, details, output = [], link }: Entry): string {
  const indent = subject === 'failing item' ? '  ' : '';
  const first = `${indent}- ${state ? `${ICONS[state]} ` : ''}${markdownOf(line)}`;
  // Two spaces make a line break on every forge.
  const lines = [
    first,
    ...details.map(markdownOf),
    link && `[Details](<${link.replace(/[<>\\\s]/g, encodeURIComponent)}>)`,
  ];
  const block = output.length > 0 ? codeBlock(output).map((one) => `\n${indent}  ${one}`) : [];
  return lines.filter(Boolean).join(`  \n${indent}  `) + block.join('');
}

function describe(entries: Entry[]): string {
  return KEPT_FIRST.flatMap((subject) => {
    const count = entries.filter((entry) => entry.subject === subject).length;
    return count === 0 ? [] : counted(count, subject, subject === 'criterion' ? 'criteria' : undefined);
  }).join(', ');
}
