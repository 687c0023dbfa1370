import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { isRelativeUrl, localPathOf } from './repository-url.ts';
import { tryGit } from './run.ts';

/** What `--git-dir` takes for a repository on this host, bare or not. */
export function gitFolderOf(path: string): string {
  return existsSync(join(path, '.git')) ? join(path, '.git') : path;
}

/** The URL that a repository on this host was cloned from. Undefined for a remote one. */
export async function upstreamOf(url: string, remote: string = 'origin'): Promise<string | undefined> {
  const path = localPathOf(url);
  if (path === undefined) return undefined;
  const { stdout } = await tryGit(gitFolderOf(path), ['config', '--get', `remote.${remote}.url`]);
  const upstream = stdout.toString().trim();
  return isRelativeUrl(upstream) ? resolve(path, upstream) : upstream || undefined;
}

/** The working tree in which a repository on this host has the branch checked out, if any. */
export async function workingTreeOn(url: string, branch: string): Promise<string | undefined> {
  const path = localPathOf(url);
  if (path === undefined) return undefined;
  const { stdout } = await tryGit(gitFolderOf(path), ['worktree', 'list', '--porcelain', '-z']);
  const trees = stdout
    .toString()
    .split('\0\0')
    .map((record) => record.split('\0'));
  return trees
    .find((fields) => fields.includes(`branch refs/heads/${branch}`))?.[0]
    ?.replace('worktree ', '');
}
