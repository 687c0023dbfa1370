import { AWAITING_ANSWER } from '../claims/reason.ts';
import type { Evidence, Row } from '../schemas/evidence.ts';
import { counted } from '../text.ts';
import { countAccepted } from './acceptance.ts';
import { BUILD_OUTCOME, SET_UP_FAILED, UNCHANGED_ROW } from './build-outcome.ts';

const VERDICTS = { pass: 'Pass', flag: 'Flagged', waiting: 'Waiting' };

/** The verdict and what it rests on, such as `Flagged: 1 check failed, 2 passed, 1 not checkable`. */
export function headline({ verdict, rows: all, unchecked }: Evidence): string {
  if (all.length === 0) {
    const why =
      verdict === 'waiting'
        ? 'no check has a row yet'
        : `no check applies${unchecked ? ` to ${unchecked.join(', ')}` : ''}, so nothing was verified`;
    return `${VERDICTS[verdict]}: ${why}`;
  }
  const build = all.find(({ id, state }) => id === BUILD_OUTCOME && state !== 'accepted');
  const rows = all.filter((row) => row !== build);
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
  const accepted = countAccepted(all);
  const parts = [
    build && aboutBuild(build),
    counts.join(', '),
    accepted > 0 && `${counted(accepted, 'failure')} accepted`,
    unchecked && `no check covers ${unchecked.join(', ')}`,
  ];
  return `${VERDICTS[verdict]}: ${parts.filter(Boolean).join('; ')}`;
}

function aboutBuild({ code, state }: Row): string {
  if (code === AWAITING_ANSWER) return 'the agent has asked a question';
  if (code === SET_UP_FAILED) return 'the set-up failed';
  if (code === UNCHANGED_ROW.code) return 'nothing needed to change, so nothing was verified';
  if (code === 'unfinished') return 'the newest build did not finish';
  if (code === 'empty_change') return 'the change is empty';
  return state === 'waiting' ? 'no change is proposed yet' : 'no change is proposed';
}
