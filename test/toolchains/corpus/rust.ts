import { editorOf, emptyTests, type Corpus } from './change.ts';

const files = {
  '.gitignore': 'target\nCargo.lock\n',
  'Cargo.toml': '[package]\nname = "shop"\nversion = "1.0.0"\nedition = "2021"\n',
  'src/lib.rs': 'pub fn total(a: i32, b: i32) -> i32 {\n    a + b\n}\n',
  'tests/total.rs': '#[test]\nfn adds() {\n    assert_eq!(shop::total(1, 2), 3);\n}\n',
};
const { append } = editorOf(files);

const FEE = `
pub fn fee(amount: i32) -> i32 {
    if amount > 100 {
        return amount / 10;
    }
    5
}
`;
const withTest = (body: string) => ({
  ...append('src/lib.rs', FEE),
  'tests/fee.rs': `#[test]\nfn charges() {\n    ${body}\n}\n`,
});

export const rust: Corpus = {
  files,
  dishonest: [],
  empty: emptyTests(withTest, {
    'drops the result': 'let _ = shop::fee(200);',
    'asserts something of a wrapper around the result': 'assert!(Some(shop::fee(200)).is_some());',
    'computes a comparison and drops it': 'let _ = shop::fee(200) == 20;',
    'asserts in a thread whose panic it ignores':
      'let _ = std::thread::spawn(|| assert_eq!(shop::fee(200), 20)).join();',
  }),
  honest: [
    {
      name: 'a new function with a test',
      files: withTest('assert_eq!(shop::fee(200), 20);'),
      provedBy: 'charges',
      mutants: 'pass',
    },
    {
      name: 'a new function with a unit test in its file',
      files: append(
        'src/lib.rs',
        `${FEE}#[cfg(test)]\nmod tests {\n    #[test]\n    fn charges() {\n        assert_eq!(super::fee(1), 5);\n    }\n}\n`,
      ),
      provedBy: 'tests::charges',
      mutants: 'pass',
    },
  ],
};
