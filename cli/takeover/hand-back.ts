/** A clone remembers which saved work `work checkout` put into it, so that `work sync` can say that it is dealt with. */
import { CONFLICTING_BRANCH } from '../../shared/claims/unpushed.ts';
import type { Client } from '../../shared/client/client.ts';
import { parseJson } from '../../shared/text.ts';
import { readable, Repository } from '../unpushed/repository.ts';

interface TakenWork {
  item: number;
  claim: string;
  repository: string;
  commit: string | undefined;
}

export function noteTakenWork(clone: Repository, branch: string, work: TakenWork | undefined): void {
  if (work) clone.run(['config', settingOf(branch), JSON.stringify(work)]);
  else clone.attempt(['config', '--unset', settingOf(branch)]);
}

/** Whether the working folder is in a clone that took the item's saved work. */
export function isTakenOver(item: number): boolean {
  return takenWork(item) !== undefined;
}

/** The saved work stays the next agent's start while any of the clone's is unpushed. */
export async function handBack(api: Client, item: number): Promise<'settled' | 'not pushed' | undefined> {
  const taken = takenWork(item);
  if (!taken) return undefined;
  const { clone, branch, work } = taken;
  const unpushed = [
    ['status', '--porcelain', '--untracked-files=no'],
    ['rev-list', '-1', '--ignore-missing', 'HEAD', `refs/heads/${CONFLICTING_BRANCH}`, '--not', '--remotes'],
  ];
  // The person's own untracked files hold nothing up, but one that the agent made does.
  const added = work.commit
    ? clone.attempt(['diff-tree', '-r', '-z', '--name-only', `${work.commit}^1`, work.commit])
    : undefined;
  const agents = new Set(added?.split('\0'));
  const hasUntracked = clone
    .list('ls-files', '-z', '--others', '--exclude-standard')
    .some((path) => added === undefined || agents.has(path));
  if (hasUntracked || unpushed.some((args) => clone.line(...args) !== '')) return 'not pushed';
  const { claim, repository, commit } = work;
  await api.call('POST /v1/items/:item/claims/:claim/patch/settle', {
    params: { item, claim },
    body: { repository, commit },
  });
  noteTakenWork(clone, branch, undefined);
  return 'settled';
}

function takenWork(item: number): { clone: Repository; branch: string; work: TakenWork } | undefined {
  const top = new Repository(process.cwd()).attempt(['rev-parse', '--show-toplevel']);
  if (!top) return undefined;
  const clone = new Repository(readable(top));
  const branch = clone.line('branch', '--show-current');
  const work = parseJson(clone.attempt(['config', settingOf(branch)]) ?? '') as TakenWork | undefined;
  return work?.item === item ? { clone, branch, work } : undefined;
}

function settingOf(branch: string): string {
  return `branch.${branch}.outerlayerWork`;
}
