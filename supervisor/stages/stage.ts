import type { ActivityOf, StageName } from '../../shared/stages.ts';
import type { GroupOutcome } from '../../shared/temporal/contracts.ts';
import type { BuildSandbox } from '../build/build-sandbox.ts';
import type { ClaimContext } from '../claim/context.ts';
import type { PreparedSandboxes } from '../environment/snapshots/prepared-sandboxes.ts';
import type { CheckSandboxes } from './checks/sandboxes.ts';
import type { Prepared } from './command/prepare.ts';

/** What provision made, for every later stage. */
export type StageContext = Readonly<{
  claim: ClaimContext;
  sandboxes: PreparedSandboxes;
  checkSandboxes: CheckSandboxes;
  /** Absent from a claim with no agent. */
  agent?: Readonly<Prepared & { build: BuildSandbox }>;
}>;

/**
 * A step parses its input. It returns a failure of the build as its outcome, and throws only for an error that
 * another try could fix.
 */
export type Step = (input: unknown) => Promise<GroupOutcome>;

/** What `<stage>/stage.ts` exports as `open`. It is called once in a claim, after provision, and starts nothing. */
export type HostStage<Name extends StageName> = (context: StageContext) => Record<ActivityOf<Name>, Step>;
