import type { Rule } from '../../syntax/search.ts';

/** What the tests stage looks for in source. `$NAME` is a test's title, or the name that is imported. */
export type Sought =
  /** Surely a test, whose title a report gives as it is written. */
  | 'tests'
  | 'todoTests'
  /** What may be a test. */
  | 'definitions'
  | 'assertions'
  | 'imports'
  /** An import of a test framework, or a use of it. */
  | 'framework'
  /** Strings that could be paths. */
  | 'paths'
  | 'comments'
  /** The tests in a file that also holds code. One may start earlier, at `$START`. */
  | 'testSections';
type Rules = Partial<Record<Sought, Rule>>;

// The rules are compiled for each file, and `\w` would bring in all of Unicode.
const named = (regex: string = '.'): Rule => ({ has: { field: 'name', pattern: '$NAME', regex } });
const paths = (kind: string): Rule => ({ kind, regex: String.raw`^[[:word:]]?['"][[:word:].@/-]+['"]$` });
/** A call whose first argument is a `$NAME`. */
const call = (callee: string, argument: Rule): Rule => ({
  kind: 'call_expression',
  all: [
    { has: { field: 'arguments', has: { ...argument, nthChild: 1, pattern: '$NAME' } } },
    { has: { field: 'function', regex: `^(${callee})$` } },
  ],
});

/** The start of a call that asserts, be it the framework's or a helper's. */
const ASSERTING = String.raw`([[:word:]]+\.)?(?i:assert|expect|require\.|check|verify|same\(|(deep|strict)*equal)`;

const NODE_TEST = String.raw`require\(.node:test.\)`;
const TEST = String.raw`(x?it|x?test|specify|${NODE_TEST}(\.it|\.test)?)`;
const TITLE = { kind: 'string, template_string:not(:has(> template_substitution))' };
const IMPORTED = ':is(import_statement, export_statement, import_require_clause) > string';
const jsImport = (regex: string): Rule => ({
  any: [
    { kind: IMPORTED, regex, pattern: '$NAME', not: { follows: { regex: '^(default|=)$' } } },
    call('require|import', { kind: 'string', regex }),
  ],
});

const JAVASCRIPT: Rules = {
  tests: {
    ...call(`${TEST}(.(todo|skip|only|fixme|concurrent))?`, TITLE),
    inside: { kind: 'expression_statement, await_expression' },
  },
  todoTests: call(`${TEST}.todo`, TITLE),
  definitions: call(
    String.raw`(([[:word:]]+\.)*(it|test|specify|scenario)|${NODE_TEST})(\.[[:word:]]+)*`,
    TITLE,
  ),
  assertions: {
    kind: 'expression_statement > call_expression, await_expression > call_expression, arrow_function > call_expression',
    regex: String.raw`^${ASSERTING}|^t\.(ok|not|is|true|false|throws|rejects|match|has|error|[a-z]*(?i:equal|same))|^[[:word:].]+\.should\b`,
  },
  imports: jsImport('.'),
  framework: jsImport('^.(node:test|vitest|@jest/globals|chai|mocha).$'),
  paths: paths('string'),
  comments: { kind: 'comment' },
};

const FROM = { kind: 'import_from_statement', has: { field: 'module_name', pattern: '$FROM' } };

const PYTHON: Rules = {
  tests: {
    kind: 'function_definition',
    ...named('^test'),
    not: { inside: { has: { kind: 'decorator', regex: 'fixture' }, kind: 'decorated_definition' } },
  },
  definitions: { kind: 'function_definition', ...named() },
  assertions: {
    any: [
      { kind: 'assert_statement' },
      {
        kind: 'expression_statement > call, with_item call',
        regex: String.raw`^${ASSERTING}|^pytest\.(raises|warns)`,
      },
    ],
  },
  imports: {
    kind: 'dotted_name',
    pattern: '$NAME',
    inside: { any: [{ kind: 'import_statement' }, FROM], stopBy: { not: { kind: 'aliased_import' } } },
  },
  framework: {
    kind: 'module > import_statement dotted_name, module > import_from_statement > dotted_name:nth-child(1)',
    regex: String.raw`^(pytest|unittest)\b`,
  },
  paths: paths('string'),
  comments: { kind: 'comment, expression_statement > string', regex: `^(#($|[^!])|r?"""|r?''')` },
};

const GO: Rules = {
  tests: {
    kind: 'function_declaration',
    regex: String.raw`^func Test[[:word:]]*\(\s*[[:word:]]+ \*testing\.T\b`,
    ...named(),
  },
  definitions: {
    any: [
      { kind: 'function_declaration, method_declaration', ...named() },
      call(String.raw`([[:word:]]+\.)+Run`, { kind: 'interpreted_string_literal, raw_string_literal' }),
    ],
  },
  assertions: {
    any: [
      {
        kind: 'if_statement',
        has: { field: 'consequence', regex: String.raw`^[{]\s*[[:word:]]+\.(Error|Fatal|Fail)` },
      },
      { kind: 'expression_statement > call_expression', regex: `^${ASSERTING}` },
    ],
  },
  imports: { kind: 'import_spec > interpreted_string_literal', pattern: '$NAME' },
  // A product may import "testing" too, to ask `testing.Testing()`.
  framework: {
    kind: 'parameter_declaration, import_spec',
    regex: String.raw`\btesting\.TB?$|/stretchr/testify/`,
  },
  paths: paths('interpreted_string_literal'),
  comments: { kind: 'comment', not: { regex: '^//go:' } },
};

const COMMENTS = { kind: 'line_comment, block_comment' };
const ATTRIBUTE = { kind: 'attribute_item' };
const attributed = (regex: string): Rule => ({
  follows: { ...ATTRIBUTE, regex, pattern: '$START', stopBy: { not: { any: [ATTRIBUTE, COMMENTS] } } },
});
const FOR_TESTS = attributed(String.raw`^#\[cfg\((all\()?test[,)]`);
/** In a macro such as `proptest!`, a function is only tokens. */
const AFTER_SIGNATURE = { follows: { follows: { pattern: '$NAME', follows: { regex: '^fn$' } } } };

const RUST: Rules = {
  tests: { kind: 'function_item', ...named(), ...attributed(String.raw`^#\[([[:word:]]+::)?test[\](]`) },
  definitions: {
    any: [
      { kind: 'function_item', ...named() },
      { kind: 'token_tree', regex: '^[{]', ...AFTER_SIGNATURE },
    ],
  },
  assertions: { kind: 'macro_invocation, expression_statement > call_expression', regex: `^${ASSERTING}` },
  imports: { kind: 'source_file > mod_item:not(:has(> declaration_list))', ...named(), not: FOR_TESTS },
  paths: paths('string_literal, raw_string_literal'),
  comments: COMMENTS,
  testSections: { kind: 'source_file > mod_item', ...FOR_TESTS },
};

const annotated = (name: string): Rule => ({ has: { kind: 'modifiers', has: { regex: `^@${name}\\b` } } });

const JAVA: Rules = {
  tests: { kind: 'method_declaration', all: [named(), annotated('Test')], not: annotated('DisplayName') },
  definitions: { kind: 'method_declaration:has(> void_type)', ...named() },
  assertions: { kind: 'expression_statement > method_invocation', regex: `^${ASSERTING}` },
  paths: paths('string_literal'),
  comments: COMMENTS,
};

export const RULES = {
  TypeScript: JAVASCRIPT,
  Tsx: JAVASCRIPT,
  python: PYTHON,
  go: GO,
  rust: RUST,
  java: JAVA,
};
