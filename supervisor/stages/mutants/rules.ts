import type { Language, Rule } from '../../syntax/search.ts';

/** What the mutants stage looks for in source. */
export type Sought =
  /** Code that no one would test, such as logging. */
  | 'arid'
  /** The condition of an `if` that throws. */
  | 'guards'
  | 'conditions'
  /** With the operator as `$OPERATOR`. */
  | 'operations'
  | 'booleans'
  | 'numbers'
  /** A string that is a result, and not a key or an argument. */
  | 'strings'
  /** A value that is returned. In Go, `$TYPE` is its type. */
  | 'results'
  /** A call or an assignment that stands alone. */
  | 'statements';
type Rules = Record<Sought, Rule>;

const LOGGING = String.raw`^((self|this)\.)?_?(?i:console|s?log(ger|ging)?|warn(ings\.warn)?|debug|trace|tracing|time\.sleep|Thread\.sleep|[[:word:]]+\.log(ger)?\.[a-z]+)\b|^(System\.(out|err)|fmt\.Print|print\(|(e?print(ln)?|dbg|info|error|debug_assert[[:word:]]*|panic|unreachable|todo|unimplemented)!|panic\()`;
/** Sizes that only tune. */
const TUNING = String.raw`^(make\(|[[:word:]:.<>]*(with_capacity|reserve|Grow|ensureCapacity)\()`;

const field = (name: string, kind: string, more: Rule = {}): Rule => ({
  inside: { kind, field: name, ...more },
});
const body = (first: Rule): Rule => ({
  has: {
    field: 'consequence',
    any: [first, { has: first }],
  },
});
const operations = (kind: string, name: string = 'operator'): Rule => ({
  kind,
  has: { field: name, pattern: '$$OPERATOR' },
});
const LOGS = String.raw`(self\.|this\.)?_?(?i:console|s?log(ger|ging)?|warnings)\.|(e?println|debug|trace|info|warn)!`;
/** An `if` that does nothing but log. */
const onlyLogs = (block: string): Rule => ({
  has: { field: 'consequence', kind: block, regex: String.raw`^[{]?\s*(${LOGS})[^\n]*\s*[}]?$` },
  not: { has: { field: 'alternative', regex: '.' } },
});
const PARENTHESES = 'parenthesized_expression';

const JAVASCRIPT: Rules = {
  arid: {
    any: [
      { kind: 'call_expression', regex: `${LOGGING}|^(require|import)\\(` },
      { kind: 'import_statement, throw_statement, decorator, type_annotation, type_arguments' },
      { kind: 'interface_declaration, type_alias_declaration, ambient_declaration, enum_declaration' },
      { kind: 'if_statement', ...onlyLogs('statement_block, expression_statement') },
      { kind: 'if_statement', regex: String.raw`^if \(require\.main\b` },
    ],
  },
  guards: {
    inside: { kind: PARENTHESES, ...field('condition', 'if_statement', body({ kind: 'throw_statement' })) },
    pattern: '$ANY',
  },
  conditions: {
    pattern: '$ANY',
    any: [
      { inside: { kind: PARENTHESES, ...field('condition', 'if_statement') } },
      field('condition', 'ternary_expression'),
    ],
  },
  operations: operations('binary_expression, augmented_assignment_expression'),
  booleans: { kind: 'true, false' },
  numbers: { kind: 'number', not: { inside: { kind: 'subscript_expression' } } },
  strings: {
    kind: 'string, template_string',
    inside: {
      kind: 'return_statement, variable_declarator, arrow_function, ternary_expression, assignment_expression, binary_expression',
    },
  },
  results: {
    pattern: '$ANY',
    not: { kind: 'statement_block, comment, null, undefined, this, arrow_function, function_expression' },
    any: [{ inside: { kind: 'return_statement' } }, field('body', 'arrow_function')],
  },
  statements: {
    kind: 'expression_statement',
    has: { kind: 'call_expression, assignment_expression, update_expression, await_expression' },
    not: { regex: String.raw`^(super\(|(module\.)?exports\b)` },
  },
};

const PYTHON: Rules = {
  arid: {
    any: [
      { kind: 'call', regex: LOGGING },
      { kind: 'raise_statement, assert_statement, decorator, type' },
      { kind: 'assignment', regex: '^__[[:word:]]+__' },
      { kind: 'if_statement', ...onlyLogs('block') },
      {
        kind: 'if_statement',
        regex: String.raw`^if (__name__|([[:word:]]+\.)?TYPE_CHECKING|sys\.(version|platform))`,
      },
    ],
  },
  guards: {
    pattern: '$ANY',
    ...field('condition', 'if_statement, elif_clause', body({ kind: 'raise_statement' })),
  },
  conditions: { pattern: '$ANY', ...field('condition', 'if_statement, elif_clause') },
  operations: {
    any: [
      operations('binary_operator, boolean_operator, augmented_assignment'),
      operations('comparison_operator', 'operators'),
    ],
  },
  booleans: { kind: 'true, false' },
  numbers: { kind: 'integer, float', not: { inside: { kind: 'subscript' } } },
  strings: {
    kind: 'string',
    inside: { kind: 'return_statement, assignment, conditional_expression, binary_operator' },
  },
  results: { pattern: '$ANY', not: { kind: 'none, comment' }, inside: { kind: 'return_statement' } },
  statements: {
    kind: 'expression_statement',
    any: [
      { has: { kind: 'call, await' } },
      { has: { kind: 'assignment', has: { field: 'left', kind: 'subscript' } } },
    ],
    not: { regex: String.raw`^super\(` },
  },
};

