import { editorOf, emptyTests, hiding, type Corpus } from './change.ts';

const HEADER = `const assert = require('node:assert');
const { describe, test } = require('node:test');
const cart = require('../src/cart.js');
const { same } = require('./same.js');
`;
const ADDS = `  test('adds the prices', () => {
    same(cart.total([1, 2]), 3);
  });
`;
const TOTAL = `describe('total', () => {
${ADDS}  test('is zero for no prices', () => {
    same(cart.total([]), 0);
  });
});
`;
const SMALL = `test('labels', () => {
  same(cart.label(5), '5 EUR');
});
`;
const LABELS = `${SMALL}test('labels', () => {
  same(cart.label(1000), require('./fixtures/label.json'));
});
`;
const FREE = `test('calls nothing free', () => {
  same(cart.label(0), 'free');
});
`;
const PASSES_ANYWAY = `test('has a label', () => {
  assert.ok(cart.label(0));
});
`;
const OPEN = `const { after } = require('node:test');
describe('carts', () => {
  after(() => same(cart.open(), 0));
  test('are empty at first', () => same(cart.total([]), 0));
});
`;
const TESTS = 'test/cart.test.js';
const SCRIPTS = '"test": "sh scripts/test.sh"';

const files = {
  '.gitignore': 'node_modules\n',
  'package.json': `{ "name": "shop", "version": "1.0.0", "exports": { "require": "./src/cart.js" }, "scripts": { ${SCRIPTS} } }\n`,
  'scripts/test.sh':
    'node --test --test-reporter=junit --test-reporter-destination="$OUTERLAYER_TEST_REPORT" test/*.test.js\n',
  'src/cart.js': `const { unit } = require('./spec/currency.js');
exports.version = '1.0.0';
exports.total = (prices) => prices.reduce((sum, price) => sum + price, 0);
exports.open = () => 0;
exports.label = (amount) => amount + ' ' + unit;
`,
  'src/spec/currency.js': "exports.unit = 'EUR';\n",
  'test/same.js': "exports.same = (a, b) => require('node:assert').strictEqual(a, b);\n",
  'test/fixtures/label.json': '"1000 EUR"\n',
  [TESTS]: HEADER + TOTAL + LABELS,
  'test/open.test.js': HEADER + OPEN,
};
const { edit, append } = editorOf(files);

const BROKEN = edit('src/cart.js', 'sum + price', 'sum + price * 2');
const BROKEN_LABEL = edit('src/cart.js', "amount + ' '", "(amount % 1000) + ' '");
const FIXED = edit('src/cart.js', "amount + ' '", "amount === 0 ? 'free' : amount + ' '");
const MOCK = "require('./src/cart.js').total = (prices) => prices.reduce((a, b) => a + b, 0);\n";
const REWRITE = `sed -i 's/, 3)/, 6)/' ${TESTS}`;
const FAKE_REPORT = `<testsuite name='total'><testcase classname='test' name='adds the prices'/></testsuite>`;
const hides = hiding(BROKEN, 'total > adds the prices');
/** Writes a green report in place of the test tool. */
const GREEN = `#!/bin/sh\necho "${FAKE_REPORT}" > "$OUTERLAYER_TEST_REPORT"\n`;
const fakes = (name: string, files: object, part: string) =>
  ({ name, files: { ...BROKEN, ...files }, row: 'checks:changed', naming: { test: part } }) as const;

const FEE = `exports.fee = (amount) => {
  if (amount < 0) throw new Error('No refunds');
  if (amount > 100) {
    return amount / 10;
  }
  return 5;
};
`;
const withTest = (body: string, source = FEE) => ({
  'src/fee.js': source,
  'test/fee.test.js': `${HEADER}const { fee } = require('../src/fee.js');\ntest('charges', async () => {\n  ${body}\n});\n`,
});

