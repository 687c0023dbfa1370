import { z } from 'zod';
import { MAX_QUALIFIED_LENGTH, unqualified } from '../qualified-name.ts';
import { RERUNNABLE_STAGES } from '../stages.ts';

export const MAX_CHECK_ITEMS = 1000;
export const MAX_CRITERIA = 1000;

/** A validator's id, and the name that a result is recorded under. */
export const CheckName = z
  .string()
  .regex(
    /^[a-z][a-z0-9._-]{0,63}$/,
    'expected a lowercase letter, then up to 63 lowercase letters, digits, ".", "-" or "_"',
  );

/** A `CheckName`, which for another repository's check starts with `<owner/repo>:`. */
export const ResultName = z
  .string()
  .max(MAX_QUALIFIED_LENGTH)
  .superRefine((name, context) => {
    for (const { message } of CheckName.safeParse(unqualified(name)).error?.issues ?? [])
      context.addIssue(message);
  });

export const CriterionId = z
  .string()
  .regex(/^[A-Za-z0-9_.:-]{1,64}$/, 'expected 1 to 64 letters, digits, "_", ".", ":" or "-"');

export const ArtifactKind = z.enum(['report', 'screenshot', 'video', 'log', 'test', 'file']);
export type ArtifactKind = z.infer<typeof ArtifactKind>;

/** An address that is safe to show as a link. */
export const Link = z.url({ protocol: /^https?$/, normalize: true }).max(2000);

export const PassOrFail = z.enum(['pass', 'fail']);
export type PassOrFail = z.infer<typeof PassOrFail>;

/** Who recorded a result or an artifact. It comes from the key, never from the request. */
export const Recorder = z.enum(['runner', 'item', 'ci', 'person']);
export type Recorder = z.infer<typeof Recorder>;

export const CheckItem = z.strictObject({
  id: z.string().min(1),
  result: PassOrFail,
  title: z.string().optional(),
  reason: z.string().optional(),
  tests: z.array(z.string()).optional(),
});
export type CheckItem = z.infer<typeof CheckItem>;

export const CheckItems = z.array(CheckItem).max(MAX_CHECK_ITEMS);

/** What identifies a failure, where its message does not. An acceptance holds while this stays the same. */
export const Fingerprint = z.string().optional();

/** Marks a failure all of which the base has too. No agent is started for it. */
export const FailsOnBase = z.literal(true).optional();

/** A small fault in a changed line, which the tests did not notice. */
export const Mutant = z.strictObject({
  path: z.string(),
  line: z.int(),
  before: z.string(),
  after: z.string(),
});
export type Mutant = z.infer<typeof Mutant>;

/** An item as a result holds it, with what the control plane adds. */
export const RecordedItem = CheckItem.extend({
  fingerprint: Fingerprint,
  failsOnBase: FailsOnBase,
  mutant: Mutant.optional(),
  /** For a judge's pass that was carried over, the claim in which it ruled. */
  carriedFrom: z.string().optional(),
});
export type RecordedItem = z.infer<typeof RecordedItem>;

/** Who accepted a failure, and why. */
const AcceptedBy = z.object({ by: z.string(), reason: z.string() }).optional();

/** An accepted one keeps its failure as its `reason`. */
export const RowItem = RecordedItem.extend({
  result: z.enum(['pass', 'fail', 'accepted']),
  acceptance: AcceptedBy,
});
export type RowItem = z.infer<typeof RowItem>;

/** A difference in what the checks or their set-up run through. Its fingerprint stays while the part does. */
export const ChangedPart = z.strictObject({ id: z.string(), reason: z.string(), fingerprint: z.string() });
export type ChangedPart = z.infer<typeof ChangedPart>;

export const Criterion = z.strictObject({
  id: CriterionId,
  text: z.string().min(1).max(4000),
  proof: ArtifactKind.optional(),
});
export type Criterion = z.infer<typeof Criterion>;

export const Criteria = z
  .array(Criterion)
  .max(MAX_CRITERIA)
  .superRefine((list, context) => {
    const seen = new Set<string>();
    for (const [index, { id }] of list.entries()) {
      const message = `"${id}" is the id of an earlier criterion`;
      if (seen.has(id)) context.addIssue({ code: 'custom', path: [index, 'id'], message });
      seen.add(id);
    }
  });

export const Finding = z.strictObject({
  title: z.string().min(1).max(500),
  severity: z.string().min(1).max(40),
  file: z.string().max(1000).optional(),
  line: z.int().positive().optional(),
  detail: z.string().max(10_000).optional(),
});
export type Finding = z.infer<typeof Finding>;

/** A stage that can be run again by itself. */
export const Stage = z.enum(RERUNNABLE_STAGES);
export type Stage = z.infer<typeof Stage>;

const EarlierResult = z.object({
  result: PassOrFail,
  reason: z.string().optional(),
  log: z.string().optional(),
  claim: z.string().optional(),
  /** Its rulings on the item's criteria. */
  items: z.array(RecordedItem).optional(),
});

export const Row = z.object({
  id: z.string(),
  /** An `accepted` row fails only in ways that a member has accepted. It does not flag the item. */
  state: z.enum(['pass', 'fail', 'accepted', 'waiting', 'not_checkable']),
  level: z.enum(['warn', 'info']),
  text: z.string(),
  name: z.string().optional(),
  reason: z.string().optional(),
  /** Why a host check or a judge failed, such as `exit_status`. */
  code: z.string().optional(),
  /** The log of the claim that holds the check's output, such as `checks/unit-tests.log`. */
  log: z.string().optional(),
  /** The claim that ran the check, and so has that log. */
  claim: z.string().optional(),
  /** The lines of that log around the failure, and its last ones. */
  output: z.string().optional(),
  /** The page that the result's recorder pointed to. */
  link: z.string().optional(),
  failsOnBase: FailsOnBase,
  /** What to do about a fail. */
  next: z.string().optional(),
  /** For a fail, the stage that gives the row a new result when it is run again. */
  stage: Stage.optional(),
  /** The newest result, where that is out of date. It is no part of the verdict. */
  earlier: EarlierResult.optional(),
  /** A pass that rests on a transcript or on what an item key recorded. */
  reportedByBuild: z.boolean().optional(),
  items: z.array(RowItem).optional(),
  fingerprint: Fingerprint,
  /** Set where the row was accepted as a whole. Otherwise its items have their own. */
  acceptance: AcceptedBy,
});
export type Row = z.infer<typeof Row>;

export const Verdict = z.enum(['pass', 'flag', 'waiting']);
export type Verdict = z.infer<typeof Verdict>;

export const Evidence = z.object({
  verdict: Verdict,
  rows: z.array(Row),
  /** Where the item changes another repository than its own: each changed one that no check covers. */
  unchecked: z.array(z.string()).optional(),
  /** Why it does not merge by itself, though it passes and has `autoMerge`. */
  notAutoMerged: z.string().optional(),
});
export type Evidence = z.infer<typeof Evidence>;
