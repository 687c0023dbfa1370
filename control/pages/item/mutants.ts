import { MUTANTS_ROW } from '../../../shared/evidence/mutants.ts';
import { qualified } from '../../../shared/qualified-name.ts';
import type { Mutant } from '../../../shared/schemas/evidence.ts';
import type { Item } from '../../../shared/schemas/items.ts';
import type { Diff } from '../../../shared/schemas/review.ts';
import { html, type Html } from '../html.ts';
import { visible } from './diff/code.ts';

/** The mutants that survived at this diff's head. */
export function survivorsIn({ repository: own, heads, rows }: Item, { repository, head }: Diff): Mutant[] {
  const id = qualified(repository === own ? undefined : repository, MUTANTS_ROW);
  const row = heads[repository] === head ? rows.find((one) => one.id === id) : undefined;
  return row?.items?.flatMap(({ mutant }) => mutant ?? []) ?? [];
}

export function beforeAndAfter({ before, after }: Mutant): Html {
  return html`<div class="mutant">
    <div><span class="notes">Before</span> <code>${visible(before)}</code></div>
    <div><span class="notes">After</span> <code>${visible(after)}</code></div>
  </div>`;
}
