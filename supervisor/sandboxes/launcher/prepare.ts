import { existsSync, lstatSync } from 'node:fs';
import { appendFile, chown, mkdir, writeFile } from 'node:fs/promises';
import type { ServerHttp2Stream } from 'node:http2';
import { join } from 'node:path';
import { type Requests, statuses } from '../protocol.ts';
import { listen } from './connections.ts';
import { takeHome } from './home.ts';
import { reply } from './reply.ts';
import { switchUser, findAccount } from './user.ts';
import { linkWorkspace } from './workspace.ts';

/**
 * The host's first request: makes the folders and the home, becomes the image's user, and opens the gateway's
 * port.
 */
export async function prepare(
  stream: ServerHttp2Stream,
  { paths, profile, port, reopens, systemFiles = {}, user, ownHome, link }: Requests['prepare'],
): Promise<void> {
  for (const program of ['sh', 'mkfifo']) {
    if (existsSync(`/bin/${program}`) || existsSync(`/usr/bin/${program}`)) continue;
    throw new Error(
      `The image has no ${program}, which steps need. Use one with a shell and coreutils or BusyBox.`,
    );
  }
  process.umask(0o022);
  // Steps have written here, so root must follow none of their links, and the home's transcripts are their own.
  if (reopens) {
    if (user !== undefined) switchUser(findAccount(user));
    return reply(stream, statuses.ok, String(await listen(port)));
  }
  for (const [path, text] of Object.entries(systemFiles))
    if (lstatSync(path, { throwIfNoEntry: false })?.size === 0) await writeFile(path, text);
  const folders = [paths.work, paths.home, paths.scratch];
  for (const folder of folders) await mkdir(folder, { recursive: true });
  const account = findAccount(user ?? '0');
  const taken =
    ownHome &&
    ((await takeHome(ownHome.path, account, ownHome.agents)) ??
      (await takeHome(account.home, account, ownHome.agents)));
  const home = taken ?? paths.home;
  if (link) await linkWorkspace(link, [home, paths.work, paths.inputs]);
  if (user !== undefined) {
    for (const folder of folders) await chown(folder, account.uid, account.gid);
    switchUser(account);
  }
  await appendFile(join(home, '.profile'), `\n${profile}`);
  reply(stream, statuses.ok, `${await listen(port)}${taken === undefined ? '' : `\n${taken}`}`);
}
