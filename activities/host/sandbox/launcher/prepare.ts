import { existsSync } from 'node:fs';
import { chown, mkdir, writeFile } from 'node:fs/promises';
import type { ServerHttp2Stream } from 'node:http2';
import { join } from 'node:path';
import { type Requests, statuses } from '../protocol.ts';
import { listen } from './connections.ts';
import { reply } from './reply.ts';
import { become, findAccount } from './user.ts';

export async function prepare(
  stream: ServerHttp2Stream,
  { paths, user, profile }: Requests['prepare'],
): Promise<void> {
  for (const program of ['sh', 'mkfifo']) {
    if (existsSync(`/bin/${program}`) || existsSync(`/usr/bin/${program}`)) continue;
    throw new Error(
      `The image has no ${program}, which steps need. Use one with a shell and coreutils or BusyBox.`,
    );
  }
  process.umask(0o022);
  const folders = [paths.work, paths.home, paths.scratch];
  for (const folder of folders) await mkdir(folder, { recursive: true });
  if (user !== undefined) {
    const account = findAccount(user);
    for (const folder of folders) await chown(folder, account.uid, account.gid);
    become(account);
  }
  await writeFile(join(paths.home, '.profile'), profile);
  reply(stream, statuses.ok, String(await listen()));
}
