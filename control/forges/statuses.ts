import { headline } from '../../shared/evidence/headline.ts';
import type { Evidence, Verdict } from '../../shared/schemas/evidence.ts';
import type { ForgeCheck } from '../../shared/schemas/items.ts';
import { cut } from '../../shared/text.ts';

const OWN_CONTEXT = 'outerlayer/evidence';
const STATES = { pass: 'success', flag: 'failure', waiting: 'pending' } as const;
const MAX_DESCRIPTION_LENGTH = 140;
/** The outcomes that branch protection counts as passing. */
const PASSING = ['success', 'neutral', 'skipped'];

type OwnState = (typeof STATES)[Verdict];

export interface CommitStatus {
  context: string;
  state: string;
  description: string | null;
}

/** What a forge shows of one commit. */
export interface CommitChecks {
  /** The forge's own, sorted by name. */
  checks: ForgeCheck[];
  /** The one that carries our verdict. */
  status: CommitStatus | undefined;
}

/** What our commit status says. */
export interface VerdictStatus {
  verdict: Verdict;
  description: string;
}

export function verdictStatus(evidence: Evidence): VerdictStatus {
  return { verdict: evidence.verdict, description: headline(evidence) };
}

/** The fields of that status, which GitHub and Gitea name alike. */
export function statusOf({ verdict, description }: VerdictStatus): CommitStatus & { state: OwnState } {
  return {
    context: OWN_CONTEXT,
    state: STATES[verdict],
    description: cut(description, MAX_DESCRIPTION_LENGTH),
  };
}

/** What is stored of a commit status once it is written. */
export function statusKey(commit: string, { state, description }: CommitStatus): string {
  return `${state} ${commit} ${description}`;
}

export function isPassKey(key: string | null): boolean {
  return key?.startsWith(STATES.pass) ?? false;
}

/** Parts our status from the others, which count as checks beside `runs`. */
export function commitChecks(statuses: CommitStatus[], runs: ForgeCheck[] = []): CommitChecks {
  const others = statuses.filter(({ context }) => context !== OWN_CONTEXT);
  return {
    checks: [...runs, ...others.map(({ context, state }) => checkOf(context, state))].sort((a, b) =>
      a.name.localeCompare(b.name),
    ),
    status: statuses.find(({ context }) => context === OWN_CONTEXT),
  };
}

export function checkOf(name: string, outcome: string): ForgeCheck {
  if (outcome === 'pending') return { name, state: 'waiting' };
  return { name, state: PASSING.includes(outcome) ? 'pass' : 'fail' };
}
