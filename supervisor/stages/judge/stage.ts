import { z } from 'zod';
import { SUCCEEDED } from '../../../shared/claims/failed.ts';
import { Failure, Refusal } from '../../../shared/errors.ts';
import type { Criterion } from '../../../shared/schemas/evidence.ts';
import type { PlannedJudge } from '../../../shared/schemas/judge.ts';
import { STAGES, titleOf, type JudgeGroup } from '../../../shared/stages.ts';
import type { GroupOutcome } from '../../../shared/temporal/contracts.ts';
import type { Unanswered } from '../../agents/agent.ts';
import { unanswered } from '../../agents/unanswered.ts';
import type { ClaimContext } from '../../claim/context.ts';
import { SandboxLost } from '../../sandboxes/sandbox.ts';
import { survivorsFile } from '../mutants/survivors.ts';
import type { HostStage } from '../stage.ts';
import { CITATIONS_FILE, findCitations, readsCitations } from './citations.ts';
import { logBlock } from './log-block.ts';
import { writeGroupInputs, writeJudgedCommit, type JudgedCommit } from './judged-commit.ts';
import { NOTES_FILE, SURVIVORS_FILE } from './prompt.ts';
import { runJudge, type Run } from './run.ts';

const Group: z.ZodType<JudgeGroup> = z.object({
  name: z.string(),
  from: z.int(),
  to: z.int(),
  attempt: z.int(),
});

/** Asks the judges. A step succeeds once its group's answer, or the reason that it has none, is reported. */
export const open: HostStage<'judge'> = ({ claim }) => {
  const judges = new Judges(claim);
  return { judgeGroup: (input) => judges.ask(Group.parse(input)) };
};

/** Several groups can be asked at once. */
class Judges {
  readonly #claim: ClaimContext;
  readonly #judgedCommits = new Map<string, Promise<JudgedCommit>>();

  constructor(claim: ClaimContext) {
    this.#claim = claim;
  }

  async ask(group: JudgeGroup): Promise<GroupOutcome> {
    const { name, from, to, attempt } = group;
    const { job } = this.#claim;
    const judge = (await job.plan()).judges.find((planned) => planned.name === name);
    if (!judge) throw new Error(`The claim's plan has no judge named ${name}.`);
    if (judge.briefReplaced && from === 0 && attempt === 1) {
      job.logs.note(
        `judge ${name}: the repository's copy of the starter brief is outdated, so the runner's own is used`,
      );
    }
    const stage = titleOf('judgeGroup', group);
    job.beginStage(stage);
    const run = await this.#run(judge, judge.criteria.slice(from, to));
    const { outcome, tokens, retryAfterMs } = run;
    job.logs
      .open(STAGES.judge.log())
      .write(logBlock(attempt > 1 ? `${stage}, attempt ${attempt}` : stage, run));
    job.logs.note(`${stage}: ${outcome.status}${'reason' in outcome ? `: ${outcome.reason}` : ''}`);
    await job.api.call('POST /v1/claims/:claim/judges/:name/groups', {
      params: { ...job.params, name },
      body: { from, to, attempt, tokens, outcome },
      signal: job.stopping,
    });
    return outcome.status === 'waiting' ? { status: 'waiting', retryAfterMs } : SUCCEEDED;
  }

  async #run(judge: PlannedJudge, criteria: Criterion[]): Promise<Run> {
    const claim = this.#claim;
    if (!claim.backEnd.isolates) {
      return notRun(
        unanswered(
          'no_isolation',
          'The judge did not run, because this runner builds under hooks, with no isolation.',
        ),
      );
    }
    const problem = claim.agents.judge.credentialProblem();
    if (problem) return notRun(unanswered('no_credential', `The judge did not run. ${problem}`));
    const limit = claim.models.spending.limitReached();
    if (limit) return notRun(unanswered('spend_limit', `The judge did not run. ${limit.reason}`));
    try {
      const judged = await this.#judgedCommitOf(judge.repository);
      const survivors = survivorsFile(claim.job, judge.repository).read();
      const inputs = await writeGroupInputs(judged, {
        'criteria.json': criteria,
        [CITATIONS_FILE]: readsCitations(judge.brief) ? await findCitations(judged, criteria) : undefined,
        [NOTES_FILE]: judged.notes,
        [SURVIVORS_FILE]: survivors,
      });
      return await runJudge(
        claim,
        { judge, criteria, hasNotes: judged.notes !== undefined, hasSurvivors: survivors !== undefined },
        inputs,
      );
    } catch (error) {
      claim.job.stopping.throwIfAborted();
      if (error instanceof Refusal || !(error instanceof SandboxLost || error instanceof Failure))
        throw error;
      return notRun(unanswered('environment_failed', `The judge could not run. ${error.message}`));
    }
  }

  async #judgedCommitOf(repository: string): Promise<JudgedCommit> {
    const { candidate } = await this.#claim.job.plan();
    const known = this.#judgedCommits.get(repository);
    if (known) return known;
    const commits = candidate[repository];
    if (!commits) throw new Error(`The claim's plan has no head in ${repository}.`);
    const judged = writeJudgedCommit(this.#claim, this.#claim.source(repository), commits);
    this.#judgedCommits.set(repository, judged);
    // The next group tries again, since a fetch can fail for a moment.
    judged.catch(() => this.#judgedCommits.delete(repository));
    return judged;
  }
}

function notRun(outcome: Unanswered): Run {
  return { outcome, tokens: {}, activity: [] };
}
