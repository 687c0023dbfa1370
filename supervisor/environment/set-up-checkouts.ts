import pMap from 'p-map';
import { checkOut, checkoutPath, type Checkout } from '../checkout/checkout.ts';
import type { JobContext } from '../claim/context.ts';
import { SetUpFailed, type SetUpSteps } from './set-up-steps.ts';

const CHECKOUTS_AT_ONCE = 8;

export interface CheckoutPlan {
  /** The primary comes first. */
  checkouts: Checkout[];
  /** The repositories besides the primary that must be checked out, since they hold what is to be checked. */
  required?: string[];
}

/** Returns the names of the repositories that are checked out. Only one that the plan needs fails the set-up. */
export async function checkOutAll(
  claim: JobContext,
  plan: CheckoutPlan,
  steps: SetUpSteps,
): Promise<string[]> {
  for (const note of claim.details.leftOut ?? []) steps.report(note);
  const one = (checkout: Checkout): Promise<string[]> => checkOutOne(checkout, plan, steps);
  // The primary goes first, since the first checkout makes the sandbox's git settings.
  const first = await pMap(plan.checkouts.slice(0, 1), one);
  const others = await pMap(plan.checkouts.slice(1), one, { concurrency: CHECKOUTS_AT_ONCE });
  return [...first, ...others].flat();
}

async function checkOutOne(checkout: Checkout, plan: CheckoutPlan, steps: SetUpSteps): Promise<string[]> {
  const { sandbox } = steps;
  const { name, primary } = checkout.repository;
  const outcome = await checkOut(sandbox, [checkout], steps.limit(), steps.log);
  if (outcome.status === 'succeeded') {
    steps.undone.push(...outcome.notes);
    return [name];
  }
  if (primary || plan.required?.includes(name)) throw new SetUpFailed(outcome.reason);
  steps.report(`${name} is not checked out. ${outcome.reason}`);
  // Work in half a checkout would be neither pushed nor saved.
  await sandbox.run({ argv: ['rm', '-rf', checkoutPath(sandbox, { name })], stdout: steps.log });
  return [];
}
