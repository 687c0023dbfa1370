import { fromMarkdown } from 'mdast-util-from-markdown';
import { Criteria, type Criterion, MAX_CRITERIA } from '../schemas/evidence.ts';
import { oneLine } from '../text.ts';
import { checkValue } from './check-value.ts';
import { type Problems, problemAt } from './problem.ts';

type Block = ReturnType<typeof fromMarkdown>['children'][number];

interface Entry {
  line: number;
  /** Absent for a list item that does not start with an id. */
  criterion?: { id: string; text: string; proof?: string };
}

const EXAMPLE = '"1. `AC-1` The text"';
const MAX_LINES = 20 * MAX_CRITERIA;
const TOO_DEEP = /^(?:[ \t>]|[*+-][ \t]|\d+[.)][ \t]){200}/;

/** The text is taken as typed, so inline syntax need not be parsed, which can take quadratic time. */
const BLOCKS_ONLY = {
  disable: { null: ['attention', 'codeText', 'htmlText', 'labelStartImage', 'labelStartLink'] },
};

/** An optional check box, the id (perhaps in bold), an optional proof, and the text. */
const CRITERION =
  /^(?:\[[ xX]\] )?(?:\*\*)?`(?<id>[^`]*)`(?:\*\*)?:? ?(?:\(proof ?: ?`?(?<proof>[^)`]*)`? ?\))?(?: ?[:–—-] )?(?<text>.*)$/i;

/** A list with no criterion in it is prose. In any other, an item without an id would be a criterion lost. */
export function readMarkdownCriteria(
  text: string,
  need: 'required' | 'optional' = 'required',
): { value: Criterion[] } | Problems {
  const lines = text.split('\n', MAX_LINES + 1);
  const deep = lines.findIndex((line) => TOO_DEEP.test(line));
  if (deep !== -1) return problemAt(deep + 1, 'this line is nested or indented too deeply');
  if (lines.length > MAX_LINES) {
    return problemAt(
      MAX_LINES + 1,
      `expected at most ${MAX_CRITERIA} criteria in ${MAX_LINES} lines; shorten the file`,
    );
  }
  const entries = fromMarkdown(text, { extensions: [BLOCKS_ONLY] }).children.flatMap((block) =>
    entriesIn(block, text),
  );
  if (entries.length === 0 && need === 'required') {
    return problemAt(
      1,
      `no criterion found; expected a JSON or YAML list of { id, text }, or list items such as ${EXAMPLE}`,
    );
  }
  const nameless = entries.find(({ criterion }) => !criterion);
  if (nameless)
    return problemAt(nameless.line, `this list item has no id; expected one in backticks, as in ${EXAMPLE}`);
  const criteria = entries.map(({ criterion }) => criterion);
  return checkValue(criteria, Criteria, ([index]) => entries[Number(index)]?.line ?? 1);
}

function entriesIn(block: Block, source: string): Entry[] {
  if (block.type !== 'list') return [];
  const entries = block.children.flatMap(({ children, position }): Entry[] => {
    const line = position?.start.line ?? 1;
    const criterion = criterionOf(children, source);
    if (criterion) return [{ line, criterion }];
    // An item can be a heading for the criteria nested in it.
    const nested = children.flatMap((child) => entriesIn(child, source));
    return nested.length > 0 ? nested : [{ line }];
  });
  return entries.some(({ criterion }) => criterion) ? entries : [];
}

function criterionOf(blocks: Block[], source: string): Entry['criterion'] {
  const typed = source.slice(
    blocks[0]?.position?.start.offset ?? 0,
    blocks.at(-1)?.position?.end.offset ?? 0,
  );
  const { id, proof, text = '' } = CRITERION.exec(oneLine(typed))?.groups ?? {};
  if (id === undefined) return undefined;
  return {
    id: id.trim(),
    text: text.trim(),
    ...(proof !== undefined && { proof: proof.trim().toLowerCase() }),
  };
}
