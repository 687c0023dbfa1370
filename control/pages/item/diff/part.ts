/** A file's diff is shown in parts, each of which the browser can fetch by itself. */
import { SURVIVED } from '../../../../shared/evidence/mutants.ts';
import { sizeOf } from '../../../../shared/evidence/outline.ts';
import type { Mutant } from '../../../../shared/schemas/evidence.ts';
import type { FileDiff } from '../../../../shared/schemas/review.ts';
import { counted } from '../../../../shared/text.ts';
import { html, type Content, type Html } from '../../html.ts';
import { versionOf } from '../../live.ts';
import { hidden } from '../../parts.ts';
import { beforeAndAfter } from '../mutants.ts';
import { codeOf } from './code.ts';
import { linesBetween, rowsOf, withContext, type Row } from './rows.ts';
import { commentForm, rowOf, threadBlock, threadsOf, type Thread } from './threads.ts';
import { partPath, searchOf, type FileView, type PartQuery } from './view.ts';

const PART_ROWS = 1000;
const SIGNS = { added: '+', removed: '-', same: ' ' };

export function readFile({
  visitor,
  item,
  diff: { repository, head, since },
  index,
}: FileView): Promise<FileDiff> {
  return visitor.call('GET /v1/items/:item/diff/file', {
    params: { item },
    query: { repository, head, since, index, context: 'file' },
  });
}

/** The part, and a link to the next one. */
export function filePart(view: FileView, content: FileDiff, query: PartQuery): Content {
  const { visitor, path, diff, file } = view;
  const { at, ...place } = query;
  const rows = rowsOf(content.hunks);
  const threads = threadsOf(view).map((thread) => ({ thread, row: rowOf(thread, rows, diff) }));
  const listed = query.whole ? rows : withContext(rows, new Set(threads.flatMap(({ row }) => row ?? [])));
  const survivors = survivorsOf(view);
  const start = query.part * PART_ROWS;
  const shown = listed.slice(start, start + PART_ROWS);
  const left = listed.length - start - shown.length;
  const code = codeOf({ path: file.path, head: diff.head }, rows, shown);
  const isAllCrlf =
    rows.some(({ ending }) => ending === 'crlf') && rows.every(({ ending }) => ending !== 'lf');

  const mayComment = visitor.permissions.includes('comments.write');
  const formId = `lines-${versionOf(place)}`;
  const formAt = (spot: string): Content => mayComment && at === spot && commentForm(view, query);
  const block = (thread: Thread, where: 'beside' | 'apart'): Content => {
    const spot = `thread:${thread.name}`;
    const reply = mayComment && html`<button form="${formId}" name="at" value="${spot}">Reply</button>`;
    return [threadBlock(view, thread, reply, where), formAt(spot)];
  };
  const gap = (count: number): Content => {
    const text = counted(count, 'unchanged line');
    const link = html`<a data-whole href="${partPath(path, { ...place, part: 0, whole: '1' })}"
      >Show ${text}</a
    >`;
    return count > 0 && html`<p class="gap">${listed.length < rows.length ? link : text}</p>`;
  };
  const lines = shown.map((row, index) => [
    gap(linesBetween(listed[start + index - 1], row)),
    rowLine(row, [code[index], endingOf(row, isAllCrlf)], mayComment ? formId : undefined),
    survivors.filter(({ line }) => line === row.numbers.new).map(survivorBlock),
    threads.filter((one) => one.row === row).map(({ thread }) => block(thread, 'beside')),
    formAt(spotOf(row)),
  ]);
  const [lastShown, last] = [shown.at(-1), rows.at(-1)];

  return [
    html`<div
      class="diff-part"
      data-source="${partPath(path, place)}"
      data-comments="${commentsVersion(view)}"
    >
      ${
        query.part === 0 && [
          remarksOn(content, isAllCrlf).map((remark) => html`<p class="gap">${remark}</p>`),
          threads.filter(({ row }) => !row).map(({ thread }) => block(thread, 'apart')),
        ]
      }
      ${lines}
      ${left === 0 && lastShown && last && last !== lastShown && gap(linesBetween(lastShown, last) + 1)}
      ${mayComment && [chooser(formId, path, place), html`<template>${commentForm(view, place)}</template>`]}
    </div>`,
    left > 0 &&
      partLink(
        path,
        { ...place, part: query.part + 1 },
        `Show more of this file (${counted(left, 'line')} left)`,
      ),
  ];
}