const GO: Rules = {
  arid: {
    any: [
      { kind: 'call_expression', regex: String.raw`${LOGGING}|${TUNING}|^(fmt\.Errorf|errors\.New)\(` },
      { kind: 'import_declaration, type_declaration, array_type, defer_statement' },
      // An error that is only handed on.
      { kind: 'binary_expression', regex: '^err != nil$' },
      { kind: 'return_statement', regex: String.raw`\berr$` },
      { kind: 'if_statement', ...onlyLogs('block') },
    ],
  },
  guards: {
    pattern: '$ANY',
    ...field('condition', 'if_statement', {
      has: { field: 'consequence', regex: String.raw`^[{]\s*(panic\(|return .*(Errorf|errors\.New)\()` },
    }),
  },
  conditions: { pattern: '$ANY', ...field('condition', 'if_statement') },
  operations: operations('binary_expression, assignment_statement'),
  booleans: { kind: 'true, false' },
  numbers: {
    kind: 'int_literal, float_literal',
    not: { inside: { kind: 'index_expression, slice_expression' } },
  },
  strings: { kind: 'interpreted_string_literal', inside: { kind: 'expression_list, binary_expression' } },
  results: {
    kind: 'return_statement > expression_list',
    not: { regex: '^nil$' },
    inside: {
      kind: 'function_declaration, method_declaration',
      stopBy: { kind: 'func_literal, function_declaration, method_declaration' },
      has: { field: 'result', pattern: '$TYPE', not: { kind: 'parameter_list' } },
    },
  },
  statements: {
    kind: 'expression_statement, assignment_statement, inc_statement, dec_statement',
    not: { inside: { kind: 'for_clause, if_statement' } },
  },
};

const RUST_CONDITION = { pattern: '$ANY', not: { kind: 'let_condition, let_chain' } };

const RUST: Rules = {
  arid: {
    any: [
      { kind: 'macro_invocation, call_expression', regex: `${LOGGING}|${TUNING}` },
      { kind: 'attribute_item, array_type, type_arguments' },
      { kind: 'if_expression', ...onlyLogs('block') },
    ],
  },
  guards: {
    ...RUST_CONDITION,
    ...field('condition', 'if_expression', {
      has: { field: 'consequence', regex: String.raw`^[{]\s*(panic!|(return )?Err\()` },
    }),
  },
  conditions: { ...RUST_CONDITION, ...field('condition', 'if_expression') },
  operations: operations('binary_expression, compound_assignment_expr'),
  booleans: { kind: 'boolean_literal' },
  numbers: {
    kind: 'integer_literal, float_literal',
    not: { inside: { kind: 'index_expression, field_expression' } },
  },
  strings: {
    kind: 'string_literal',
    inside: { kind: 'block, return_expression, match_arm, let_declaration, const_item, field_expression' },
  },
  results: {
    kind: 'call_expression, macro_invocation, identifier, field_expression',
    any: [
      { inside: { kind: 'return_expression' } },
      {
        inside: {
          kind: 'block',
          inside: { kind: 'function_item', has: { field: 'return_type', regex: '.' } },
        },
      },
    ],
  },
  statements: { kind: 'expression_statement', has: { kind: 'call_expression, assignment_expression' } },
};

const JAVA: Rules = {
  arid: {
    any: [
      { kind: 'method_invocation', regex: `${LOGGING}|${TUNING}` },
      { kind: 'throw_statement, assert_statement, annotation, dimensions_expr' },
      { kind: 'field_declaration', regex: 'serialVersionUID' },
      { kind: 'method_declaration', has: { field: 'name', regex: '^hashCode$' } },
      { kind: 'if_statement', ...onlyLogs('block, expression_statement') },
    ],
  },
  guards: JAVASCRIPT.guards,
  conditions: JAVASCRIPT.conditions,
  operations: operations('binary_expression, assignment_expression'),
  booleans: { kind: 'true, false' },
  numbers: {
    kind: 'decimal_integer_literal, decimal_floating_point_literal',
    not: { inside: { kind: 'array_access' } },
  },
  strings: {
    kind: 'string_literal',
    inside: { kind: 'return_statement, variable_declarator, ternary_expression, binary_expression' },
  },
  results: {
    pattern: '$ANY',
    not: { kind: 'null_literal, this, line_comment, block_comment' },
    inside: { kind: 'return_statement' },
  },
  statements: {
    kind: 'expression_statement',
    has: { kind: 'method_invocation, assignment_expression, update_expression' },
  },
};

export const RULES: Record<Language, Rules> = {
  TypeScript: JAVASCRIPT,
  Tsx: JAVASCRIPT,
  python: PYTHON,
  go: GO,
  rust: RUST,
  java: JAVA,
};
