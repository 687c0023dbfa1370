import { InvalidArgumentError, Option, type Command, type CommandOptions } from 'commander';
import type { Printing } from './output.ts';

export interface ItemOptions extends Printing {
  item: number;
}

/** A flag that may be given several times, and collects its values. Any other is refused the second time. */
export class RepeatableOption extends Option {
  constructor(flags: string, description: string, parse: (text: string) => unknown = String) {
    super(flags, `${description} (repeatable)`);
    this.argParser((text, earlier?: unknown[]) => [...(earlier ?? []), parse(text)]);
  }
}

/** A subcommand that takes `--json`. */
export function subcommand(
  parent: Command,
  usage: string,
  description: string,
  how?: CommandOptions,
): Command {
  return parent.command(usage, how).description(description).option('--json', 'print one JSON document');
}

/** A subcommand that acts on one item. */
export function itemCommand(
  parent: Command,
  usage: string,
  description: string,
  how?: CommandOptions,
): Command {
  return subcommand(parent, usage, description, how).addOption(
    new Option('--item <n>', "the item's number")
      .env('OUTERLAYER_ITEM')
      .argParser(positive)
      .makeOptionMandatory(),
  );
}

export function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    const number = /^\d+$/.test(text) ? Number(text) : NaN;
    if (number >= least && number <= most) return number;
    throw new InvalidArgumentError(`Expected a whole number from ${least} to ${most}.`);
  };
}

/** For the number of an item, an issue or a line, which the records hold in 32 bits. */
export const positive = wholeNumber(1, 2 ** 31 - 1);

export function commitId(text: string): string {
  if (/^[0-9a-f]{4,40}$/i.test(text)) return text.toLowerCase();
  throw new InvalidArgumentError('Expected a commit id of 4 to 40 hex digits.');
}

export function dollars(text: string): number | 'none' {
  if (text === 'none') return text;
  if (/^\d+(\.\d+)?$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Expected an amount such as 12.50, or "none".');
}
