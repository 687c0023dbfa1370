import { UsageError } from '../../shared/errors.ts';
import { TEST_ROW_IDS } from '../../shared/evidence/test-rows.ts';
import { hostChecksToRun } from '../../shared/policy/evaluate.ts';
import type { HostCheck, Policy } from '../../shared/policy/policy.ts';
import type { PlannedCheck } from '../../shared/schemas/claims.ts';
import type { Facts } from '../../shared/schemas/facts.ts';

/** A host check, with what to run or with the reason why it is skipped. */
export type Choice = { validator: HostCheck } & ({ planned: PlannedCheck } | { skipped: string });

/** Every host check that is not off, in the order of the files. With `only`, just those, whether or not they apply. */
export function chooseChecks(policy: Policy, facts: Facts, only: string[] | undefined): Choice[] {
  const all = policy.validators.filter(
    (validator): validator is HostCheck => validator.run?.where === 'host',
  );
  const runnable = [
    ...all.filter(({ run }) => !run.judge).map(({ id }) => id),
    ...(policy.tests ? TEST_ROW_IDS : []),
  ];
  const unknown = only?.find((id) => !runnable.includes(id));
  // The id may be that of a file which did not load, and then that file's error is the answer.
  if (unknown !== undefined && policy.errors.length === 0) {
    const known =
      runnable.length > 0 ? `Give one of: ${runnable.join(', ')}.` : 'This working tree has none.';
    throw new UsageError(`"${unknown}" is not a host check with a command. ${known}`);
  }
  const applying = hostChecksToRun(policy, facts);
  return all
    .filter(({ id, level }) => only?.includes(id) ?? level !== 'off')
    .map((validator) => {
      const { emit, command, ...run } = validator.run;
      if (command === undefined) return { validator, skipped: 'A judge runs only in a claim.' };
      const cause = only ? undefined : whySkipped(validator, applying);
      if (cause) return { validator, skipped: `${cause} Run it with --only ${validator.id}.` };
      return { validator, planned: { name: emit, command, parallel: 'parallel' in run && run.parallel } };
    });
}

function whySkipped(validator: HostCheck, applying: HostCheck[]): string | undefined {
  if (applying.includes(validator)) {
    return validator.needs.length > 0 ? "It needs an agent's sessions, and there are none." : undefined;
  }
  return validator.row === undefined
    ? 'No check that applies reads its result.'
    : 'Its "when" does not match this change.';
}