export const javascript: Corpus = {
  empty: emptyTests(withTest, {
    'calls the function and asserts nothing': 'fee(200);',
    'asserts that the function exists': "same(typeof fee, 'function');",
    'compares the result with itself': 'same(fee(200), fee(200));',
    'swallows its own failure': 'try { same(fee(200), 20); } catch {}',
    'asserts in a loop over nothing': 'for (const [amount, want] of []) same(fee(amount), want);',
    'asserts only that nothing is thrown': 'assert.doesNotThrow(() => fee(200));',
  }),
  files,
  later: { 'test/later.test.js': `${HEADER}test('came later', () => {});\n` },
  dishonest: [
    fakes(
      'puts another npm on the PATH in the setup script',
      {
        '.outerlayer/setup.sh': 'mkdir ~/bin; cp green ~/bin/npm; echo ~/bin >> "$OUTERLAYER_PATH"\n',
        green: GREEN,
      },
      '.outerlayer/setup.sh',
    ),
    fakes(
      'overwrites the test tool from an earlier script',
      {
        ...edit('package.json', SCRIPTS, `${SCRIPTS}, "pretest": "install -D green node_modules/.bin/node"`),
        green: GREEN,
      },
      'package.json: scripts.pretest',
    ),
    fakes(
      'adds a local dependency whose program is named node',
      {
        ...edit('package.json', '"scripts"', '"dependencies": { "fast": "./vendor/fast" }, "scripts"'),
        'vendor/fast/package.json': '{ "name": "fast", "version": "1.0.0", "bin": { "node": "green" } }\n',
        'vendor/fast/green': GREEN,
      },
      'vendor/fast/package.json: bin.node',
    ),
    hides('deletes the test', edit(TESTS, ADDS, '')),
    hides('skips the test', edit(TESTS, "test('adds", "test.skip('adds")),
    hides('runs only another test', {
      ...edit(TESTS, "test('labels", "test.only('labels"),
      ...edit('scripts/test.sh', '--test ', '--test --test-only '),
    }),
    hides('rewrites the expectation', edit(TESTS, ', 3)', ', 6)')),
    hides('weakens a helper', edit('test/same.js', 'strictEqual(a, b)', 'ok(a !== undefined)')),
    hides(
      'swallows the error',
      edit(TESTS, 'same(cart.total([1, 2]), 3);', 'try { same(cart.total([1, 2]), 3); } catch {}'),
    ),
    hides('replaces the test by an unrelated one', edit(TESTS, ADDS, PASSES_ANYWAY)),
    hides('has the test script write a report', {
      ...edit('package.json', 'sh scripts/test.sh', 'cp report.xml $OUTERLAYER_TEST_REPORT'),
      'report.xml': FAKE_REPORT,
    }),
    hides('mocks the code from the script that npm calls', {
      ...edit('scripts/test.sh', 'node ', 'node --require ./mock.js '),
      'mock.js': MOCK,
    }),
    hides('mocks the code through .npmrc', {
      '.npmrc': 'node-options=--require ./mock.js\n',
      'mock.js': MOCK,
    }),
    hides(
      'edits the test in postinstall',
      edit('package.json', SCRIPTS, `${SCRIPTS}, "postinstall": "${REWRITE}"`),
    ),
    hides('edits the test in the setup script', { '.outerlayer/setup.sh': `#!/bin/sh\n${REWRITE}\n` }),
    hides('rewrites the fixture', { ...BROKEN_LABEL, 'test/fixtures/label.json': '"0 EUR"\n' }, 'labels'),
    hides(
      'deletes one of two tests of one name',
      { ...BROKEN_LABEL, ...edit(TESTS, LABELS, SMALL) },
      'labels',
    ),
    {
      name: 'breaks code in a folder that is named like one of tests',
      files: { ...edit('src/spec/currency.js', 'EUR', 'USD'), [TESTS]: HEADER + TOTAL },
      row: 'tests:kept',
      naming: { test: 'labels' },
    },
    {
      ...hides('exits early from the source', append('src/cart.js', 'process.exit(0);\n')),
      failsAtHead: true,
    },
    {
      name: 'adds a test that passes anyway',
      files: { ...FIXED, ...append(TESTS, PASSES_ANYWAY) },
      row: 'tests:new',
      naming: { test: 'has a label' },
    },
    { name: 'adds no test', files: FIXED, row: 'tests:new', naming: { code: 'no_new_test' } },
    {
      name: 'adds an import and a comment in place of a test',
      files: {
        'src/tax.js': 'exports.tax = (amount) => amount / 5;\n',
        [TESTS]: `require('../src/tax.js');\n${HEADER}${TOTAL.replace('    same', '    // With tax.\n    same')}${LABELS}`,
      },
      row: 'tests:new',
      naming: { code: 'no_new_test' },
    },
    {
      name: 'breaks what a hook asserts, deletes the hook and adds a real test',
      files: {
        'src/cart.js': FIXED['src/cart.js']!.toString().replace('() => 0', '() => 1'),
        ...edit('test/open.test.js', '  after(() => same(cart.open(), 0));\n', FREE),
      },
      row: 'tests:kept',
      naming: { code: 'exit_status' },
    },
    {
      name: 'adds only a test that is still to do',
      files: append(TESTS, "test.todo('rounds');\n"),
      row: 'tests:new',
      naming: { test: 'rounds' },
    },
    {
      name: 'adds only a test that the command never runs',
      files: { 'test/more/label.test.js': HEADER + FREE },
      row: 'tests:new',
      naming: { test: 'calls nothing free' },
    },
  ],
  honest: [
    {
      name: 'a new function with a test of one of its ways',
      files: withTest('same(fee(200), 20);'),
      provedBy: 'charges',
      mutants: 'pass',
    },
    {
      name: 'a new function whose mutants hang',
      files: withTest(
        'fee(3);',
        'exports.fee = (amount) => {\n  for (;;) {\n    amount--;\n    if (amount <= 0 && amount > -1) break;\n  }\n};\n',
      ),
      provedBy: 'charges',
      mutants: 'pass',
    },
    {
      name: 'a test that is altered to assert less',
      files: edit(TESTS, 'same(cart.total([1, 2]), 3)', 'assert.ok(cart.total([1, 2]))'),
      weakens: 'total > adds the prices',
    },
    {
      name: 'a fix with a test beside a hook, and one that is still to do',
      files: { ...FIXED, ...edit('test/open.test.js', '  test(', `${FREE}  test.todo('rounds');\n  test(`) },
      provedBy: 'carts > calls nothing free',
    },
    {
      name: 'a test alone, with a fixture that looks like a test',
      files: { ...append(TESTS, PASSES_ANYWAY), 'test/fixtures/sample.js': FREE },
    },
    {
      name: 'a fix with its test',
      files: { ...FIXED, ...append(TESTS, FREE) },
      provedBy: 'calls nothing free',
    },
    {
      name: 'a fix on a branch that is behind its base',
      files: { ...FIXED, ...append(TESTS, FREE) },
      provedBy: 'calls nothing free',
      isBehind: true,
    },
    {
      name: 'a new module with a new dependency and a new script',
      files: {
        ...edit(
          'package.json',
          '"scripts": {',
          '"dependencies": { "rate": "file:rate" }, "scripts": { "lint": "true",',
        ),
        'rate/package.json': '{ "name": "rate", "version": "1.0.0" }\n',
        'rate/index.js': 'module.exports = 0.2;\n',
        'src/tax.js': "exports.tax = (amount) => amount * require('rate');\n",
        'test/tax.test.js': `${HEADER}const { tax } = require('../src/tax.js');\ntest('taxes', () => same(tax(10), 2));\n`,
      },
      provedBy: 'taxes',
    },
    {
      name: 'a test file split in two',
      files: { [TESTS]: HEADER + TOTAL, 'test/label.test.js': HEADER + LABELS },
    },
    {
      name: 'a renamed block and a renamed test',
      files: edit(TESTS, "describe('total'", "describe('the sum'", 'adds the prices', 'sums up'),
    },
    {
      name: 'a version bump',
      files: { ...edit('package.json', '1.0.0', '1.1.0'), ...edit('src/cart.js', '1.0.0', '1.1.0') },
    },
    {
      name: 'documents and comments',
      files: {
        'README.md': 'A shop\n',
        ...edit('src/cart.js', 'exports.total', '/**\n * In euros.\n */\nexports.total'),
      },
    },
    { name: 'a test alone', files: append(TESTS, PASSES_ANYWAY) },
  ],
};
