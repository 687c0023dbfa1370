/** The control plane's side of a stage: a folder of its name, with a `plan.ts` and a `rows.ts`. */
import type { Acceptance } from '../../shared/evidence/acceptance.ts';
import type { Policy, Validator } from '../../shared/policy/policy.ts';
import type { Candidate } from '../../shared/schemas/claims.ts';
import type { Criterion, Row, Stage } from '../../shared/schemas/evidence.ts';
import type { Facts, ResultFact } from '../../shared/schemas/facts.ts';
import type { PlanOutline } from '../../shared/temporal/contracts.ts';
import type { GoverningPolicy } from '../forges/governing-policy.ts';
import type { Services } from '../services.ts';
import type { StoredPlan } from '../store/claims.ts';
import type { ClaimRow, ItemRow, ResultRow } from '../store/tables.ts';

/** By the name of each result that a runner may record, a hash of what can affect it besides the candidate. */
export type Definitions = Record<string, string>;

/** What of the item's text a result can rest on. */
export type ItemText = Pick<Facts, 'criteria' | 'edition'>;

export interface Planning {
  services: Services;
  claim: ClaimRow;
  records: { item: ItemRow; candidate: Candidate; results: ResultRow[]; acceptances: Acceptance[] };
  policy: GoverningPolicy;
  facts: Facts;
  /** False for every other stage when the claim reruns one. */
  isAskedFor: (stage: Stage) => boolean;
}

/** What `plan.ts` exports as `planner`. */
export interface Planner {
  /** Its part of the plan, which is stored with the claim and which the runner reads. */
  plan(planning: Planning): Promise<Partial<StoredPlan>>;
  /** What the workflow needs of that part. It lands in history, so it holds names alone. */
  outline(plan: Partial<StoredPlan>): Partial<PlanOutline>;
  /** The results that the runner records by their name. */
  results(plan: StoredPlan): Definitions;
}

/** Quotes a command line of `outerlayer` for the item. */
export type QuoteCommand = (command: string) => string;

/** What `rows.ts` exports as `rows`. It reads no store, since `outerlayer policy` evaluates with it too. */
export interface StageRows {
  /** The rows that it adds to the validators'. */
  own(policy: Policy, facts: Facts, acceptances: Acceptance[]): Row[];
  /** Whether running it again gives this row a new result. `validator` is the one that rendered the row. */
  decides(row: Row, validator: Validator | undefined): boolean;
  /** What a person can do about such a row when it fails. Undefined where the usual advice for its code fits. */
  nextStep(row: Row, validator: Validator | undefined, run: QuoteCommand): string | undefined;
  /** A result that was recorded under another definition is out of date. */
  definitions(policy: GoverningPolicy, text: ItemText): Definitions;
  /** The results without which an item is out of date. */
  needed(policy: Policy, facts: Facts): string[];
  /** Marks one of its results with what an acceptance of it would cover. */
  withFingerprints(
    result: ResultFact,
    of: { policy: Policy; criteria: Criterion[]; subject: string | null },
  ): ResultFact;
}

/** A stage says only where it differs from one that records nothing. */
export function stageRows(rows: Pick<StageRows, 'decides'> & Partial<StageRows>): StageRows {
  return {
    own: () => [],
    nextStep: () => undefined,
    definitions: () => ({}),
    needed: () => [],
    withFingerprints: (result) => result,
    ...rows,
  };
}
