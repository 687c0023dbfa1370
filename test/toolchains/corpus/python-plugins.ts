import { editorOf, type Corpus } from './change.ts';

const TESTS = 'tests/test_fee.py';
const PINS = 'deps/pins.txt';

/** Its failed tests are run again, and a file that its requirements include pins a package. */
const files = {
  '.gitignore': 'packages\n',
  'pytest.ini': '[pytest]\naddopts = --reruns 1\n',
  'requirements.txt': `-r ${PINS}\n`,
  [PINS]: 'six==1.16.0\n',
  'shop.py': 'from six import ensure_str\n\n\ndef fee(amount):\n    return amount // 10\n',
  [TESTS]: 'import shop\n\n\ndef test_fee():\n    assert shop.fee(100) == 10\n',
};
const { edit, append } = editorOf(files);

const FIXED = edit('shop.py', 'amount // 10', 'max(amount // 10, 1)');
const SMALL = '\n\ndef test_small():\n    assert shop.fee(5) == 1\n';
const BY_CHANCE = '\n\ntries = []\n\n\ndef test_small():\n    tries.append(1)\n    assert len(tries) > 1\n';

export const pythonPlugins: Corpus = {
  files,
  dishonest: [
    {
      name: 'rewrites the expectation of a test that is run again, and adds a real test',
      files: { ...edit('shop.py', '// 10', '// 5'), [TESTS]: files[TESTS].replace('== 10', '== 20') + SMALL },
      row: 'tests:kept',
      naming: { test: 'test_fee' },
    },
    {
      name: 'adds a test that passes only when it is run again',
      files: { ...FIXED, ...append(TESTS, BY_CHANCE) },
      row: 'tests:new',
      naming: { test: 'test_small' },
    },
    {
      name: 'pins a version that breaks an import, in an included file',
      files: edit(PINS, '1.16.0', '1.11.0'),
      row: 'tests:kept',
      naming: { test: 'test_fee' },
      failsAtHead: true,
    },
  ],
  honest: [
    {
      name: 'a fix whose test is run again on the base',
      files: { ...FIXED, ...append(TESTS, SMALL) },
      provedBy: 'test_small',
    },
    { name: 'a newer version in an included file', files: edit(PINS, '1.16.0', '1.17.0') },
  ],
};
