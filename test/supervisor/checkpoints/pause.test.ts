import { expect, test } from 'vitest';
import { pauseAfter } from '../../../supervisor/checkpoints/checkpoints.ts';

test.each([100, 600, 5000])(
  'with checkpoints that take %i ms and 3 s to send, work that one just missed is safe within the interval',
  (tookMs) => {
    expect(tookMs + pauseAfter(tookMs, 30_000) + tookMs + 3000).toBe(30_000);
  },
);

test('a slow checkpoint or a short interval still leaves a pause', () => {
  expect([pauseAfter(60_000, 30_000), pauseAfter(50, 1000)]).toEqual([15_000, 500]);
});
