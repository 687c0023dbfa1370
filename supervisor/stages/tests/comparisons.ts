import { z } from 'zod';
import type { StageContext } from '../stage.ts';
import { TestComparison } from './comparison.ts';

/** The input of a step that is about one repository's tests. */
export const Suite = z.object({ repository: z.string().optional() });

const OPENED = new WeakMap<StageContext, Map<string | undefined, TestComparison | undefined>>();

/** A claim has one for each repository, which the tests and the mutants share. Undefined when the build pushed nothing. */
export async function comparisonOf(
  context: StageContext,
  repository: string | undefined,
): Promise<TestComparison | undefined> {
  const opened = OPENED.get(context) ?? new Map<string | undefined, TestComparison | undefined>();
  OPENED.set(context, opened);
  if (!opened.has(repository)) opened.set(repository, await open(context, repository));
  return opened.get(repository);
}

async function open(
  { claim, sandboxes }: StageContext,
  repository: string | undefined,
): Promise<TestComparison | undefined> {
  const { candidate, tests: own, otherTests = [] } = await claim.job.plan();
  const tests = [own, ...otherTests].find((one) => one?.repository === repository);
  if (!tests) throw new Error("The claim's plan has no tests.");
  return Object.keys(candidate).length === 0
    ? undefined
    : TestComparison.open(claim, sandboxes, tests, candidate);
}
