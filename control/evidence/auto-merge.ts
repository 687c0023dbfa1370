import { countAccepted } from '../../shared/evidence/acceptance.ts';
import type { Policy } from '../../shared/policy/policy.ts';
import type { Evidence } from '../../shared/schemas/evidence.ts';
import type { Facts } from '../../shared/schemas/facts.ts';
import { BUILD_REQUESTS } from './open-requests.ts';

/** Why a pass is not enough for the item to merge with nobody watching, if it is not. */
export function whyNotAutoMerged(
  { rows, unchecked }: Evidence,
  { validators }: Policy,
  { results }: Facts,
): string | undefined {
  if (countAccepted(rows) > 0) return 'A failure was accepted.';
  if (unchecked) return `No check covers ${unchecked.join(', ')}.`;
  if (rows.some(({ id }) => id === BUILD_REQUESTS)) return 'No agent has dealt with a request or an edit.';
  const names = rows
    .filter(({ state }) => state === 'pass')
    .flatMap(({ id }) => {
      const { run, require = [] } = validators.find((validator) => validator.id === id) ?? {};
      return [run?.emit ?? id, ...require.flatMap((one) => (one.type === 'emitted' ? one.name : []))];
    });
  const hasRun = results.some(
    ({ name, current, result, recorder }) =>
      current && result === 'pass' && (recorder === 'runner' || recorder === 'ci') && names.includes(name),
  );
  return hasRun ? undefined : 'No runner and no CI has run a check on it.';
}
