/** Makes a small fault of each thing that the rules find. One that makes code throw is avoided, since any test would notice. */
import type { Language, Match, Span } from '../../syntax/search.ts';
import type { Sought } from './rules.ts';

export interface Fault {
  span: Span;
  replacement: string;
}

const COMPARISONS: Record<string, string> = {
  '==': '!=',
  '!=': '==',
  '===': '!==',
  '!==': '===',
  '<': '>=',
  '<=': '>',
  '>': '<=',
  '>=': '<',
};
const OTHER_OPERATORS: Record<string, string> = {
  '&&': '||',
  '||': '&&',
  and: 'or',
  or: 'and',
  '-': '+',
  '*': '+',
  '/': '*',
  '//': '*',
  '-=': '+=',
  '*=': '+=',
};
/** These also join strings and lists, which cannot be subtracted. */
const SUMS: Record<string, string> = { '+': '-', '+=': '-=' };
const BOOLEANS: Record<string, string> = { true: 'false', false: 'true', True: 'False', False: 'True' };

/** The best come first: a line gets the first that lies on it. */
export function faultsOf(language: Language, text: string, found: Partial<Record<Sought, Match[]>>): Fault[] {
  const isPython = language === 'python';
  const textAt = (span: Span = [0, 0]): string => text.slice(...span);
  const each = (kind: Sought, replace: (code: string, match: Match) => string | false | undefined): Fault[] =>
    (found[kind] ?? []).flatMap((match) => {
      const replacement = replace(textAt(match.node), match);
      return typeof replacement === 'string' ? { span: match.node, replacement } : [];
    });
  const operators = (table: Record<string, string>, fits: (code: string) => boolean = () => true): Fault[] =>
    (found.operations ?? []).flatMap(({ node, OPERATOR: span = node }) => {
      const operator = textAt(span);
      return Object.hasOwn(table, operator) && fits(textAt(node))
        ? { span, replacement: table[operator] ?? '' }
        : [];
    });
  return [
    ...each('guards', (code) => (isPython ? `False and (${code})` : `false && (${code})`)),
    ...operators(COMPARISONS),
    ...each('conditions', (code) => (isPython ? `not (${code})` : `!(${code})`)),
    ...operators(OTHER_OPERATORS, (code) => !isPython || !/['"]/.test(code)),
    ...each('booleans', (code) => BOOLEANS[code]),
    ...each(
      'numbers',
      (code) =>
        /^\d{1,9}(\.\d{1,9})?$/.test(code) && code.replace(/^\d+/, (whole) => String(Number(whole) + 1)),
    ),
    ...operators(SUMS, (code) => !/['"`[]/.test(code)),
    ...each('strings', (code) => /[^'"`]['"`]$/.test(code) && `${code.slice(0, -1)}?${code.slice(-1)}`),
    ...each('results', (code, { TYPE }) => noValue(language, code, textAt(TYPE))),
    ...each('statements', () => (isPython ? 'pass' : language === 'go' ? '{}' : ';')),
  ];
}

function noValue(language: Language, code: string, type: string): string {
  if (language === 'python') return 'None';
  if (language === 'rust') return 'Default::default()';
  // Go refuses a variable or an import that is not used.
  return language === 'go' ? `func(${type}) (none ${type}) { return }(${code})` : 'null';
}
