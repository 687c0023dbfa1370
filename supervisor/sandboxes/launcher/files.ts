import { constants, type Stats } from 'node:fs';
import { lstat, mkdir, open, readdir, realpath } from 'node:fs/promises';
import type { ServerHttp2Stream } from 'node:http2';
import { dirname, join, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { hasCode, messageOf } from '../../../shared/errors.ts';
import { replaceFile } from '../../../shared/system/replace-file.ts';
import { type Requests, sizeHeader, statuses } from '../protocol.ts';
import type { ListedFile } from '../sandbox.ts';
import { reply } from './reply.ts';

export async function put(stream: ServerHttp2Stream, { path }: Requests['put']): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  // Should the write fail, the stream stays open for the reply.
  await replaceFile(path, stream.iterator({ destroyOnReturn: false }));
  reply(stream, statuses.ok);
}

export async function get(stream: ServerHttp2Stream, request: Requests['get']): Promise<void> {
  try {
    await send(stream, request);
  } catch (error) {
    if (stream.headersSent) throw error;
    reply(
      stream,
      hasCode(error, 'ENOENT', 'ENOTDIR') ? statuses.missing : statuses.refused,
      messageOf(error),
    );
  }
}

export async function list(stream: ServerHttp2Stream, { folder, limit }: Requests['list']): Promise<void> {
  const files: ListedFile[] = [];
  if (await isDirect(folder).catch(() => false)) {
    for await (const file of walk(folder, '')) {
      if (files.length >= limit) break;
      files.push(file);
    }
  }
  reply(stream, statuses.ok, JSON.stringify(files));
}

async function send(stream: ServerHttp2Stream, { path, maxBytes, offset }: Requests['get']): Promise<void> {
  const stats = await lstat(path);
  if (!stats.isFile()) throw new Error(`it is ${kindOf(stats)}, not a regular file`);
  if (!(await isDirect(path))) throw new Error('a folder on its path is a link');
  const bytes = Math.max(0, stats.size - offset);
  if (bytes > maxBytes) throw new Error(`it has ${bytes} bytes, and the limit is ${maxBytes}`);

  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    stream.resume().respond({ [sizeHeader]: bytes });
    if (bytes === 0) stream.end();
    else await pipeline(file.createReadStream({ start: offset, end: offset + bytes - 1 }), stream);
  } finally {
    await file.close();
  }
}

/** What vanishes or cannot be read on the way is left out. */
async function* walk(root: string, folder: string): AsyncGenerator<ListedFile> {
  const names = await readdir(join(root, folder)).catch((): string[] => []);
  for (const name of names.sort()) {
    const path = join(folder, name);
    const stats = await lstat(join(root, path)).catch(() => undefined);
    if (stats?.isDirectory()) yield* walk(root, path);
    else if (stats?.isFile()) yield { path, bytes: stats.size, modifiedMs: stats.mtimeMs };
  }
}

async function isDirect(path: string): Promise<boolean> {
  return (await realpath(path)) === resolve(path);
}

function kindOf(stats: Stats): string {
  if (stats.isSymbolicLink()) return 'a link';
  return stats.isDirectory() ? 'a folder' : 'a special file';
}
