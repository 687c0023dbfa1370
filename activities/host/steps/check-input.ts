import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Heads } from '../../../shared/schemas/claims.ts';
import type { Site } from './site.ts';

/** Writes the folder that `OUTERLAYER_EVAL_INPUT` names. The diff comes from the host's mirror. */
export async function writeCheckInput(site: Site, heads: Heads): Promise<string> {
  const { api, params, stopping, folder } = site.job;
  const input = join(folder.transient, 'check-input');
  await mkdir(input, { recursive: true });
  await Promise.all([
    api
      .call('GET /v1/claims/:claim/item', { params, signal: stopping })
      .then((item) => writeFile(join(input, 'work-item.json'), JSON.stringify(item))),
    writeDiff(site, heads, join(input, 'diff.patch')),
  ]);
  return input;
}

async function writeDiff({ sources: [primary] }: Site, heads: Heads, file: string): Promise<void> {
  const head = primary && heads[primary.repository.name];
  if (primary && head) await primary.mirror.writeDiff(primary.repository.base, head, file);
  else await writeFile(file, '');
}
