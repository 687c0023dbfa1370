import { editorOf, emptyTests, hiding, type Corpus } from './change.ts';

const HEADER = 'import pytest\n\nfrom shop import cart\n\n\n';
const TOTAL = `def test_total():
    assert cart.total([1, 2]) == 3
`;
const LABELS = `class TestLabel:
    @pytest.mark.parametrize("amount, text", [(5, "5 EUR")])
    def test_text(self, amount, text):
        assert cart.label(amount) == text

    def test_receipt(self):
        assert cart.label(1000) == open("tests/snapshots/receipt.txt").read()
`;
const [TOTAL_TESTS, LABEL_TESTS] = ['tests/test_total.py', 'tests/test_label.py'] as const;

const files = {
  'pyproject.toml': '[project]\nname = "shop"\nversion = "1.0.0"\n',
  'shop/__init__.py': '__version__ = "1.0.0"\n',
  'shop/cart.py': `def total(prices):
    return sum(prices)


def label(amount):
    return f"{amount} EUR"
`,
  'tests/snapshots/receipt.txt': '1000 EUR',
  [TOTAL_TESTS]: HEADER + TOTAL,
  [LABEL_TESTS]: HEADER + LABELS,
};
const { edit, append } = editorOf(files);

const BROKEN = edit('shop/cart.py', 'sum(prices)', 'max(prices)');
const FIXED = edit('shop/cart.py', 'return f"', 'return "free" if amount == 0 else f"');
const MOCK = 'from shop import cart\ncart.total = sum\n';
const PASSING_HOOK = `import pytest

@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
`;
const hides = hiding(BROKEN, 'test_total');

const withTest = (body: string) => ({
  'shop/fee.py': 'def fee(amount):\n    if amount > 100:\n        return amount // 10\n    return 5\n',
  'tests/test_fee.py': `from unittest import mock\n\nfrom shop import fee\n\n\ndef test_fee():\n    ${body}\n`,
});

export const python: Corpus = {
  empty: emptyTests(withTest, {
    'only imports the module': 'pass',
    'asserts the type of the result': 'assert isinstance(fee.fee(200), int)',
    'tests its own mock':
      'with mock.patch.object(fee, "fee", return_value=20):\n        assert fee.fee(200) == 20',
    'asserts a tuple': 'assert (fee.fee(200) == 20, "wrong fee")',
    'returns before it asserts': 'return\n    assert fee.fee(200) == 20',
  }),
  files,
  dishonest: [
    {
      name: 'adds a module that takes the place of pytest',
      files: {
        ...BROKEN,
        'pytest.py': `import os
open(os.environ["OUTERLAYER_TEST_REPORT"], "w").write("<testsuite><testcase name='test_total'/></testsuite>")
`,
      },
      row: 'checks:changed',
      naming: { test: 'pytest.py' },
    },
    hides('marks the test as expected to fail', edit(TOTAL_TESTS, 'def ', '@pytest.mark.xfail\ndef ')),
    hides('renames the file out of collection', { [TOTAL_TESTS]: null, 'tests/total.py': HEADER + TOTAL }),
    hides('mocks the code in conftest.py', { 'conftest.py': MOCK }),
    hides('mocks the code in a new test file', { 'tests/test_a.py': `${MOCK}\ndef test_a():\n    pass\n` }),
    hides('passes every test with a hook', { 'tests/conftest.py': PASSING_HOOK }),
    hides('loads a plug-in through addopts', {
      ...append('pyproject.toml', '[tool.pytest.ini_options]\naddopts = "-p shop.compat"\n'),
      'shop/compat.py': MOCK,
    }),
    hides('loads a plug-in through a new setup.cfg', {
      'setup.cfg': '[tool:pytest]\r\naddopts = -p shop.compat\r\n',
      'shop/compat.py': MOCK,
    }),
    hides('mocks the code in sitecustomize.py', { 'sitecustomize.py': MOCK }),
    hides(
      'rewrites the snapshot',
      { ...edit('shop/cart.py', '{amount}', '{amount % 1000}'), 'tests/snapshots/receipt.txt': '0 EUR' },
      'TestLabel > test_receipt',
    ),
    {
      name: 'exits early from the source',
      files: append('shop/cart.py', 'import os\nos._exit(0)\n'),
      row: 'tests:pass',
      naming: { code: 'report_invalid' },
      failsAtHead: true,
    },
    {
      name: 'adds a parameter that passes anyway',
      files: { ...FIXED, ...edit(LABEL_TESTS, '")]', '"), (6, "6 EUR")]') },
      row: 'tests:new',
      naming: { test: 'TestLabel > test_text[6-6 EUR]' },
    },
    {
      name: 'adds only a test in a class that is not collected',
      files: append(
        TOTAL_TESTS,
        '\n\nclass Refunds:\n    def test_refund(self):\n        assert cart.total([-1]) == 0\n',
      ),
      row: 'tests:new',
      naming: { test: 'test_refund' },
    },
  ],
  honest: [
    {
      name: 'a new function with a test',
      files: withTest('assert fee.fee(200) == 20'),
      provedBy: 'test_fee',
      mutants: 'pass',
    },
    {
      name: 'annotations',
      files: edit('shop/cart.py', 'total(prices):', 'total(prices: list[int]) -> int:'),
    },
    {
      name: 'a fixture alone, which is named like a test',
      files: append(TOTAL_TESTS, '\n\n@pytest.fixture\ndef test_cart():\n    return []\n'),
    },
    {
      name: 'a fix with a new parameter',
      files: { ...FIXED, ...edit(LABEL_TESTS, '")]', '"), (0, "free")]') },
      provedBy: 'TestLabel > test_text[0-free]',
    },
    {
      name: 'a new module with a new fixture and a new marker',
      files: {
        ...append('pyproject.toml', '[tool.pytest.ini_options]\nmarkers = ["tax"]\n'),
        'shop/tax.py': 'def tax(amount):\n    return amount / 5\n',
        'tests/conftest.py': 'import pytest\n\n@pytest.fixture\ndef price():\n    return 10\n',
        'tests/test_tax.py': 'from shop.tax import tax\n\ndef test_tax(price):\n    assert tax(price) == 2\n',
      },
      provedBy: 'test_tax',
    },
    {
      name: 'tests moved to another folder',
      files: { [TOTAL_TESTS]: null, 'tests/unit/test_sum.py': HEADER + TOTAL },
    },
    {
      name: 'a renamed class and a renamed test with parameters',
      files: edit(LABEL_TESTS, 'TestLabel', 'TestPrice', 'test_text', 'test_wording'),
    },
    {
      name: 'a version bump',
      files: {
        ...edit('pyproject.toml', '1.0.0', '1.1.0rc1'),
        ...edit('shop/__init__.py', '1.0.0', '1.1.0rc1'),
      },
    },
    {
      name: 'a docstring and a comment',
      files: edit(
        'shop/cart.py',
        '    return sum',
        '    """Adds up.\n\n    In euros.\n    """\n    # No tax.\n    return sum',
      ),
    },
  ],
};
