import { expect, test } from 'vitest';
import { failuresNamed, withAcceptances } from '../../../shared/evidence/acceptance.ts';
import { isSameMessage } from '../../../shared/evidence/same-message.ts';
import type { Row } from '../../../shared/schemas/evidence.ts';

const rowOf = (id: string, items: Record<string, string | undefined>): Row => ({
  id,
  state: 'fail',
  level: 'warn',
  text: '',
  items: Object.entries(items).map(([name, fingerprint]) => ({
    id: name,
    result: 'fail',
    reason: crypto.randomUUID().slice(0, 8),
    fingerprint,
  })),
});

test('a row is accepted with the items that it then has, each for as long as its fingerprint stays', () => {
  const acceptances = failuresNamed([rowOf('checks:changed', { a: '1', b: '1' })], 'checks:changed').map(
    (failure) => ({ ...failure, by: 'ada', reason: 'Read it' }),
  );
  const states = (items: Record<string, string>) => {
    const row = withAcceptances(rowOf('checks:changed', items), acceptances);
    return [row.state, ...row.items!.map(({ result }) => result)].join(' ');
  };
  expect(states({ a: '1', b: '1' })).toBe('accepted accepted accepted');
  expect(states({ a: '1', b: '2' })).toBe('fail accepted fail');
  expect(states({ a: '1', c: '1' })).toBe('fail accepted fail');
});

test("a host check's command cannot be accepted, by its row or by an item", () => {
  const rows = [{ ...rowOf('lint', { a: undefined }), code: 'item_failed' }];
  expect([...failuresNamed(rows, 'lint'), ...failuresNamed(rows, 'a')]).toEqual([]);
});

test.each([
  ['expired at 2026-01-02T10:00:01.120Z', 'expired at 2026-01-03T11:30:45.007Z'],
  ['expected 1767225600123 to be 0', 'expected 1767225699876 to be 0'],
  ['timed out after 5003ms (0.52 s)', 'timed out after 5011ms (1.07 s)'],
  ['<Cart object at 0x7f3a2c1d9e50> is not None', '<Cart object at 0x7fe91b0043d0> is not None'],
  ['expected: <Cart@1b6d3586>', 'expected: <Cart@4554617c>'],
  ['no order 0b0e8f3c-6f0e-4a4b-9d55-1f2f6f3c9a10', 'no order 7c9e6679-7425-40de-944b-e07fc1f90ae7'],
  ['connect ECONNREFUSED 127.0.0.1:41233', 'connect ECONNREFUSED 127.0.0.1:39001'],
  ["open '/tmp/pytest-of-a/pytest-3/t0/out.json'", "open '/tmp/pytest-of-a/pytest-41/t0/out.json'"],
  ["open '/tmp/tmpab1_x.json'", "open '/tmp/tmpzzqpw.json'"],
  ['fee_test.go:12: got 95', 'fee_test.go:15: got 95'],
  ["thread 'fee' (812) panicked at src/lib.rs:9:5", "thread 'fee' (1440) panicked at src/lib.rs:11:5"],
  ['in /tmp/a1 the total is wrong: one two thr…', 'in /tmp/a12345 the total is wrong: one tw…'],
])('"%s" is the same failure as "%s"', (first, second) => {
  expect(isSameMessage(first, second)).toBe(true);
});

test.each([
  ['95 == 90', '80 == 90'],
  ['9.5 == 9.0', '8.0 == 9.0'],
  ['0x10 == 0x20', '0x30 == 0x20'],
  ["'2026-01-02' == '2026-01-01'", "'2026-01-05' == '2026-01-01'"],
  ["'2024-03-01 10:00:00' == '09:00:00'", "'2024-03-01 11:00:00' == '09:00:00'"],
  ["'2024-03-01T10:00:00' == None", "'1970-01-01T00:00:00' == None"],
  ["'5ms' == '1s'", "'7ms' == '1s'"],
  ["open '/tmp/a1/out.json'", "open '/tmp/a1/in.json'"],
  ['95 == 90', '95 == 90, and more'],
  ['95 == 90 in a long text…', '80 == 90 in a long text…'],
])('"%s" is another failure than "%s"', (first, second) => {
  expect(isSameMessage(first, second)).toBe(false);
});
