// A shell text ends with the status of its last line, which would hide a failure on an earlier one.
import { parse, type Statement } from 'unbash';

/** Makes a text of several lines end at the first that fails. */
export function strictScript(text: string): string {
  return guarded(text, 'set -e; ', '(exit $?) || exit; ', '');
}

/** Makes a text of several lines run them all, and end with the status of the last that failed. */
export function thoroughScript(text: string): string {
  // The next line still finds the status in `$?`.
  const note = '(exit $?) || { outerlayer_status=$?; (exit $outerlayer_status); }; ';
  return guarded(text, '', note, '\n(exit $?) && exit ${outerlayer_status:-0}');
}

function guarded(text: string, first: string, between: string, last: string): string {
  if (!text.trim().includes('\n')) return text;
  const { commands } = parse(text);
  const starts = commands.flatMap(({ pos }, at) =>
    mustSucceed(commands[at - 1], commands[at], text) ? pos : [],
  );
  const parts = [0, ...starts].map((start, at) => text.slice(start, starts[at]));
  return first + parts.join(between) + last;
}

/** Not so a condition, as in `[ -f x ] && …` or `grep … && exit 1`, nor a line whose status the next one reads. */
function mustSucceed(statement: Statement | undefined, next: Statement | undefined, text: string): boolean {
  if (!statement || statement.background || text.slice(next?.pos, next?.end).includes('$?')) return false;
  const { command } = statement;
  if (command.type !== 'AndOr') return true;
  const [first, last] = [command.commands[0], command.commands.at(-1)].map((one) =>
    text.slice(one?.pos, one?.end),
  );
  return (
    !/^(\[|test\s)/.test(first ?? '') && !(command.operators.at(-1) === '&&' && /\bexit\b/.test(last ?? ''))
  );
}
