import { hostChecksToRun } from '../../../shared/policy/evaluate.ts';
import { definitionHash } from '../host-checks.ts';
import type { Planner } from '../stage.ts';

export const planner: Planner = {
  plan: async ({ policy, facts, isAskedFor }) => ({
    checks: hostChecksToRun(policy, facts).flatMap(({ run, needs }) =>
      run.command === undefined || !isAskedFor('checks')
        ? []
        : {
            name: run.emit,
            command: run.command,
            parallel: run.parallel,
            readsSessions: needs.length > 0 || undefined,
            definition: definitionHash(run, policy, facts),
          },
    ),
  }),

  outline({ checks = [] }) {
    const parallelChecks = checks.flatMap(({ name, parallel }) => (parallel ? name : []));
    return { checks: checks.map(({ name }) => name), ...(parallelChecks.length > 0 && { parallelChecks }) };
  },

  results: ({ checks }) => Object.fromEntries(checks.map(({ name, definition }) => [name, definition])),
};
