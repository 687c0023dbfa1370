import type { z } from 'zod';
import { readCriteria } from '../../shared/documents/criteria/read-criteria.ts';
import { decodeText } from '../../shared/documents/decode-text.ts';
import type { Problems } from '../../shared/documents/problem.ts';
import { readDocument } from '../../shared/documents/read-document.ts';
import { UsageError } from '../../shared/errors.ts';
import { Finding, type Criterion } from '../../shared/schemas/evidence.ts';
import { readUserFile } from './user-files.ts';

/** Reads a user's JSON or YAML file, which a program may have written. */
export async function readUserDocument<Schema extends z.ZodType>(
  path: string,
  schema: Schema,
): Promise<z.output<Schema>> {
  return valueOf(
    path,
    readDocument(await readUserFile(path), schema, { maxBytes: Infinity, isPasted: false }),
  );
}

export async function readCriteriaFile(path: string): Promise<Criterion[]> {
  const decoded = decodeText(await readUserFile(path), Infinity);
  return valueOf(path, 'problems' in decoded ? decoded : readCriteria(decoded.text, 'file'));
}

export function readFindings(path: string): Promise<Finding[]> {
  return readUserDocument(path, Finding.array());
}

/** The first problem is refused in one line, with the file and the line. */
function valueOf<Value>(path: string, read: { value: Value } | Problems): Value {
  if ('value' in read) return read.value;
  const [first, ...others] = read.problems;
  const more = others.length > 0 ? ` (and ${others.length} more)` : '';
  throw new UsageError(`${path}:${first?.line}: ${first?.message}${more}`);
}
