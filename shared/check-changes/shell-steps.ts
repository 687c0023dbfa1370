import { posix } from 'node:path';
import { forEachChild, parse, type SyntaxNode } from 'unbash';
import type { Use } from './trace.ts';
import { ANY_FOLDER } from './tree.ts';

/** Of the syntax tree. The parser reads the rest of the text again at each level. */
const MAX_DEPTH = 100;

/** A command, or the text of a variable or a loop's list, from which a later command may take a script's name. */
export type ShellStep = { folder: string } & ({ words: string[]; use: Use } | { mention: string });

/** All that a shell text could run, in any branch or function, each with the folder that it would run in. */
export function shellSteps(text: string, start: string): ShellStep[] {
  const steps: ShellStep[] = [];
  let folder = start;
  const visit = (node: SyntaxNode, depth: number, use: Use): void => {
    if (depth > MAX_DEPTH) throw new RangeError('A script is nested too deeply.');
    const outside = folder;
    forEachChild(node, (child) => visit(child, depth + 1, takesOutput(node, child) ? 'examined' : use));
    if (node.type === 'Subshell' || node.type === 'CommandExpansion') folder = outside;
    if (node.type === 'Assignment') steps.push({ folder, mention: node.text });
    if (node.type === 'For')
      steps.push({ folder, mention: (node.wordlist ?? []).map(({ value }) => value).join(' ') });
    if (node.type !== 'Command' || node.name === undefined) return;
    const words = [node.name, ...node.args].map((word) => (word.type === 'Word' ? word.value : word.text));
    if (/^(cd|pushd|popd)$/.test(node.name.value)) folder = folderAfter(folder, words.at(-1) ?? '');
    else
      steps.push({
        folder,
        words,
        use: node.redirects.some(({ operator }) => operator === '>') ? 'examined' : use,
      });
  };
  visit(parse(text), 0, 'started');
  return steps;
}

function takesOutput(node: SyntaxNode, child: SyntaxNode): boolean {
  return node.type === 'CommandExpansion' || (node.type === 'Pipeline' && child !== node.commands.at(-1));
}

/** Where `cd` leads. */
export function folderAfter(folder: string, word: string): string {
  if (folder === ANY_FOLDER || /^([/~-]|popd$)|[$`*]/.test(word)) return ANY_FOLDER;
  return posix.join(folder, word, '.').replace(/\/$/, '');
}
