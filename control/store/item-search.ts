import { sql, type Expression, type SqlBool } from 'kysely';
import type { Tx } from './database.ts';
import type { ItemRow } from './tables.ts';

/** A phrase in straight or curly quotes, or a word. */
const TERM = /["“”]([^"“”]+)["“”]|\S+/g;

export async function storeSearchText(
  tx: Tx,
  items: Pick<ItemRow, 'id' | 'title' | 'repository' | 'body'>[],
): Promise<void> {
  const rows = items.map(({ id, title, repository, body }) => ({
    item: id,
    folded: [title, repository, body].map(fold).join('\n'),
    title: fold(title),
  }));
  await tx
    .insertInto('itemTexts')
    .values(rows)
    .onConflict((same) =>
      same
        .column('item')
        .doUpdateSet((row) => ({ folded: row.ref('excluded.folded'), title: row.ref('excluded.title') })),
    )
    .execute();
}

/** A condition on `items`: that part of its text holds every word and phrase, or the search is its number. */
export function matches(search: string, part: 'folded' | 'title'): Expression<SqlBool> {
  const folded = fold(search);
  const terms = new Set(Array.from(folded.matchAll(TERM), ([word, phrase]) => phrase?.trim() ?? word));
  const conditions = [...terms, ...(terms.size === 0 ? [''] : [])].map(
    (term) => sql`${sql.ref(`item_texts.${part}`)} like ${`%${term.replace(/[%_!]/g, '!$&')}%`} escape '!'`,
  );
  const number = Number(/^#?(\d{1,9})$/.exec(folded)?.[1] ?? 0);
  return sql<SqlBool>`(items.number = ${number}
    or exists (select 1 from item_texts where item = items.id and ${sql.join(conditions, sql` and `)}))`;
}

/**
 * Removes the differences of case, width, accents and white space. The databases cannot be left to do it: SQLite folds ASCII
 * alone, and PostgreSQL goes by its locale. Going through both cases makes ß and SS, or σ and ς, the same.
 */
function fold(text: string): string {
  return text
    .normalize('NFKD')
    .toLowerCase()
    .toUpperCase()
    .replace(/[\u0300-\u036f]/g, '')
    .replace(/\s+/g, ' ')
    .replaceAll('\0', '\ufffd')
    .normalize('NFC');
}
