import { SETUP_SCRIPT } from '../../shared/prepare/files.ts';
import { SetUpFailed, type StepContext, type SetUpSteps } from './set-up-steps.ts';

/** Reads the `#!` line as the kernel does, so that the script needs no executable bit. */
export function runSetupScript(
  steps: SetUpSteps,
  name: string,
  firstLine: string,
  context: StepContext,
): Promise<void> {
  const subject = `${SETUP_SCRIPT} of ${name}`;
  if (/^[\ufeff\ufffd]/.test(firstLine)) {
    throw new SetUpFailed(`${subject} starts with a byte-order mark. Save it as UTF-8 without one.`);
  }
  if (firstLine.includes('\r')) {
    throw new SetUpFailed(`${subject} has CRLF line endings, which a shell misreads. Save it with LF.`);
  }
  const [, program = 'sh', argument] = /^#!\s*(\S+)\s*(.*?)\s*$/.exec(firstLine.slice(0, 256)) ?? [];
  return steps.run(subject, { ...context, argv: [program, ...(argument ? [argument] : []), SETUP_SCRIPT] });
}
