import { Failure } from '../../shared/errors.ts';
import type { Heads } from '../../shared/schemas/claims.ts';
import type { Look } from '../../shared/schemas/review.ts';
import { commitId, RepeatableOption } from '../options.ts';

export function headOption(): RepeatableOption {
  const description = 'the head that you reviewed in a repository; by default the one that you last saw';
  return new RepeatableOption('--head <commit>', description, commitId);
}

/** The heads that `--head` names, each of which must be a current one. */
export function namedHeads(item: number, looks: Look[], prefixes: string[]): Heads {
  const stale = prefixes.find((prefix) => !looks.some(({ head }) => head.startsWith(prefix)));
  if (stale !== undefined) {
    const current = looks.map(({ repository, head }) => `${head.slice(0, 7)} in ${repository}`).join(', ');
    throw new Failure(
      `${stale} is not a head of item ${item}, which is at ${current || 'no commit'}. Review that, or run "outerlayer work refresh" after a push.`,
    );
  }
  const named = looks.filter(({ head }) => prefixes.some((prefix) => head.startsWith(prefix)));
  return Object.fromEntries(named.map(({ repository, head }) => [repository, head]));
}
