import { expect, test } from 'vitest';
import { Definitions } from '../../../../supervisor/stages/tests/definitions.ts';
import { joinAny } from '../../../../supervisor/stages/tests/join-rows.ts';
import { parseJunit, type TestCase } from '../../../../supervisor/stages/tests/junit.ts';
import { keptRow, newRow } from '../../../../supervisor/stages/tests/rows.ts';
import { withNamesOf } from '../../../../supervisor/stages/tests/same-tests.ts';
import { withoutTypesOrLayout } from '../../../../supervisor/stages/tests/types-and-layout.ts';
import { weakenings } from '../../../../supervisor/stages/tests/weakened.ts';
import { sourcesOf } from './sources.ts';

const one = (name: string, status: TestCase['status'] = 'passed') => ({
  name,
  title: name,
  location: '',
  status,
});
const run = (names: readonly string[], status?: TestCase['status']) => ({
  tests: names.map((name) => one(name, status)),
  log: 'tests.log',
});
const definitions = { base: new Definitions([]), head: new Definitions([]) };

function lost(base: readonly string[], head: readonly string[], again = base) {
  const runs = { base: run(base), head: run(head), 'base tests on head': withNamesOf(run(base), run(again)) };
  return keptRow(runs, definitions).items!.flatMap(({ id, result }) => (result === 'fail' ? id : []));
}

test.for([
  ['pytest', (at: number, value: string) => `test_a[args${at}-${value}]`],
  ['JUnit', (at: number, value: string) => `A > [${at + 1}] ${value}`],
  ['a table', (at: number, value: string) => `adds > case ${at + 1}: ${value}`],
  ['rustdoc', (at: number, value: string) => `src/lib.rs - ${value} (line ${10 * at + 50})`],
] as const)('a test that %s renumbers is the same, and a case that is taken out is seen', ([, nameOf]) => {
  const table = (values: string) => values.split('').map((value, at) => nameOf(at, value));
  expect(lost(table('abc'), table('axbc'))).toEqual([]);
  expect(lost(table('abc'), table('ac'))).toEqual([nameOf(1, 'b')]);
  expect(lost(table('abc'), table('xac'))).toEqual([nameOf(1, 'b')]);
});

test('a name that comes to be repeated is the same', () => {
  expect(lost(['test_a[x]'], ['test_a[x0]', 'test_a[x1]'])).toEqual([]);
  expect(lost(['TestA/x', 'TestA/x#01'], ['TestA/x'])).toEqual(['TestA/x#01']);
});

test.for([
  ['test_a[utf8]', 'test_a[utf16]'],
  ['test_a[1-2]', 'test_a[3-4]'],
  ['mends #120', 'mends #121'],
])('%s is not %s', ([before, after]) => {
  expect(lost([before!], [after!])).toEqual([before]);
});

test.for([
  ['test_a[sha256]', 'test_a[md5]'],
  ['accepts 404', 'accepts 500'],
])('%s is lost when the code makes it %s', ([before, after]) => {
  expect(lost([before!], [after!], [after!])).toEqual([before]);
});

test('a value that ends in a small number is no counter', () => {
  const others = 'abcdef'.split('').map((id) => `test_a[${id}]`);
  expect(lost(['test_a[ipv4]', ...others], ['test_a[ipv6]', ...others])).toEqual(['test_a[ipv4]']);
  expect(lost(['case 1'], ['row 1'])).toEqual(['case 1']);
});

test("a suite whose base is repaired does not excuse another suite's source", () => {
  const suites = ['web', 'api'].map((dir) => ({ name: dir, dir, command: '' }));
  const rows = [
    { result: 'pass', code: 'not_checkable' },
    { result: 'fail', code: 'no_new_test' },
  ] as const;
  expect(joinAny(suites, [...rows], ['web/a.js']).code).toBe('not_checkable');
  expect(joinAny(suites, [...rows], ['web/a.js', 'api/a.js']).code).toBe('no_new_test');
});

