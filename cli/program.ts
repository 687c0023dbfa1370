import { Command, CommanderError } from 'commander';
import { Failure, hasCode, messageOf, Refusal, UsageError } from '../shared/errors.ts';
import { oneLine } from '../shared/text.ts';
import { RepeatableOption } from './options.ts';
import { tell } from './output.ts';

export function createProgram(): Command {
  return new Command('outerlayer').description('A durable runner for coding agents').exitOverride();
}

/** Runs the command line. Whatever goes wrong becomes one line and an exit status. */
export async function runProgram(program: Command): Promise<void> {
  process.stdout.on('error', (error) => {
    if (!hasCode(error, 'EPIPE')) throw error;
  });
  refuseRepeats(program);
  try {
    await program.parseAsync();
  } catch (error) {
    process.exitCode = report(error);
  }
}

/** Commander would use the last value of a flag that is given twice, and drop the first. */
function refuseRepeats(command: Command): void {
  for (const option of command.options) {
    if (!(option.required || option.optional) || option.variadic || option instanceof RepeatableOption)
      continue;
    let first: string | undefined;
    command.on(`option:${option.name()}`, (value: string) => {
      if (first !== undefined)
        throw new UsageError(
          `${option.long} takes one value, and got "${first}" and "${value}". Give it once.`,
        );
      first = value;
    });
  }
  command.commands.forEach(refuseRepeats);
}

function report(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  const code = error instanceof Refusal ? ` [${error.code}]` : '';
  tell(`outerlayer: ${oneLine(messageOf(error))}${code}`);
  if (process.env.OUTERLAYER_DEBUG && !(error instanceof Failure)) console.error(error);
  return error instanceof UsageError || (error instanceof Refusal && error.status === 400) ? 2 : 1;
}
