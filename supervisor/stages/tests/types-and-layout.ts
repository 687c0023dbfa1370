/** Tells a change to types or to layout from one that a test could notice. */
import { searchSyntax, type Language, type Match, type Rule, type Span } from '../../syntax/search.ts';
import { replaceSpans } from './sources.ts';

/** `literals` are what no layout applies to. */
type Rules = { types?: Rule; imports?: Rule; literals: Rule };

/** Its last comma makes it a tuple. */
const ofOne = (kind: string): Rule => ({ kind, not: { has: { nthChild: 2 } } });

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
      { kind: 'export_specifier', regex: String.raw`^type\s` },
      { regex: '^,$', follows: { kind: 'export_specifier' } },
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
  imports: { kind: 'import_statement' },
  literals: { kind: 'string, template_string, regex' },
};

/** Dataclasses, pydantic and FastAPI act on these annotations. */
const READ_AT_RUN_TIME: Rule = {
  any: [
    { kind: 'type', has: { kind: 'call', stopBy: 'end' } },
    { kind: 'class_definition > block > expression_statement' },
    {
      kind: 'function_definition',
      follows: {
        kind: 'decorator',
        not: {
          regex: String.raw`^@([[:word:]]+\.)?(property|setter|[a-z]+method|[a-z_]*cache[a-z_]*|wraps|contextmanager|override|final)\b`,
        },
        stopBy: 'end',
      },
    },
  ],
};

const PYTHON: Rules = {
  types: {
    any: [
      { kind: 'type', not: { any: [READ_AT_RUN_TIME, { inside: { ...READ_AT_RUN_TIME, stopBy: 'end' } }] } },
      { kind: 'function_definition > type_parameter, type_alias_statement, future_import_statement' },
      { regex: '^(:|->)$', precedes: { kind: 'type' } },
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
  imports: { kind: 'import_statement, import_from_statement' },
  literals: { any: [{ kind: 'string' }, ofOne('tuple')] },
};

const RULES: Record<Language, Rules> = {
  TypeScript: TYPESCRIPT,
  Tsx: { ...TYPESCRIPT, literals: { kind: 'string, template_string, regex, jsx_text' } },
  python: PYTHON,
  go: { literals: { kind: 'interpreted_string_literal, raw_string_literal, rune_literal' } },
  rust: {
    literals: {
      any: [{ kind: 'string_literal, raw_string_literal, char_literal' }, ofOne('tuple_expression')],
    },
  },
  java: { literals: { kind: 'string_literal, character_literal' } },
};

/** Each file's text without its types, and in one layout. One that cannot be parsed stays as it is. */
export async function withoutTypesOrLayout(files: { path: string; text: string }[]): Promise<string[]> {
  const found = await searchSyntax<keyof Rules>(files, RULES);
  return files.map(({ path, text }, at) => {
    const parts = found[at];
    return parts ? inOneLayout(withoutTypes(path, text, parts), path.endsWith('.py')) : text;
  });
}

function withoutTypes(path: string, text: string, found: Partial<Record<keyof Rules, Match[]>>): string {
  // A decorator of TypeScript can read the types, as in NestJS.
  const hasTypes = path.endsWith('.py') || (/\.[cm]?tsx?$/.test(path) && !/^[ \t]*@\w|\(@\w/m.test(text));
  const spansOf = (matches: Match[] = []): Span[] => matches.map(({ node }) => node);
  const types = hasTypes ? spansOf(found.types) : [];
  const imports = spansOf(found.imports);
  const wordsOf = (part: string): Set<string> => new Set(part.match(/[\w$]+/g));
  const inTypes = wordsOf(
    outermost(types)
      .map((span) => text.slice(...span))
      .join(' '),
  );
  const inCode = wordsOf(replaceSpans(text, outermost([...types, ...imports]), () => ' '));
  const [typeSpans, importSpans] = [new Set(types), new Set(imports)];
  const spans = outermost([...types, ...imports, ...spansOf(found.literals)]);
  let index = 0;
  return replaceSpans(text, spans, (part) => {
    const span = spans[index++] ?? [0, 0];
    if (typeSpans.has(span)) return '';
    if (importSpans.has(span)) return importedValues(part, (name) => inTypes.has(name) && !inCode.has(name));
    // In its encoded form, no rule of layout can touch it.
    const quoted = path.endsWith('.java') ? part : part.replace(/^'([^]*)'$/, '"$1"');
    return `"${Buffer.from(quoted).toString('hex')}"`;
  });
}

/** An import without the names that only types use. It is empty if it has no others. */
function importedValues(statement: string, isForTypes: (name: string) => boolean): string {
  const words = statement.replace(/\s+/g, ' ').replaceAll("'", '"');
  const { module = '', names = words } =
    (
      /^from (?<module>\S+) import (?<names>.*)/.exec(words) ??
      /^import (?<names>[^"]*?)(?: from (?<module>".*?);?)?$/.exec(words)
    )?.groups ?? {};
  const values = names
    .split(/[{}(),]/)
    .map((name) => name.trim())
    .filter((name) => name !== '' && !name.startsWith('type ') && !isForTypes(name.split(' ').at(-1) ?? ''));
  return values.length > 0 ? `import ${module} ${values.join()}` : '';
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
    .filter((line) => line.trim() !== '')
    .map((line) => {
      const words = line
        .trim()
        .replace(/\s+/g, ' ')
        .replace(/(?<=\W) (?=\w)|(?<=\w) (?=\W)|(?<=[^\w+&|<>*/-]) | (?=[^\w+&|<>*/-])/g, '');
      return `${keepsIndentation ? line.length - line.trimStart().length : ''}\t${words}`;
    })
    .join('\n')
    .replace(/,?\n\d*\t(?=[)\]}])|(?<=[([{,=])\n\d*\t|(?<==>|&&|\|\|)\n\d*\t|\n\d*\t(?=\.)/g, '')
    .replace(/\((\w+)\)=>/g, '$1=>');
}
