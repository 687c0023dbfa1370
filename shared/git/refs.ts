// A mirror keeps all of its refs in `packed-refs`, which is written here. Git would write a file for each ref that
// it fetches, and read every one of them in each later command.
import { open, readFile, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { hasCode } from '../errors.ts';
import type { Access } from '../schemas/claims.ts';
import { GitFailure } from './failure.ts';
import { git } from './run.ts';

/** Object ids by full ref name. */
export type Refs = Map<string, string>;

/** Lines of `packed-refs`: `<id> <name>`, and after an annotated tag `^<id>` of what it points to. */
export type RefList = string;

export const BRANCH_PREFIX = 'refs/heads/';
export const PACKED_REFS_HEADER = '# pack-refs with: peeled fully-peeled \n';

/** With more refs than this, it is faster to hide them from a git command that does not need them. */
const MANY_REFS = 500;
const LISTING_SILENCE_MS = 60_000;
/** The line of `ls-remote` for a branch or a tag whose name git can store. */
const REF_LINE = /\w{40}\trefs\/(?:heads|tags)(?:\/[^\0- ./][^\0- /]*)+\n/g;

/** An origin at one moment. */
export interface Listing {
  /** As git printed it. */
  output: Buffer;
  list: RefList;
  /** The branch that its HEAD names. */
  defaultBranch: string | undefined;
  /** Commits by branch name. */
  heads: Map<string, string>;
}

/** The origin's branches and tags. It returns `last` when nothing has changed, which spares parsing them. */
export async function listOrigin(
  folder: string,
  access: Access,
  { last, signal }: { last: Listing | undefined; signal: AbortSignal | undefined },
): Promise<Listing> {
  const args = ['ls-remote', '--symref', '--', access.url, 'HEAD', 'refs/heads/*', 'refs/tags/*'];
  const output = await git(folder, args, { access, signal, silenceMs: LISTING_SILENCE_MS });
  if (last?.output.equals(output)) return last;
  const text = output.toString();
  if (/^(ref: .*\n)?\w{64}\t/.test(text)) {
    throw new GitFailure(
      'The repository names its objects by SHA-256, and only SHA-1 is supported. Use a SHA-1 copy of it.',
    );
  }
  const list = (text.match(REF_LINE) ?? [])
    .join('')
    .replace(/\n(\w{40})\t[^\n^]+\^\{\}/g, '\n^$1')
    .replaceAll('\t', ' ');
  const defaultBranch = /^ref: refs\/heads\/(.+)\tHEAD\n/.exec(text)?.[1];
  return { output, list, defaultBranch, heads: refsOf(list, BRANCH_PREFIX) };
}

/** The commits of those of these branches that the origin has. It is not asked for its tags. */
export async function listBranches(
  folder: string,
  access: Access,
  branches: string[],
): Promise<Map<string, string>> {
  const args = ['ls-remote', '--heads', '--', access.url, ...branches.map((name) => BRANCH_PREFIX + name)];
  const output = await git(folder, args, { access, silenceMs: LISTING_SILENCE_MS });
  return refsOf(output.toString().replaceAll('\t', ' '), BRANCH_PREFIX);
}

export async function readRefList(folder: string): Promise<RefList> {
  return (await readFile(join(folder, 'packed-refs'), 'utf8')).replace(/^#.*\n/, '');
}

/** The refs whose names start with `prefix`, by the rest of their names. */
export function refsOf(list: RefList, prefix: string): Refs {
  const refs: Refs = new Map();
  for (const line of list.split('\n'))
    if (line[40] === ' ' && line.startsWith(prefix, 41)) refs.set(line.slice(41 + prefix.length), idOf(line));
  return refs;
}

export function findRef(list: RefList, name: string): string | undefined {
  const end = list.indexOf(` ${name}\n`);
  return end < 0 ? undefined : idOf(list.slice(end - 40, end));
}

export function isMany(list: RefList): boolean {
  return list.split('\n', MANY_REFS + 1).length > MANY_REFS;
}

/** One ref's lines before and after. Those of a ref that is absent are undefined. */
export interface RefChange {
  name: string;
  from: string | undefined;
  to: string | undefined;
}

export function changesBetween(before: RefList, after: RefList): RefChange[] {
  const old = entriesOf(before);
  const changes: RefChange[] = [];
  for (const [name, to] of entriesOf(after)) {
    if (old.get(name) !== to) changes.push({ name, from: old.get(name), to });
    old.delete(name);
  }
  return [...changes, ...Array.from(old, ([name, from]) => ({ name, from, to: undefined }))];
}

/** The changes that give these branches their commits in `heads`, or remove them. */
export function branchChanges(list: RefList, branches: string[], heads: Map<string, string>): RefChange[] {
  return [...new Set(branches)].flatMap((branch) => {
    const name = BRANCH_PREFIX + branch;
    const [from, to] = [findRef(list, name), heads.get(branch)].map((id) => id && `${id} ${name}\n`);
    return from === to ? [] : { name, from, to };
  });
}

/** Applies the changes to the list. Each scans the whole list, so it suits only a few. */
export function withChanges(list: RefList, changes: RefChange[]): RefList {
  return changes.reduce((text, { from, to = '' }) => (from ? text.replace(from, () => to) : text + to), list);
}

/** The id that a ref's lines start with. It is a copy, since a slice in a cache would keep the whole list in memory. */
export function idOf(entry: string): string {
  return Buffer.from(entry.slice(0, 40)).toString();
}

/** Replaces `before` with `after`, under git's own lock. What another process has changed meanwhile is kept. */
export async function updateRefs(folder: string, before: RefList, after: RefList): Promise<void> {
  const lock = join(folder, 'packed-refs.lock');
  const file = await open(lock, 'wx').catch((error: unknown) => {
    throw hasCode(error, 'EEXIST') ? new GitFailure(`Another process holds '${lock}'.`) : error;
  });
  try {
    const current = await readRefList(folder);
    await file.writeFile(
      PACKED_REFS_HEADER + (current === before ? after : merged(current, changesBetween(before, after))),
    );
    await file.datasync();
    await rename(lock, join(folder, 'packed-refs'));
  } catch (error) {
    await rm(lock, { force: true });
    throw error;
  } finally {
    await file.close();
  }
}

function merged(current: RefList, changes: RefChange[]): RefList {
  const entries = entriesOf(current);
  for (const { name, from, to } of changes) {
    if (![from, to].includes(entries.get(name)))
      throw new GitFailure(`cannot lock ref ${name}: it has moved.`);
    entries.set(name, to ?? '');
  }
  return [...entries.values()].join('');
}

/** Each ref's lines, by its name. */
function entriesOf(list: RefList): Map<string, string> {
  const entries = list.match(/\w{40} [^\n]+\n(?:\^\w+\n)?/g) ?? [];
  return new Map(entries.map((entry) => [entry.slice(41, entry.indexOf('\n')), entry]));
}
