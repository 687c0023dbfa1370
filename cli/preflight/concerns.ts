import type { Criterion } from '../../shared/schemas/evidence.ts';
import type { OutlinedCheck } from '../../shared/schemas/policy-outline.ts';
import { counted } from '../../shared/text.ts';

export interface Prospect {
  checks: OutlinedCheck[];
  /** The team has chosen to go without a judge of the criteria. */
  judgeIsOff?: boolean | undefined;
  criteria: Criterion[];
  /** Why Claude Code cannot work on this host, each with its mend. */
  claudeProblems: string[];
}

/** Why a build could not end in evidence that is worth paying for, each with its mend. */
export function concernsOf(prospect: Prospect): string[] {
  const certain = prospect.checks.filter(({ row, conditional }) => row !== undefined && !conditional);
  return [
    ...unjudged(prospect),
    ...certain.flatMap((check) =>
      judgeProblems(check, prospect).map((problem) => `The judge ${check.id} is sure to fail. ${problem}`),
    ),
  ];
}

/** A criterion that declares a proof has a row of its own. */
function unjudged({ checks, judgeIsOff, criteria }: Prospect): string[] {
  const count = criteria.filter(({ proof }) => proof === undefined).length;
  if (count === 0 || judgeIsOff || checks.some(({ judge }) => judge?.subjects === 'criteria')) return [];
  return [
    `No check judges ${counted(count, 'criterion', 'criteria')} of this item. Run "outerlayer init" in the repository, and commit what it writes.`,
  ];
}

function judgeProblems({ judge }: OutlinedCheck, { criteria, claudeProblems }: Prospect): string[] {
  if (!judge) return [];
  const problems = [...claudeProblems];
  if (judge.subjects === 'criteria' && criteria.length === 0) {
    problems.push('The item has no criteria. Give them with --criteria <file>.');
  }
  if (!judge.briefFound) {
    problems.push(
      `Its brief ${judge.brief} is missing or too large at the governing commit. Commit it there.`,
    );
  }
  return problems;
}
