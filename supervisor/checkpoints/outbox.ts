/** The checkpoints that a host has and the control plane lacks. They are files of the job, so they outlast its supervisor. */
import { createReadStream, createWriteStream, existsSync, readdirSync, rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import type { Client, Request } from '../../shared/client/client.ts';
import { hasCode } from '../../shared/errors.ts';
import { Mirror } from '../../shared/git/mirror.ts';
import { ObjectFolder } from '../../shared/git/object-folder.ts';
import { JsonFile } from '../../shared/system/json-file.ts';
import type { JobFolder } from '../job/job-folder.ts';
import { THIN_PACK } from './watched-checkout.ts';

export interface Unsent {
  query: Request<'PUT /v1/claims/:claim/checkpoint'>['query'] & { repository: string };
  /** Absent when no work is left. */
  pack?: { mirror: string; objects: string; /** The commits that every clone has. */ published: string[] };
}

export interface Sender {
  api: Client;
  claim: string;
  signal?: AbortSignal | undefined;
}

export function unsentFile({ checkpoints }: JobFolder, repository: string): JsonFile<Unsent> {
  return new JsonFile(join(checkpoints, `${encodeURIComponent(repository)}.json`));
}

/** `after` is a commit in the same folder of objects that the control plane is thought to have. */
export async function send(sender: Sender, { query, pack }: Unsent, after?: string): Promise<void> {
  const { api, claim, signal } = sender;
  const request = { params: { claim }, query, body: Buffer.alloc(0), signal };
  if (!pack) return api.call('PUT /v1/claims/:claim/checkpoint', request).then(() => {});
  const objects = await ObjectFolder.make(await Mirror.open(pack.mirror), pack.objects);
  const file = join(pack.objects, `upload-${crypto.randomUUID()}`);
  try {
    // What the branch has pushed is included, so that no later push to it can take a part away.
    const excluded = [...pack.published, ...(after ? [after, `${after}^@`] : [])];
    const input = [query.commit, query.from, ...excluded.map((one) => `^${one}`), ''].join('\n');
    const output = createWriteStream(file);
    await Promise.all([
      objects.git(THIN_PACK, { input, output }).finally(() => output.end()),
      finished(output),
    ]);
    const body = (): Readable => createReadStream(file);
    await api.call('PUT /v1/claims/:claim/checkpoint', { ...request, query: { ...query, after }, body });
  } catch (error) {
    if (after === undefined || !hasCode(error, 'checkpoint_gap', 'too_large')) throw error;
    await send(sender, { query, pack });
  } finally {
    await rm(file, { force: true });
  }
}

/** Sends what a supervisor that is gone could not. */
export async function sendLeftovers(sender: Sender, job: JobFolder): Promise<void> {
  if (!existsSync(job.checkpoints)) return;
  for (const name of readdirSync(job.checkpoints).filter((one) => one.endsWith('.json'))) {
    const file = new JsonFile<Unsent>(join(job.checkpoints, name));
    const unsent = file.read();
    if (unsent) await send(sender, unsent);
    rmSync(file.path, { force: true });
  }
  await rm(job.checkpoints, { recursive: true, force: true });
}
