/** A check with no result flags the item as a failure does, but it has found no fault. */
import { headline } from '../../../shared/evidence/headline.ts';
import type { Row } from '../../../shared/schemas/evidence.ts';
import type { Item } from '../../../shared/schemas/items.ts';
import { stepOfTitle } from '../../../shared/stages.ts';
import { counted } from '../../../shared/text.ts';

export function neverRan({ claims }: Item, { id, state, stage, claim, code, earlier, items }: Row): boolean {
  if (state !== 'fail' || stage === undefined || (claim ?? code ?? earlier ?? items)) return false;
  // A proof has no result of its own. It is just missing once its stage has run.
  const ranStage = claims.some(({ stages }) => stages.some(({ name }) => stepOfTitle(name)?.stage === stage));
  return !(id.startsWith('proof:') && ranStage);
}

export function headlineOf(item: Item): string {
  const rows = item.rows.filter((row) => !neverRan(item, row));
  if (rows.length === item.rows.length) return headline(item);
  const notRun = `${counted(item.rows.length - rows.length, 'check')} did not run`;
  const ofRest = headline({ ...item, rows });
  return rows.length > 0 ? `${ofRest}; ${notRun}` : ofRest.replace(/: .*/, `: ${notRun}`);
}
