import { UsageError } from '../../../shared/errors.ts';
import { MIN_SECRET_LENGTH } from '../../../shared/secrets/forms.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import type { Job } from './job.ts';

/** The same sandbox, where every step gets these variables. A step's own win. */
export function withVariables(sandbox: Sandbox, variables: Record<string, string>): Sandbox {
  return { ...sandbox, run: (step) => sandbox.run({ ...step, env: { ...variables, ...step.env } }) };
}

/** `runner.secrets`, for the build's sandbox alone. */
export function secretVariables({ secrets, logs }: Job): Record<string, string> {
  if (secrets.problem !== undefined) throw new UsageError(secrets.problem);
  for (const [name, value] of Object.entries(secrets.values)) {
    if (value.length < MIN_SECRET_LENGTH) {
      logs.note(
        `runner.secrets.${name} has fewer than ${MIN_SECRET_LENGTH} characters, so it is not masked.`,
      );
    }
  }
  return secrets.values;
}
