import type { CommandFact, CommandStatus } from '../schemas/facts.ts';
import { type CommandKind, kindOf } from './kind.ts';
import { launcherLength } from './launchers.ts';
import { simpleCommands } from './simple-commands.ts';

const RUNS_NOTHING = /^--(?:help|version|dry-run(?:=(?!false$|none$).*)?)$/;

export interface Statement {
  /** As typed, without `cd … &&`, leading assignments, launchers and redirections. */
  command: string;
  kind: CommandKind;
  status: CommandStatus;
  /** The shell words of `command`, unquoted. */
  words: string[];
  /** A launcher such as `yarn` was removed. */
  launched: boolean;
  /** It has `--help`, `--version` or `--dry-run`. */
  runsNothing: boolean;
}

/** Splits a recorded shell line. `session.ran` and `activity.json` both see a session through this. */
export function statementsOf({ command, status, testsFailed }: CommandFact): Statement[] {
  return simpleCommands(command).map(({ words: typed, inheritsOk }) => {
    const values = typed.map(({ value }) => value);
    const start = launcherLength(values);
    const words = values.slice(start);
    const launched = start > 0;
    const kind = kindOf(words, launched);
    const unproven = !inheritsOk || (kind === 'test' && testsFailed === true);
    return {
      command: typed
        .slice(start)
        .map(({ text }) => text)
        .join(' '),
      kind,
      status: status === 'ok' && unproven ? 'error' : status,
      words,
      launched,
      runsNothing: words.some((word) => RUNS_NOTHING.test(word)),
    };
  });
}

/** Whether `ran` really ran, and starts with the whole words of `wanted`. */
export function isRunOf(ran: Statement, wanted: Statement): boolean {
  if (ran.status === 'rejected' || ran.runsNothing) return false;
  if (wanted.words[0] === 'test' && ran.launched !== wanted.launched) return false;
  return wanted.words.every((word, index) => ran.words[index] === word);
}
