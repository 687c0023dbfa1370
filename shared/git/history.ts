import { failureOf, git, tryGit } from './run.ts';

export async function hasCommits(folder: string, commits: string[]): Promise<boolean> {
  if (commits.length === 0) return true;
  const input = commits.map((commit) => `${commit}\n`).join('');
  const types = await git(folder, ['cat-file', '--batch-check=%(objecttype)'], { input });
  return types.toString() === 'commit\n'.repeat(commits.length);
}

export async function isAncestor(folder: string, ancestor: string, descendant: string): Promise<boolean> {
  return (await askMergeBase(folder, ['--is-ancestor', '--', ancestor, descendant])) !== undefined;
}

/** Absent when the two share no history. */
export function mergeBase(folder: string, one: string, other: string): Promise<string | undefined> {
  return askMergeBase(folder, ['--', one, other]);
}

async function askMergeBase(folder: string, question: string[]): Promise<string | undefined> {
  const args = ['merge-base', ...question];
  const result = await tryGit(folder, args);
  if (result.exitCode > 1) throw failureOf(args, result);
  return result.exitCode === 0 ? result.stdout.toString().trim() : undefined;
}
