import { parse, type Statement } from 'unbash';

/** A shell text of several lines, made to end with the status of the first line that fails. One line stays as it is. */
export function strictScript(text: string): string {
  if (!text.trim().includes('\n')) return text;
  const { commands } = parse(text);
  const starts = commands.flatMap(({ pos }, at) => (escapesErrexit(commands[at - 1]) ? pos : []));
  const parts = [0, ...starts].map((start, at) => text.slice(start, starts[at]));
  return `set -e; ${parts.join('(exit $?) || exit; ')}`;
}

/** `set -e` passes over a failed `! grep …` or `a && b`. A chain that starts with a test, as in `[ -f x ] && …`, is a condition. */
function escapesErrexit(statement: Statement | undefined): boolean {
  const command = statement?.background ? undefined : statement?.command;
  if (command?.type === 'Pipeline') return command.prefixes.some(({ type }) => type === 'Negation');
  if (command?.type !== 'AndOr') return false;
  const [first] = command.commands;
  return !(first?.type === 'Command' && /^(\[|test)$/.test(first.name?.value ?? ''));
}
