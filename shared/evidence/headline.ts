import type { Evidence, Row } from '../schemas/evidence.ts';
import { counted } from '../text.ts';

const VERDICTS = { pass: 'Pass', flag: 'Flagged', waiting: 'Waiting' };

/** The verdict and what it rests on, such as `Flagged: 1 check failed, 2 passed, 1 not checkable`. */
export function headline({ verdict, rows }: Evidence): string {
  if (rows.length === 0) {
    const why =
      verdict === 'waiting' ? 'no check has a row yet' : 'no check applies, so nothing was verified';
    return `${VERDICTS[verdict]}: ${why}`;
  }
  const groups: [string, (row: Row) => boolean][] = [
    ['failed', ({ state, level }) => state === 'fail' && level === 'warn'],
    ['waiting', ({ state }) => state === 'waiting'],
    ['passed', ({ state }) => state === 'pass'],
    ['failed at level info', ({ state, level }) => state === 'fail' && level === 'info'],
    ['not checkable', ({ state }) => state === 'not_checkable'],
  ];
  const counts = groups
    .map(([label, belongs]) => ({ label, count: rows.filter(belongs).length }))
    .filter(({ count }) => count > 0)
    .map(({ label, count }, index) => `${index === 0 ? counted(count, 'check') : count} ${label}`);
  return `${VERDICTS[verdict]}: ${counts.join(', ')}`;
}
