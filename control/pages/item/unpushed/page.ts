import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { ItemParams } from '../../../../shared/api/item-routes.ts';
import { hasEnded } from '../../../../shared/claims/status.ts';
import { amountOf } from '../../../../shared/evidence/outline.ts';
import type { Claim } from '../../../../shared/schemas/claims.ts';
import type { Patch } from '../../../../shared/schemas/items.ts';
import { counted } from '../../../../shared/text.ts';
import { notFound } from '../../../api/authorize.ts';
import { itemPagePath } from '../../../page-paths.ts';
import type { Services } from '../../../services.ts';
import { html, type Content, type Html } from '../../html.ts';
import { sendPage } from '../../layout.ts';
import { badge, notes, nothing, time } from '../../parts.ts';
import { visitorOf } from '../../visitor.ts';
import { codeOf, visible } from '../diff/code.ts';
import { lineCounts } from '../diff/file.ts';
import { endingOf, rowLine } from '../diff/part.ts';
import { linesBetween, rowsOf } from '../diff/rows.ts';
import { claimNumber, ITEM_ROUTE, subpageHeading } from '../view.ts';
import { checkoutNote, keptFolderNote, patchNote, patchPath } from './notes.ts';
import { readPatch, type PatchedFile } from './read.ts';

const Params = ItemParams.extend({ claim: z.string() });
const Query = z.object({ repository: z.string().optional() });

export function addUnpushedPage(pages: FastifyInstance, services: Services): void {
  pages.get(`${ITEM_ROUTE}/claims/:claim/unpushed`, async (request, reply) => {
    const visitor = await visitorOf(services, request);
    const params = Params.parse(request.params);
    const item = await visitor.call('GET /v1/items/:item', { params });
    const { repository = item.repository } = Query.parse(request.query);
    const claim = item.claims.find(({ id }) => id === params.claim);
    const patch = item.patches?.find((one) => one.claim === params.claim && one.repository === repository);
    if (!claim || !patch) throw notFound(`unpushed work of this claim in ${repository}`);
    const { files, isWhole } = await readPatch(
      await visitor.call('GET /v1/items/:item/claims/:claim/patch', { params, query: { repository } }),
    );

    const path = itemPagePath({ factory: visitor.factory.slug, item: item.item });
    const title = `Unpushed work of claim ${claimNumber(item, claim.id)}`;
    const sum = (kind: 'added' | 'removed'): number => files.reduce((total, file) => total + file[kind], 0);
    const main = html`${subpageHeading(path, item.item, title)}
      ${notes(repository, amountOf(patch), patch.checkpoint && ['saved ', time(patch.checkpoint.savedAt)])}
      <div class="card diff-overview unpushed-overview">
        <div>No check has seen it. ${fateOf(patch, claim)}</div>
        ${patch.current && checkoutNote(item, patch)} ${patchNote(item, patch)} ${keptFolderNote(item, claim)}
        ${patch.leftOut > 0 && html`<p class="caution">It lacks ${counted(patch.leftOut, 'file')} of the checkout.</p>`}
        <p class="diff-totals">
          ${counted(files.length, 'file')} ${lineCounts({ added: sum('added'), removed: sum('removed') })}
          <a href="${patchPath(path, patch, 'patch')}" download>Download the patch</a>
        </p>
        ${!isWhole && html`<p class="caution">This page shows and counts only the start. The download has it all.</p>`}
      </div>
      ${files.map((file) => fileCard(file, patch.checkpoint?.commit ?? claim.id))}
      ${files.length === 0 && nothing('The patch changes no file.')}`;
    return sendPage(reply, { title: `${title} of #${item.item}`, section: 'Work', visitor, main });
  });
}

function fateOf({ current }: Patch, claim: Claim): string {
  if (!hasEnded(claim)) return 'The claim still runs, and this is its last checkpoint.';
  return current ? 'The next agent starts from it.' : 'A later claim or a member has taken it over.';
}

function fileCard(file: PatchedFile, head: string): Html {
  const { oldFileName = '', newFileName = '', isCreate, isDelete, isBinary, oldMode, newMode } = file;
  const path = (isDelete ? oldFileName : newFileName).replace(/^[ab]\//, '');
  const marks = [
    isCreate && 'added',
    isDelete && 'removed',
    isBinary && 'binary',
    oldMode && newMode && `${oldMode} → ${newMode}`,
  ];
  return html`<details class="card diff-file" open>
    <summary>
      <code><bdi>${visible(path)}</bdi></code> ${marks.map((mark) => mark && [badge(mark), ' '])}
      ${file.added + file.removed > 0 && lineCounts(file)}
    </summary>
    ${linesOf(file, path, head)}
  </details>`;
}

function linesOf({ hunks }: PatchedFile, path: string, head: string): Content {
  if (!hunks) return gap('Its lines do not fit on this page. The download has them.');
  if (hunks.length === 0) return gap('No lines to show.');
  const rows = rowsOf(hunks);
  const code = codeOf({ path, head }, rows, rows);
  const isAllCrlf = rows.every(({ ending }) => ending !== 'lf');
  return rows.map((row, at) => {
    const skipped = linesBetween(rows[at - 1], row);
    return [
      skipped > 0 && gap(counted(skipped, 'unchanged line')),
      rowLine(row, [code[at], endingOf(row, isAllCrlf)], undefined),
    ];
  });
}

function gap(text: string): Html {
  return html`<p class="gap">${text}</p>`;
}
