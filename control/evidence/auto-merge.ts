import { countAccepted } from '../../shared/evidence/acceptance.ts';
import type { Policy } from '../../shared/policy/policy.ts';
import type { Evidence, Row } from '../../shared/schemas/evidence.ts';
import type { Facts } from '../../shared/schemas/facts.ts';
import type { ForgeCheck } from '../../shared/schemas/items.ts';
import { cut } from '../../shared/text.ts';
import { pullRequestView } from '../store/pull-requests.ts';
import type { ItemRecords } from './item-records.ts';
import { BUILD_REQUESTS } from './open-requests.ts';

/** Why a pass is not enough for the item to merge with nobody watching, if it is not. */
export function whyNotAutoMerged(
  records: ItemRecords,
  { rows, unchecked }: Evidence,
  policy: Policy,
  facts: Facts,
): string | undefined {
  if (countAccepted(rows) > 0) return 'A failure was accepted.';
  if (unchecked) return `No check covers ${unchecked.join(', ')}.`;
  if (rows.some(({ id }) => id === BUILD_REQUESTS)) return 'No agent has dealt with a request or an edit.';
  if (!hasRunCheck(rows, policy, facts)) return 'No runner and no CI has run a check on it.';
  const open = forgeChecksOf(records).find(({ state }) => state !== 'pass');
  return open && `The forge's check "${cut(open.name, 100)}" has not passed.`;
}

export function forgeChecksOf({ pulls }: ItemRecords): ForgeCheck[] {
  return pulls.flatMap((pull) => (pull.state === 'open' && pullRequestView(pull).checks) || []);
}

function hasRunCheck(rows: Row[], { validators }: Policy, { results }: Facts): boolean {
  const names = rows
    .filter(({ state }) => state === 'pass')
    .flatMap(({ id }) => {
      const { run, require = [] } = validators.find((validator) => validator.id === id) ?? {};
      return [run?.emit ?? id, ...require.flatMap((one) => (one.type === 'emitted' ? one.name : []))];
    });
  return results.some(
    ({ name, current, result, recorder }) =>
      current && result === 'pass' && (recorder === 'runner' || recorder === 'ci') && names.includes(name),
  );
}
