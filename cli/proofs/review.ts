import type { Client } from '../../shared/client/client.ts';
import { declaredProofs, proofsComment, stateText, type ProofsReport } from '../../shared/proofs/report.ts';
import type { ItemOptions } from '../options.ts';
import { print, table } from '../output.ts';
import { pushedCommit } from './checkout.ts';

export interface ProofsOptions extends ItemOptions {
  record?: boolean;
  comment?: boolean;
}

export async function reviewProofs(api: Client, { item, ...options }: ProofsOptions): Promise<void> {
  const shown = await api.call('GET /v1/items/:item', { params: { item } });
  const commit = shown.criteria.some(({ proof }) => proof) ? await pushedCommit(shown) : undefined;
  let report: ProofsReport = { proofs: declaredProofs(shown, commit) };
  if (options.record && report.proofs.some(({ state }) => state !== 'current')) {
    report = await (await import('./record.ts')).recordProofs({ api, item, commit }, report.proofs);
  }
  const behind = report.proofs.filter(({ state }) => state !== 'current');
  if (options.comment && behind.length > 0) {
    const body = { body: proofsComment(behind), amend: false };
    await api.call('POST /v1/items/:item/comments', { params: { item }, body });
  }
  print(options, { item, commit, ...report }, () =>
    report.proofs.length === 0
      ? `Item ${item} declares no proof.`
      : table(report.proofs.map((proof) => [proof.id, proof.kind, stateText(proof), proof.reason])),
  );
  if (behind.length > 0) process.exitCode = 1;
}
