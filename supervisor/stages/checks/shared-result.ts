/** A host check whose command is that of the tests takes the result of their run at the head. */
import { hash } from 'node:crypto';
import { join } from 'node:path';
import { candidateKey } from '../../../shared/claims/candidate.ts';
import { failed } from '../../../shared/claims/failed.ts';
import { repositoryOf } from '../../../shared/qualified-name.ts';
import type { Candidate, PlannedCheck } from '../../../shared/schemas/claims.ts';
import type { RunnerResult } from '../../../shared/schemas/runner-results.ts';
import { JsonFile } from '../../../shared/system/json-file.ts';
import type { Job } from '../../claim/job.ts';
import type { CheckReport } from './runner.ts';

/** The tests' sandbox gives a command neither. */
const NEEDS_CHECKS_SANDBOX = /OUTERLAYER_(EVAL_INPUT|CHECK_ITEMS)/;
const OF_THE_HOST = ['environment_failed', 'time_limit', 'out_of_memory'];

interface Run {
  repository: string | undefined;
  candidate: Candidate;
  command: string;
}

export function shareResult(
  job: Job,
  run: Run,
  { result, code = '', reason = '', log, failsOnBase }: RunnerResult,
): void {
  const failure =
    result === 'fail' ? failed(OF_THE_HOST.includes(code) ? code : 'exit_status', reason) : undefined;
  fileOf(job, run).write({ failure, log, ofTests: { failsOnBase } });
}

/** Undefined unless the tests have run this check's command on the candidate. */
export function sharedResult(job: Job, check: PlannedCheck, candidate: Candidate): CheckReport | undefined {
  const { name, command, readsSessions } = check;
  if (readsSessions || NEEDS_CHECKS_SANDBOX.test(command)) return undefined;
  return fileOf(job, { repository: repositoryOf(name), candidate, command }).read();
}

function fileOf({ folder }: Job, { repository, candidate, command }: Run): JsonFile<CheckReport> {
  const key = hash('sha256', JSON.stringify([repository, candidateKey(candidate), command.trim()]));
  return new JsonFile(join(folder.transient, 'test-results', `${key}.json`));
}
