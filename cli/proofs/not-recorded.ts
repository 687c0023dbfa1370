import { excerpt } from '../../shared/documents/problem.ts';
import { Failure } from '../../shared/errors.ts';
import { MAX_PROOFS_CAUSE_LENGTH } from '../../shared/limits.ts';

/** Why a proof, or every proof, cannot be recorded. The message is a clause of one bounded line. */
export class NotRecorded extends Failure {
  constructor(reason: string) {
    super(excerpt(reason, MAX_PROOFS_CAUSE_LENGTH));
  }
}