/** The browser's script follows this link by itself when it comes into view. */
export function partLink(path: string, query: PartQuery, text: string): Html {
  return html`<p class="gap" data-more><a href="${partPath(path, query)}">${text}</a></p>`;
}

/** Changes when a part of this file has to be fetched again. */
export function commentsVersion(view: FileView): string {
  return versionOf([
    threadsOf(view).map(({ comments, line }) => [comments.map(({ delivery }) => delivery), line.current]),
    survivorsOf(view),
  ]);
}

function survivorsOf({ survivors, file }: FileView): Mutant[] {
  return survivors.filter(({ path }) => path === file.path);
}

function survivorBlock(mutant: Mutant): Html {
  return html`<div class="line-survivor">${SURVIVED}${beforeAndAfter(mutant)}</div>`;
}

function spotOf({ numbers }: Row): string {
  return numbers.new === undefined ? `old:${numbers.old}` : `new:${numbers.new}`;
}

export function rowLine(row: Row, code: Content, formId: string | undefined): Html {
  const { kind, numbers } = row;
  const spot = spotOf(row);
  const label = `Comment on ${kind === 'removed' ? `removed line ${numbers.old}` : `line ${numbers.new}`}`;
  const both = html`data-old="${numbers.old}" data-new="${numbers.new}"`;
  // prettier-ignore
  const margin = formId
    ? html`<button class="numbers" form="${formId}" name="at" value="${spot}" aria-label="${label}" ${both}></button>`
    : html`<span class="numbers" ${both}></span>`;
  // prettier-ignore
  return html`<div class="line ${kind}" data-at="${spot}">${margin}<span class="sign">${SIGNS[kind]}</span><code>${code}</code></div>`;
}

export function endingOf({ ending }: Row, isAllCrlf: boolean): Content {
  if (ending === 'none') return html`<span class="remark">no newline at the end</span>`;
  return ending === 'crlf' && !isAllCrlf && html`<span class="remark">CRLF</span>`;
}

/** Without a script, a line's button asks for this part again, with the comment's form at that line. */
function chooser(id: string, path: string, place: PartQuery): Html {
  const fields = [...searchOf(place)].map(([name, value]) => hidden(name, value));
  return html`<form id="${id}" action="${path}/diff#draft">${fields}</form>`;
}

function remarksOn({ file, oldBytes, newBytes, tooLarge, hunks }: FileDiff, isAllCrlf: boolean): string[] {
  const sides = [
    { mode: file.oldMode, id: file.oldId, bytes: oldBytes },
    { mode: file.newMode, id: file.newId, bytes: newBytes },
  ].filter(({ mode }) => mode !== '000000');
  const sizes = sides.map(({ bytes }) => sizeOf(bytes)).join(' → ');
  const commits = sides.filter(({ mode }) => mode === '160000').map(({ id }) => id.slice(0, 12));
  if (commits.length > 0) return [`The submodule's commit: ${commits.join(' → ')}`];
  if (file.oldId === file.newId) return ['The content is unchanged.'];
  if (file.binary) return [`A binary file: ${sizes}`];
  if (tooLarge)
    return [`Over the limit of 4 MiB for a file on this page (${sizes}). Its changes are in the patch.`];
  if (hunks.length === 0) return ['An empty file.'];
  return isAllCrlf ? ['Lines end in CRLF.'] : [];
}
