/** Tells a change to types or to layout from one that a test could notice. */
import { searchSyntax, type Language, type Rule, type Span } from '../../syntax/search.ts';
import { replaceSpans } from './sources.ts';

type Rules = { types?: Rule; strings: Rule };

const TYPESCRIPT: Rules = {
  types: {
    any: [
      {
        kind: 'type_annotation, type_predicate_annotation, asserts_annotation, type_parameters, type_arguments',
      },
      { kind: 'interface_declaration, type_alias_declaration, ambient_declaration, function_signature' },
      {
        kind: 'implements_clause, abstract_method_signature, class_body > method_signature, override_modifier',
      },
      {
        kind: 'import_statement, export_statement',
        regex: String.raw`^(import|export)\s+(type|interface|declare)\s`,
      },
      { kind: 'export_statement', has: { kind: 'function_signature' } },
      { kind: 'import_specifier, export_specifier', regex: String.raw`^type\s` },
      { regex: '^,$', follows: { kind: 'import_specifier, export_specifier' } },
      { regex: '^(as|satisfies)$', inside: { kind: 'as_expression, satisfies_expression' } },
      {
        regex: '.',
        follows: { regex: '^(as|satisfies)$' },
        inside: { kind: 'as_expression, satisfies_expression' },
      },
      { regex: '^[!?]$', inside: { kind: 'non_null_expression, optional_parameter' } },
      {
        regex: '^(public|private|protected|readonly|[?!])$',
        inside: { kind: 'public_field_definition, method_definition' },
      },
    ],
  },
  strings: { kind: 'string, template_string, regex' },
};

const ANNOTATED = { kind: 'typed_parameter, typed_default_parameter, function_definition, assignment' };

const PYTHON: Rules = {
  types: {
    any: [
      { kind: 'type, type_parameter, type_alias_statement, future_import_statement' },
      { regex: '^(:|->)$', inside: ANNOTATED, precedes: { kind: 'type' } },
      {
        kind: 'import_statement, import_from_statement',
        regex: String.raw`^(from|import) (typing|typing_extensions|collections\.abc)\b`,
      },
      {
        kind: 'if_statement',
        regex: String.raw`^if ([[:word:]]+\.)?TYPE_CHECKING:`,
        not: { has: { field: 'alternative', regex: '.' } },
      },
      {
        kind: 'assignment',
        regex: String.raw`^(TYPE_CHECKING = False$|[[:word:]]+(: TypeAlias =| = ([[:word:]]+\.)?(TypeVar|ParamSpec)\())`,
      },
      { kind: 'decorated_definition', regex: String.raw`^@([[:word:]]+\.)?overload\b` },
    ],
  },
  strings: { kind: 'string' },
};

const RULES: Record<Language, Rules> = {
  TypeScript: TYPESCRIPT,
  Tsx: { ...TYPESCRIPT, strings: { kind: 'string, template_string, regex, jsx_text' } },
  python: PYTHON,
  go: { strings: { kind: 'interpreted_string_literal, raw_string_literal, rune_literal' } },
  rust: { strings: { kind: 'string_literal, raw_string_literal, char_literal' } },
  java: { strings: { kind: 'string_literal, character_literal' } },
};

/** Each file's text without its types, and in one layout. One that cannot be parsed stays as it is. */
export async function withoutTypesOrLayout(files: { path: string; text: string }[]): Promise<string[]> {
  const found = await searchSyntax<keyof Rules>(files, RULES);
  return files.map(({ path, text }, at) => {
    const { types = [], strings } = found[at] ?? {};
    if (!strings) return text;
    const typeStarts = new Set(types.map(({ node }) => node[0]));
    const spans = outermost([...types, ...strings].map(({ node }) => node));
    let index = 0;
    // In its encoded form, no rule of layout can touch a string.
    const bare = replaceSpans(text, spans, (part) =>
      typeStarts.has(spans[index++]?.[0] ?? -1)
        ? ''
        : `"${Buffer.from(part.replace(/^'([^]*)'$/, '"$1"')).toString('hex')}"`,
    );
    return inOneLayout(bare, path.endsWith('.py'));
  });
}

function outermost(spans: Span[]): Span[] {
  let done = 0;
  return spans
    .toSorted(([start, end], [otherStart, otherEnd]) => start - otherStart || otherEnd - end)
    .filter(([start, end]) => start >= done && (done = end) > 0);
}

/** Line breaks count, except where a line plainly goes on. Indentation counts where asked. */
function inOneLayout(code: string, keepsIndentation: boolean): string {
  return code
    .split('\n')
    .filter((line) => !/^\s*;?\s*$/.test(line))
    .map((line) => {
      const words = line
        .trim()
        .replace(/\s+/g, ' ')
        .replace(/(?<=\W) (?=\w)|(?<=\w) (?=\W)|(?<=[^\w+&|<>*/-]) | (?=[^\w+&|<>*/-])/g, '');
      return `${keepsIndentation ? line.length - line.trimStart().length : ''}\t${words}`;
    })
    .join('\n')
    .replace(/,?\n\d*\t(?=[)\]}])|(?<=[([{,=])\n\d*\t|(?<==>|&&|\|\|)\n\d*\t|\n\d*\t(?=\.)/g, '');
}
