import type { Readable } from 'node:stream';
import { LRUCache } from 'lru-cache';
import { git, streamOf } from '../../shared/git/run.ts';
import type { ChangedFile, CommitSummary, Diff } from '../../shared/schemas/review.ts';
import { cut } from '../../shared/text.ts';
import type { Services } from '../services.ts';
import type { Comparison } from './comparison.ts';
import { withRoles } from './roles.ts';

const MAX_FILES = 3000;
const MAX_COMMITS = 250;
const MAX_SUBJECT_LENGTH = 300;
const MAX_BODY_LENGTH = 4000;
const DIFF = ['diff', '--no-ext-diff', '--no-textconv', '--ignore-submodules=none', '--find-renames'];
const STATUSES: Record<string, ChangedFile['status']> = { A: 'added', D: 'removed', R: 'renamed' };

const diffs = new LRUCache<string, Diff>({
  maxSize: 100_000,
  sizeCalculation: ({ files, commits }) => files.length + commits.length + 1,
});

export async function readDiff(services: Services, comparison: Comparison): Promise<Diff> {
  const { repository, folder, base, head, mergeBase, since, from } = comparison;
  const key = [folder, repository.name, base, head, since].join(' ');
  const known = diffs.get(key);
  if (known) return known;
  const [files, commits] = await Promise.all([readFiles(comparison), readCommits(comparison)]);
  const diff = {
    repository: repository.name,
    head,
    mergeBase,
    since,
    tookInBase: since !== undefined && from !== since,
    ...commits,
    files: await withRoles(services, comparison, files.slice(0, MAX_FILES)),
    fileCount: files.length,
    added: files.reduce((sum, { added }) => sum + added, 0),
    removed: files.reduce((sum, { removed }) => sum + removed, 0),
  };
  diffs.set(key, diff);
  return diff;
}

/** Binary files are included. */
export function streamPatch({ folder, from, head }: Comparison): Readable {
  return streamOf((output) =>
    git(folder, [...DIFF, '--binary', from, head, '--'], { output, settings: [['core.quotePath', 'false']] }),
  );
}

/** Git prints every file's modes, ids and paths, and then every file's line counts, in the same order. */
async function readFiles({ folder, from, head }: Comparison): Promise<ChangedFile[]> {
  const output = await git(folder, [...DIFF, '--raw', '--numstat', '--no-abbrev', '-z', from, head, '--']);
  const fields = output.toString().split('\0');
  let at = 0;
  const next = (): string => fields[at++] ?? '';
  const files = [];
  while (fields[at]?.startsWith(':')) {
    const [oldMode = '', newMode = '', oldId = '', newId = '', letters = ''] = next().slice(1).split(' ');
    const status = STATUSES[letters.charAt(0)] ?? 'modified';
    const oldPath = next();
    files.push({
      path: status === 'renamed' ? next() : oldPath,
      oldPath,
      status,
      oldMode,
      newMode,
      oldId,
      newId,
    });
  }
  return files.map((file) => {
    const [added, removed] = next().split('\t');
    if (file.status === 'renamed') at += 2;
    return { ...file, added: Number(added) || 0, removed: Number(removed) || 0, binary: added === '-' };
  });
}

async function readCommits({
  folder,
  base,
  head,
  since,
}: Comparison): Promise<Pick<Diff, 'commits' | 'commitCount'>> {
  const range = [head, `^${base}`, ...(since ? [`^${since}`] : []), '--'];
  const format = ['-z', '--format=%H%n%at%n%an%n%s%n%b', '--topo-order', '--reverse', `-${MAX_COMMITS}`];
  const log = await git(folder, ['log', ...format, ...range]);
  const commits = log.toString().split('\0').slice(0, -1).map(commitOf);
  const commitCount =
    commits.length < MAX_COMMITS
      ? commits.length
      : Number(await git(folder, ['rev-list', '--count', ...range]));
  return { commits, commitCount };
}

function commitOf(record: string): CommitSummary {
  const [id = '', seconds, author = '', subject = '', ...body] = record.split('\n');
  return {
    id,
    author: cut(author, MAX_SUBJECT_LENGTH),
    // A commit can claim any date.
    at: new Date(Math.min(Number(seconds) || 0, 2 ** 32) * 1000).toISOString(),
    subject: cut(subject, MAX_SUBJECT_LENGTH),
    body: cut(body.join('\n').trim(), MAX_BODY_LENGTH),
  };
}
