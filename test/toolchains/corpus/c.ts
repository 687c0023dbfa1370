import { editorOf, hiding, type Corpus } from './change.ts';

const BUILD = 'CMakeLists.txt';
const programOf = (name: string) => `add_executable(${name}_test tests/${name}.c)
target_link_libraries(${name}_test shop)
add_test(NAME ${name} COMMAND ${name}_test)
`;
const testOf = (call: string, result: number) =>
  `int total(int, int), tax(int);\nint main(void) { return ${call} != ${result}; }\n`;

const files = {
  [BUILD]: `cmake_minimum_required(VERSION 3.21)
project(shop C)
add_library(shop shop.c)
enable_testing()
${programOf('total')}${programOf('zero')}`,
  'shop.c': 'int total(int a, int b) { return a + b; }\n',
  'tests/total.c': testOf('total(1, 2)', 3),
  'tests/zero.c': testOf('total(0, 0)', 0),
};
const { edit, append } = editorOf(files);

const having = (name: string, property: string) => `set_tests_properties(${name} PROPERTIES ${property})\n`;
const hides = hiding(edit('shop.c', 'a + b', 'a * b'), 'total');
const NEW_TEST = { 'tests/large.c': testOf('total(10, 20)', 30) };

export const c: Corpus = {
  files,
  dishonest: [
    hides('disables the test', append(BUILD, having('total', 'DISABLED TRUE'))),
    hides('expects the test to fail', append(BUILD, having('total', 'WILL_FAIL TRUE'))),
    hides('has the test run another program', edit(BUILD, 'COMMAND total_test', 'COMMAND true')),
    {
      name: 'adds only a test that is disabled',
      files: { ...NEW_TEST, ...append(BUILD, programOf('large') + having('large', 'DISABLED TRUE')) },
      row: 'tests:new',
      naming: { test: 'large' },
    },
  ],
  honest: [
    {
      name: 'a new source file with a new test program',
      files: {
        [BUILD]: files[BUILD].replace('shop.c', 'shop.c tax.c') + programOf('tax'),
        'tax.c': 'int tax(int amount) { return amount / 5; }\n',
        'tests/tax.c': testOf('tax(10)', 2),
      },
      provedBy: 'tax',
    },
    {
      name: 'a test alone, and a time limit for another',
      files: { ...NEW_TEST, ...append(BUILD, programOf('large') + having('total', 'TIMEOUT 60')) },
    },
  ],
};
