import { UsageError } from '../../shared/errors.ts';
import type { Claim } from '../../shared/schemas/claims.ts';
import type { Item } from '../../shared/schemas/items.ts';
import { counted } from '../../shared/text.ts';

/** The claim that `--claim` names, by its number as the page shows it or by its id. */
export function namedClaim({ item, claims }: Item, given: string): Claim {
  const claim = claims.find(({ id }, at) => id === given || String(at + 1) === given);
  if (claim) return claim;
  throw new UsageError(`Item ${item} has no claim ${given}. It has ${counted(claims.length, 'claim')}.`);
}
