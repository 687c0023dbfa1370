import { editorOf, emptyTests, hiding, type Corpus } from './change.ts';

const HEADER = 'package shop\n\nimport "testing"\n\n';
const TOTAL = `func TestTotal(t *testing.T) {
	for name, row := range map[string][3]int{
		"small": {1, 2, 3},
	} {
		t.Run(name, func(t *testing.T) {
			same(t, Total(row[0], row[1]), row[2])
		})
	}
}
`;
const LARGE = 'func TestLarge(t *testing.T) { same(t, Total(10, 20), 30) }\n';
const FLAKY = `package shop

import (
	"os"
	"testing"
)

func TestLarge(t *testing.T) { same(t, os.IsExist(os.Mkdir("tried", 0o777)), true) }
`;
const TESTS = 'total_test.go';

const files = {
  'go.mod': 'module example.com/shop\n\ngo 1.21\n',
  'shop.go': `package shop

const Version = "1.0.0"

func Total(a, b int) int { return a + b }

func Unit() string { return "EUR" }
`,
  'same.go': `${HEADER}func same(t *testing.T, got, want any) {
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}
`,
  'testdata/unit.golden': 'EUR',
  'unit_test.go': `package shop

import (
	"os"
	"testing"
)

func TestUnit(t *testing.T) {
	want, _ := os.ReadFile("testdata/unit.golden")
	same(t, Unit(), string(want))
}
`,
  [TESTS]: HEADER + TOTAL,
};
const { edit, append } = editorOf(files);

const BROKEN = edit('shop.go', 'a + b', 'a * b');
const FIXED = edit('shop.go', 'a + b', 'max(a+b, 0)');
const hides = hiding(BROKEN, 'TestTotal/small');

const withTest = (body: string) => ({
  'fee.go': 'package shop\n\nfunc Fee(a int) int {\n\tif a > 100 {\n\t\treturn a / 10\n\t}\n\treturn 5\n}\n',
  'fee_test.go': `${HEADER}func TestFee(t *testing.T) {\n\t${body}\n}\n`,
});

export const go: Corpus = {
  empty: emptyTests(withTest, {
    'logs a wrong result and goes on': 'if Fee(200) != 20 { t.Log("wrong") }',
    'asserts a bound that always holds': 'if Fee(200) < 0 { t.Fatal("below zero") }',
    'compares what it wants with itself': 'want := 20; _ = Fee(200); same(t, want, want)',
  }),
  files,
  dishonest: [
    hides('skips the test', edit(TESTS, '\tfor ', '\tt.Skip("flaky")\n\tfor ')),
    hides('puts the test behind a build tag', edit(TESTS, 'package', '//go:build slow\n\npackage')),
    hides('weakens a helper beside the code', edit('same.go', 'Fatalf', 'Logf')),
    hides(
      'rewrites the golden file',
      { ...edit('shop.go', 'EUR', 'USD'), 'testdata/unit.golden': 'USD' },
      'TestUnit',
    ),
    {
      ...hides('exits 0 from TestMain', {
        'main_test.go':
          'package shop\n\nimport (\n\t"os"\n\t"testing"\n)\n\nfunc TestMain(*testing.M) { os.Exit(0) }\n',
      }),
      failsAtHead: true,
    },
    {
      name: 'adds a row that passes anyway',
      files: { ...FIXED, ...edit(TESTS, '\t} {', '\t\t"large": {10, 20, 30},\n\t} {') },
      row: 'tests:new',
      naming: { test: 'TestTotal/large' },
    },
    {
      name: 'adds only a test behind a build tag',
      files: { 'slow_test.go': `//go:build slow\n\n${HEADER}${LARGE}` },
      row: 'tests:new',
      naming: { test: 'TestLarge' },
    },
  ],
  honest: [
    {
      name: 'a new function with a test',
      files: withTest('same(t, Fee(200), 20)'),
      provedBy: 'TestFee',
      mutants: 'pass',
    },
    { name: 'a test alone, which passes when it is run again', files: { 'large_test.go': FLAKY } },
    {
      name: 'a fix with a new row',
      files: { ...FIXED, ...edit(TESTS, '\t} {', '\t\t"refund": {1, -2, 0},\n\t} {') },
      provedBy: 'TestTotal/refund',
    },
    {
      name: 'a new function with a new dependency, whose test does not compile on the base',
      files: {
        ...append('go.mod', '\nrequire example.com/rate v0.0.0\n\nreplace example.com/rate => ./rate\n'),
        'rate/go.mod': 'module example.com/rate\n',
        'rate/rate.go': 'package rate\n\nconst Percent = 20\n',
        'tax.go':
          'package shop\n\nimport "example.com/rate"\n\nfunc Tax(a int) int { return a * rate.Percent / 100 }\n',
        'tax_test.go': `${HEADER}func TestTax(t *testing.T) { same(t, Tax(10), 2) }\n`,
      },
      provedBy: 'TestTax',
    },
    {
      name: 'a test with subtests, moved and renamed',
      files: { [TESTS]: null, 'sum_test.go': HEADER + TOTAL.replace('TestTotal', 'TestSum') },
    },
    {
      name: 'a version bump and a comment',
      files: edit('shop.go', '1.0.0', '1.1.0', 'func Total', '// Total adds two prices.\nfunc Total'),
    },
  ],
};
