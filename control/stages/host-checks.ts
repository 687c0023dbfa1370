import type { Run } from '../../shared/policy/policy.ts';
import type { GoverningPolicy } from '../forges/governing-policy.ts';
import { sha256 } from '../store/values.ts';
import type { Definitions, ItemText } from './stage.ts';

/**
 * Hashes what can affect a check's result. The row's wording is left out, so rewording it keeps the result current.
 * Any command can read the item from its input folder, and a judge reads the criteria alone.
 */
export function definitionHash(
  { where, emit, command, judge }: Run,
  { briefs }: GoverningPolicy,
  { criteria, edition }: ItemText,
): string {
  const judged = judge && [judge.subjects, briefs.get(emit)?.text, judge.subjects === 'criteria' && criteria];
  return sha256(JSON.stringify({ where, command, judged, edition: judge ? undefined : edition }));
}

/** Those of the validators that run a command, or of those that ask a judge. */
export function definitionsOf(
  kind: 'command' | 'judge',
  policy: GoverningPolicy,
  text: ItemText,
): Definitions {
  const runs = policy.validators.flatMap(({ run }) => (run?.[kind] === undefined ? [] : run));
  return Object.fromEntries(runs.map((run) => [run.emit, definitionHash(run, policy, text)]));
}
