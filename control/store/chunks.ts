import { Readable } from 'node:stream';
import type { Db } from './database.ts';
import type { Time } from './tables.ts';
import { newId, now } from './values.ts';

export interface Upload {
  id: string;
  bytes: number;
}

const CHUNK_BYTES = 1024 * 1024;
const CHUNKS_PER_READ = 4;

export async function insertChunk(db: Db, owner: string, offset: number, data: Buffer): Promise<void> {
  if (data.length === 0) return;
  await db
    .insertInto('chunks')
    .values({ owner, stop: offset + data.length, data })
    .execute();
}

export async function deleteChunks(db: Db, owner: string): Promise<void> {
  await db.deleteFrom('chunks').where('owner', '=', owner).execute();
}

/** The bytes from `offset` up to `end`, which is the end of a chunk. A slow reader holds no connection. */
export function readChunks(db: Db, owner: string, offset: number, end: number): Readable {
  return Readable.from(chunksBetween(db, owner, offset, end), { objectMode: false });
}

/** Stores a stream outside any transaction. Until an artifact takes the upload over, nothing shows it. */
export async function storeUpload(db: Db, source: AsyncIterable<Buffer>): Promise<Upload> {
  const id = newId();
  await db.insertInto('uploads').values({ id, createdAt: now() }).execute();
  let bytes = 0;
  try {
    for await (const chunk of inChunks(source)) {
      await insertChunk(db, id, bytes, chunk);
      bytes += chunk.length;
    }
  } catch (error) {
    await discardUpload(db, id);
    throw error;
  }
  return { id, bytes };
}

/** Removes what a crash or a refusal left behind. */
export async function pruneUploads(db: Db, before: Time): Promise<void> {
  const stale = await db.selectFrom('uploads').select('id').where('createdAt', '<', before).execute();
  for (const { id } of stale) await discardUpload(db, id);
}

function discardUpload(db: Db, id: string): Promise<void> {
  return db.transaction().execute(async (tx) => {
    const unowned = await tx.deleteFrom('uploads').where('id', '=', id).returning('id').executeTakeFirst();
    if (unowned) await deleteChunks(tx, id);
  });
}

async function* inChunks(source: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let pieces: Buffer[] = [];
  let length = 0;
  for await (const piece of source) {
    pieces.push(piece);
    length += piece.length;
    if (length < CHUNK_BYTES) continue;
    yield Buffer.concat(pieces);
    pieces = [];
    length = 0;
  }
  yield Buffer.concat(pieces);
}

async function* chunksBetween(db: Db, owner: string, start: number, end: number): AsyncGenerator<Buffer> {
  for (let offset = start; offset < end;) {
    const chunks = await db
      .selectFrom('chunks')
      .select(['stop', 'data'])
      .where('owner', '=', owner)
      .where('stop', '>', offset)
      .where('stop', '<=', end)
      .orderBy('stop')
      .limit(CHUNKS_PER_READ)
      .execute();
    if (chunks.length === 0)
      throw new Error(`The bytes of ${owner} from ${offset} are missing from the store.`);
    for (const { stop, data } of chunks) {
      yield data.subarray(offset - stop);
      offset = stop;
    }
  }
}
