import { posix } from 'node:path';
import { Refusal } from '../../shared/errors.ts';
import { MAX_ITEM_ATTACHMENTS } from '../../shared/limits.ts';
import type { Attachment } from '../../shared/schemas/conversation.ts';
import type { Db, Tx } from './database.ts';
import { rowsIn, updateRows } from './rows.ts';
import type { ItemRow } from './tables.ts';
import { commitUploadOrThrow } from './uploads.ts';

/** A file's name has room for 255 bytes, and a character takes up to four. */
const MAX_STEM_LENGTH = 48;
const MAX_EXTENSION_LENGTH = 12;

/** Records the upload with the same id. */
export async function insertAttachment(
  tx: Tx,
  item: ItemRow,
  given: Omit<Attachment, 'comment'>,
): Promise<Attachment> {
  const others = await attachmentsOfItem(tx, item.id);
  if (others.length >= MAX_ITEM_ATTACHMENTS) {
    throw new Refusal(
      413,
      'attachments_full',
      `An item takes at most ${MAX_ITEM_ATTACHMENTS} attachments. Put several files into one archive.`,
    );
  }
  const attachment = { ...given, name: freeName(given.name, new Set(others.map(({ name }) => name))) };
  await commitUploadOrThrow(tx, attachment.id);
  await tx
    .insertInto('attachments')
    .values({ ...attachment, item: item.id, revision: item.revision })
    .execute();
  return attachment;
}

/** Oldest first. */
export async function attachmentsOfItem(db: Db, item: string): Promise<Attachment[]> {
  const rows = await rowsIn(db, 'attachments', { item })
    .select(['id', 'name', 'mediaType', 'bytes', 'author', 'comment'])
    .orderBy('revision')
    .execute();
  return rows.map((row) => ({ ...row, comment: row.comment ?? undefined }));
}

/** Makes these attachments of the item a comment's, and returns them. */
export async function attachToComment(
  tx: Tx,
  item: string,
  comment: string,
  ids: string[],
): Promise<Attachment[]> {
  if (ids.length === 0) return [];
  for (const id of new Set(ids)) {
    if ((await updateRows(tx, 'attachments', { item, id, comment: null }, { comment })) === 0)
      throw new Refusal(404, 'not_found', `The item has no free attachment ${id}. Upload the file first.`);
  }
  return (await attachmentsOfItem(tx, item)).filter((one) => one.comment === comment);
}

/** A name that needs no quoting in a shell or a prompt, and that hides no file and replaces none. */
function freeName(given: string, taken: Set<string>): string {
  const plain = given
    .normalize()
    .replace(/^.*[/\\]/s, '')
    .replace(/[^\p{L}\p{M}\p{N}._-]+/gu, '-')
    .replace(/^[.-]+/, '');
  const { name, ext } = posix.parse(plain || 'file');
  const stem = Array.from(name).slice(0, MAX_STEM_LENGTH).join('');
  const extension = Array.from(ext).slice(0, MAX_EXTENSION_LENGTH).join('');
  for (let count = 1; ; count++) {
    const candidate = `${stem}${count > 1 ? `-${count}` : ''}${extension}`;
    if (!taken.has(candidate)) return candidate;
  }
}
