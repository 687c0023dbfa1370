import type { z } from 'zod';
import { checkValue } from './check-value.ts';
import { decodeText, MAX_DOCUMENT_BYTES } from './decode-text.ts';
import { parseTree, type Tree } from './parse-tree.ts';
import type { KeyPath, Problems } from './problem.ts';

export interface Reading<Value> {
  value: Value;
  /** For the problems that a caller finds later, in a value that fits its schema. */
  lineOf: (path: KeyPath) => number;
}

/** Reads a user's YAML or JSON file. An empty one is `undefined`, for the schema to accept or refuse. */
export function readDocument<Schema extends z.ZodType>(
  bytes: Uint8Array,
  schema: Schema,
  { maxBytes = MAX_DOCUMENT_BYTES, isPasted = true }: { maxBytes?: number; isPasted?: boolean } = {},
): Reading<z.output<Schema>> | Problems {
  const decoded = decodeText(bytes, maxBytes);
  if ('problems' in decoded) return decoded;
  const tree = parseTree(decoded.text);
  if ('problems' in tree) return tree;
  const misreading = tree.misreading(isPasted);
  if (misreading) return misreading;
  restoreUnquotedText(tree, schema);
  const checked = checkValue(tree.value, schema, tree.lineOf);
  return 'problems' in checked ? checked : { value: checked.value, lineOf: tree.lineOf };
}

/** Where the schema wants text, `command: true` and `id: 1.10` mean what they would in quotes. */
function restoreUnquotedText(tree: Tree, schema: z.ZodType): void {
  for (const issue of schema.safeParse(tree.value).error?.issues ?? []) {
    if (issue.code !== 'invalid_type' || issue.expected !== 'string') continue;
    const spelling = tree.spellingOf(issue.path);
    const key = issue.path.at(-1);
    if (spelling === undefined || key === undefined) continue;
    const parent = issue.path.slice(0, -1).reduce<unknown>((held, step) => Object(held)[step], tree.value);
    Reflect.set(Object(parent), key, spelling);
  }
}
