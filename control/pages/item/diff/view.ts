import { z } from 'zod';
import { Commit } from '../../../../shared/schemas/claims.ts';
import type { Mutant } from '../../../../shared/schemas/evidence.ts';
import type { Comment } from '../../../../shared/schemas/items.ts';
import { DiffChoice, type ChangedFile, type Diff } from '../../../../shared/schemas/review.ts';
import type { Visitor } from '../../visitor.ts';

/** The address of one part of one file's diff. */
export const PartQuery = DiffChoice.extend({
  head: Commit,
  index: z.coerce.number<number>().int().min(0).default(0),
  part: z.coerce.number<number>().int().min(0).default(0),
  /** Also the unchanged lines. */
  whole: z.literal('1').optional(),
  /** Where to show a comment's form: `old:<line>`, `new:<line>` or `thread:<name>`. */
  at: z.string().optional(),
});
export type PartQuery = z.infer<typeof PartQuery>;

/** What the markup of one repository's diff is made from. */
export interface DiffView {
  visitor: Visitor;
  item: number;
  /** The path of the item's page. */
  path: string;
  diff: Diff;
  /** All the item's comments. */
  comments: Comment[];
  /** The mutants that survived in this diff's lines. */
  survivors: Mutant[];
}

export interface FileView extends DiffView {
  file: ChangedFile;
  index: number;
}

export function partQuery({ diff: { repository, head, since }, index }: FileView): PartQuery {
  return { repository, head, since, index, part: 0 };
}

export function searchOf(query: Partial<PartQuery>): URLSearchParams {
  return new URLSearchParams(
    Object.entries(query).flatMap(([name, value]): [string, string][] =>
      value ? [[name, String(value)]] : [],
    ),
  );
}

export function partPath(path: string, query: PartQuery): string {
  return `${path}/diff?${searchOf(query).toString()}`;
}