test.for([
  (seed: number) => `test_a[2031-01-0${seed} 10:00:0${seed}.${seed}17]`,
  (seed: number) => `test_a[<object at 0x7f${seed}a>]`,
  (seed: number) => `stores the id ${seed}b9d-4c1e`,
  (seed: number) => `TestA//tmp/tmp${'abc'[seed]}/file`,
])('a test with a value of its run in its name is the same, and proves nothing', (nameOf) => {
  expect(lost([nameOf(0)], [nameOf(1)], [nameOf(2)])).toEqual([]);
  expect(lost([nameOf(0), 'b'], ['b'], [nameOf(2), 'b'])).toEqual([nameOf(0)]);
  const [base, head] = [run([nameOf(0)]), run([nameOf(1)])];
  const runs = { base, head, 'head tests on base': withNamesOf(head, run([nameOf(2)])) };
  expect(newRow(runs, definitions)).toMatchObject({ result: 'fail', code: 'no_new_test' });
});

test('a change that repairs the base has nothing to be compared with, and one that mends a test is proved by it', () => {
  const stopped = (code: string) => ({ ...run([]), problem: { code, reason: 'No.' } });
  const rowsOf = (base, head = run(['a'])) =>
    [keptRow, newRow].map((row) =>
      row({ base, head, 'base tests on head': base, 'head tests on base': base }, definitions),
    );
  expect(rowsOf(stopped('report_invalid'))).toMatchObject([
    { code: 'not_checkable' },
    { code: 'not_checkable' },
  ]);
  expect(rowsOf(stopped('environment_failed'))).toMatchObject([{ result: 'fail' }, { result: 'fail' }]);
  expect(rowsOf(stopped('report_invalid'), stopped('report_invalid'))).toMatchObject([
    { result: 'fail' },
    { result: 'fail' },
  ]);
  expect(rowsOf(run(['a'], 'failed'))[1]).toMatchObject({ result: 'pass', items: [{ id: 'a' }] });
});

test('a report is read with "]]>" in a message, and with a DOCTYPE in one of its files', () => {
  const suite = (child: string) => `<testsuite><testcase name="a">${child}</testcase></testsuite>`;
  const xml = `${suite('<failure>x[y[0]]> 1</failure>')}<!DOCTYPE testsuite SYSTEM "junit.dtd">${suite('<failure><![CDATA[a < b]]></failure>')}`;
  expect(parseJunit(xml).map(({ message }) => message)).toEqual(['x[y[0]]> 1', 'a < b']);
});

test.for([
  [
    'a.test.js',
    "it('a', () => { expect(x).toBe(1); expect(y).toBe(2); });",
    'expect(y).toBe(2);',
    '',
    'expect(y).toBe(2)',
  ],
  ['a.test.js', "it('a', () => { expect(x).toBe(1); });", 'toBe(1)', 'toBeDefined()', 'expect(x).toBe(1)'],
  ['a.test.js', "test('a', (t) => { t.equal(x, 1); });", 't.equal(x, 1)', 't.ok(x)', 't.equal(x, 1)'],
  ['test_a.py', 'def a():\n    assert x == 1\n', 'x == 1', 'x', 'assert x == 1'],
  [
    'test_a.py',
    'def a():\n    with pytest.raises(KeyError):\n        f()\n',
    'KeyError',
    'Exception',
    'pytest.raises(KeyError)',
  ],
  [
    'a_test.go',
    'func a(t *T) {\n\tif x != 1 {\n\t\tt.Error()\n\t}\n}',
    't.Error()',
    't.Log()',
    'if x != 1 { t.Error() }',
  ],
  [
    'a.rs',
    'fn a() { assert_eq!(f(), Ok(1)); }',
    'assert_eq!(f(), Ok(1))',
    'assert!(f().is_ok())',
    'assert_eq!(f(), Ok(1))',
  ],
  [
    'A.java',
    'class A { void a() { assertEquals(1, x); } }',
    'assertEquals(1, x)',
    'assertNotNull(x)',
    'assertEquals(1, x)',
  ],
  ['a.test.js', "it('a', () => { expect(x).toBe(1); });", 'toBe(1)', 'toEqual(1)', undefined],
  ['a.test.js', "it('a', () => { expect(x).ok(); });", 'ok();', 'toBe(1); expect(y).ok();', undefined],
  [
    'a.test.js',
    "it('a', () => { expect(x).toBe(1); expect(y).toBe(2); });",
    '(1);',
    "(1); }); it('b', () => {",
    undefined,
  ],
] as const)('a test of %s that asserts less is named: %s', async ([path, text, from, to, gone]) => {
  const [base, head] = await sourcesOf(path, text, text.replace(from, to));
  const all = run(['a']);
  const row = keptRow(
    { base: all, head: all, 'base tests on head': all },
    definitions,
    weakenings({ base: [base!], head: [head!] }),
  );
  expect(row.result).toBe('pass');
  expect(row.items![0]!.reason).toBe(gone && `It asserts less at the head, and no longer has: ${gone}`);
});

