import { createReadStream, statSync, accessSync, constants } from 'node:fs';
import { basename } from 'node:path';
import type { Command } from 'commander';
import type { Client, Request } from '../../shared/client/client.ts';
import { Failure, messageOf, UsageError } from '../../shared/errors.ts';
import { MAX_ATTACHMENT_BYTES, MAX_ITEM_ATTACHMENTS } from '../../shared/limits.ts';
import type { Item } from '../../shared/schemas/items.ts';
import { RepeatableOption } from '../options.ts';
import { unreadable } from './user-files.ts';

export interface AttachOptions {
  attach?: string[];
}

/** The files are checked as the flags are read, so that a bad one makes nothing. */
export function withAttachOption(command: Command): Command {
  return command
    .addOption(
      new RepeatableOption(
        '--attach <file>',
        'give the agent a file, such as a screenshot or a log',
        checked,
      ),
    )
    .hook('preAction', () => {
      if ((command.opts<AttachOptions>().attach?.length ?? 0) > MAX_ITEM_ATTACHMENTS)
        throw new UsageError(
          `An item takes at most ${MAX_ITEM_ATTACHMENTS} attachments. Make an archive of them.`,
        );
    });
}

export async function createWithAttachments(
  api: Client,
  body: Request<'POST /v1/items'>['body'],
  options: AttachOptions,
): Promise<Item> {
  if (!options.attach) return api.call('POST /v1/items', { body });
  // The build needs the files, so it is asked for once they are in.
  const made = await api.call('POST /v1/items', { body: { ...body, build: false } });
  const params = { item: made.item };
  await afterMaking(`item ${made.item}`, async () => {
    await uploadAttachments(api, made.item, options);
    if (body.build) await api.call('POST /v1/items/:item/builds', { params, query: body.choices });
  });
  return api.call('GET /v1/items/:item', { params });
}

/** A failure names what was made, so that nobody makes it again. */
export async function afterMaking(what: string, finish: () => Promise<void>): Promise<void> {
  await finish().catch((error: unknown) => {
    throw new Failure(`Made ${what}, but asked for no build, and a file may be missing. ${messageOf(error)}`);
  });
}

/** Returns their ids. */
export async function uploadAttachments(
  api: Client,
  item: number,
  { attach = [] }: AttachOptions,
): Promise<string[]> {
  const uploaded: string[] = [];
  for (const file of attach) {
    const request = { params: { item }, query: { name: basename(file) }, body: () => createReadStream(file) };
    uploaded.push((await api.call('POST /v1/items/:item/attachments', request)).id);
  }
  return uploaded;
}

function checked(file: string): string {
  try {
    accessSync(file, constants.R_OK);
  } catch (error) {
    throw unreadable(file, error);
  }
  const stats = statSync(file);
  if (!stats.isFile())
    throw new UsageError(`${file} is not a file. To attach a folder, make an archive of it.`);
  if (stats.size <= MAX_ATTACHMENT_BYTES) return file;
  throw new UsageError(
    `${file} is larger than ${MAX_ATTACHMENT_BYTES / 2 ** 20} MiB, the limit of an attachment. Attach a part of it.`,
  );
}
