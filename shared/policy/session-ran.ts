import { isRunOf, type Statement, statementsOf } from '../commands/statements.ts';
import { excerpt } from '../documents/problem.ts';
import type { Facts } from '../schemas/facts.ts';
import { nothingFound, type Outcome } from './outcome.ts';
import type { Requirement } from './policy.ts';

/** A `command` of several statements, such as `yarn lint && yarn test`, needs a run of each. */
export function sessionRanOutcome(
  { command, status }: Requirement & { type: 'session.ran' },
  ran: readonly Statement[],
  facts: Facts,
): Outcome {
  const unmet = statementsOf({ command, status }).find(
    (wanted) => !ran.some((statement) => statement.status === status && isRunOf(statement, wanted)),
  );
  if (!unmet) return { state: 'pass', reportedByBuild: true };
  const quoted = `"${excerpt(command, 200)}"`;
  if (facts.sessionsIncomplete !== undefined)
    return nothingFound(facts, `No such run of ${quoted} was recorded. ${facts.sessionsIncomplete}`);
  if (!ran.some((statement) => isRunOf(statement, unmet)))
    return nothingFound(facts, `No session ran ${quoted}.`);
  const wanted = status === 'ok' ? 'is known to have succeeded' : 'failed';
  return nothingFound(facts, `A session ran ${quoted}, but no run ${wanted}.`);
}
