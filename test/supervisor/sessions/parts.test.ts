import { expect, test } from 'vitest';
import { lastPart } from '../../../supervisor/sessions/parts.ts';

test('a new session that the model never answered does not hide the one before it', () => {
  const stored = { agent: 'claude', bytes: 100 };
  const sessions = [
    { ...stored, traceId: 'long', turns: 40, savedAt: '2026-01-01' },
    { ...stored, traceId: 'unanswered', turns: 0, savedAt: '2026-01-02' },
  ];
  expect(lastPart({ sessions, claims: [] })?.traceId).toBe('long');
});
