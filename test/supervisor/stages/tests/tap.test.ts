import { expect, test } from 'vitest';
import { parseReport } from '../../../../supervisor/stages/tests/report.ts';

const read = (text: string) =>
  parseReport(text).map(({ name, status, message }) => [name, status, message].filter(Boolean));

test("tape's assertions make up the test that a comment names, in each of several streams", () => {
  const stream = `TAP version 13
# parses
ok 1 should be equal
not ok 2 should be equal
  ---
    expected: 1
    actual:   2
  ...
# SKIP later
# prints
a line of its own
ok 3 should be equal

1..3
# tests 3
`;
  const tests = [
    ['parses', 'failed', 'should be equal: expected 1, got 2'],
    ['prints', 'passed'],
  ];
  expect(read(`> app@1.0.0 test\n${stream}${stream}`)).toEqual([...tests, ...tests]);
});

test('subtests are named after their parents, which count only for a failure of their own', () => {
  expect(
    read(`TAP version 14
# Subtest: cart
    # Subtest: adds
    ok 1 - adds
    not ok 2 - rounds # TODO
    1..2
not ok 1 - cart
  ---
  error: the hook threw
  ...
ok 2 - labels # SKIP
1..2
`),
  ).toEqual([
    ['cart > adds', 'passed'],
    ['cart > rounds', 'skipped'],
    ['cart', 'failed', 'the hook threw'],
    ['labels', 'skipped'],
  ]);
});

test('a comment after a failure renames no test, and XML that quotes TAP is XML', () => {
  expect(read('1..2\nnot ok 1 first\n# in line 3\nok 2 second\n').map(([name]) => name)).toEqual([
    'first',
    'second',
  ]);
  expect(
    read('<testsuite><testcase name="a"><system-out>\n1..0\n</system-out></testcase></testsuite>'),
  ).toEqual([['a', 'passed']]);
});