test.for([
  [
    'a.ts',
    'export type A = string;\nlet a = 1;',
    'export type A = string | number;\ninterface B {}\nlet a = 1;',
    true,
  ],
  [
    'a.ts',
    'function f(a, b) { return g(a); }',
    'function f<T>(\n  a: T,\n  b?: number,\n): T { return g<T>(a!) as T; }',
    true,
  ],
  ['a.ts', "import { a } from 'a';", 'import type { B } from \'b\';\nimport { a, type C } from "a";', true],
  ['a.ts', 'class A { x = 1; }', 'class A implements B { private readonly x: number = 1; }', true],
  ['a.ts', 'enum A { X }', 'enum A { Y }', false],
  ['a.ts', 'let a: number = 1;', 'let a: number = 2;', false],
  ['a.ts', 'let a = b?.c;', 'let a = b.c;', false],
  ['a.js', 'f("a, b");', 'f("a,b");', false],
  ['a.js', 'f(a + +b);', 'f(a++ + b);', false],
  ['a.js', 'return a;', 'return\na;', false],
  [
    'a.py',
    'def f(a, b=1):\n    return a',
    'from typing import Any\ndef f(a: Any, b: int = 1) -> int:\n    return a',
    true,
  ],
  ['a.py', 'class A:\n    x: int', 'class A:\n    x: int\n    y: int', false],
  ['a.py', 'if a:\n    b()\n    c()', 'if a:\n    b()\nc()', false],
  ['a.py', 'a = (1,)', 'a = (1)', false],
  ['a.go', 'var a = f(1, 2)', 'var a = f(\n\t1,\n\t2,\n)', true],
  [
    'a.ts',
    "import { a } from 'a';\nlet b = (x) => a(x);",
    "import { a, B } from 'a';\nimport { type C } from 'c';\nlet b = (x: B) => a(x);",
    true,
  ],
  ['a.ts', 'let b = x => x;', 'let b = (x: number) => x;', true],
  ['a.ts', "import { a } from 'a';\na();", "import { a } from 'b';\na();", false],
  ['a.ts', "import 'a';", "import 'b';", false],
  ['a.ts', 'class A { f(@Body() x: B) {} }', 'class A { f(@Body() x: any) {} }', false],
  ['a.js', 'a < b > (c);', 'a < z > (c);', false],
  ['a.js', 'while (a())\n  ;\nb();', 'while (a())\nb();', false],
  ['a.py', 'def f(p):\n    pass', 'from pathlib import Path\ndef f(p: Path):\n    pass', true],
  ['a.py', '@property\ndef f(a):\n    pass', '@property\ndef f(a) -> int:\n    pass', true],
  ['a.py', 'from a import b', 'from a import b, c', false],
  [
    'a.py',
    'def f(u: Of[U, Depends(admin)]):\n    pass',
    'def f(u: Of[U, Depends(anyone)]):\n    pass',
    false,
  ],
  ['a.py', '@app.get("/")\ndef f(a: int):\n    pass', '@app.get("/")\ndef f(a: str):\n    pass', false],
  ['a.py', 'class A:\n    x: list[int] = 1', 'class A:\n    x: list[str] = 1', false],
  ['a.py', 'a = (\n    "x",\n)', 'a = ("x")', false],
  ['A.java', "class A { int a = g('a'); }", 'class A { int a = g("a"); }', false],
  ['a.go', 'var a int', 'var a int64', false],
] as const)(
  'in %s, %j and %j differ only in types or layout: %s',
  async ([path, before, after, expected]) => {
    const [old, current] = await withoutTypesOrLayout([before, after].map((text) => ({ path, text })));
    expect(old === current, `${old}\n${current}`).toBe(expected);
  },
);
