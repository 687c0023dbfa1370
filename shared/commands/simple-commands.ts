import { type AndOr, type Command, forEachChild, parse, type SyntaxNode } from 'unbash';

export interface SimpleCommand {
  /** Each word as the program gets it, and as it was typed. Assignments in front and redirections are left out. */
  words: { value: string; text: string }[];
  /** Whether the success of the whole line may be taken for this command's. */
  inheritsOk: boolean;
}

/** The commands of a shell line in order, without a `cd` that only leads up to `&&`. */
export function simpleCommands(line: string): SimpleCommand[] {
  const script = parse(line);
  const found: SimpleCommand[] = [];
  collect(script, !script.errors?.length, found);
  return found;
}

function collect(node: SyntaxNode, inheritsOk: boolean, found: SimpleCommand[]): void {
  switch (node.type) {
    case 'Command':
      return collectCommand(node, inheritsOk, found);
    case 'AndOr':
      return collectChain(node, inheritsOk, found);
    // Quoted text is no candidate, and defining a function runs nothing.
    case 'DoubleQuoted':
    case 'HereDoc':
    case 'Function':
      return;
    default:
      forEachChild(node, (child) => collect(child, inheritsOk && !hidesStatus(node), found));
  }
}

function collectCommand(command: Command, inheritsOk: boolean, found: SimpleCommand[]): void {
  const { name, args } = command;
  // `out=$(make)` ends with the status of `make`, and `echo $(make)` does not.
  forEachChild(command, (child) => collect(child, inheritsOk && name === undefined, found));
  if (name === undefined) return;
  const words = [name, ...args].map((word) => ({
    value: word.type === 'Word' ? word.value : word.text,
    text: word.text,
  }));
  found.push({ words, inheritsOk });
}

function collectChain({ commands, operators }: AndOr, inheritsOk: boolean, found: SimpleCommand[]): void {
  // In `a && b || c`, the `||` hides a failure of `a` as well.
  const lastOr = operators.lastIndexOf('||');
  commands.forEach((command, index) => {
    if (command.type === 'Command' && command.name?.value === 'cd' && operators[index] === '&&') return;
    collect(command, inheritsOk && (lastOr === -1 || index > lastOr + 1), found);
  });
}

/** Like `||`, these let a line succeed though a command inside failed, is still running or never ran. */
function hidesStatus(node: SyntaxNode): boolean {
  if (node.type === 'Statement') return node.background === true;
  if (node.type === 'Pipeline') return node.prefixes.some(({ type }) => type === 'Negation');
  return ['If', 'Case', 'While', 'Coproc'].includes(node.type);
}
