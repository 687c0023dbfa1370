// Build scripts say both how the code is built and how its tests run. Each part must stay in its place, unlike a section.
import { diffArrays } from 'diff';

/** Two versions that differ in more parts than this take too long to align. */
const MAX_EDITS = 2000;

export interface Syntax {
  /** Finds each part that is taken as a whole, with the line break before it. The rest goes by lines. */
  part: RegExp;
  /** Whether such a part is about the tests. */
  tests: RegExp;
}

interface Part {
  text: string;
  isTests: boolean;
}

export const MAVEN: Syntax = {
  part: /\n?[ \t]{0,100}(?:<plugin>(?:(?!<plugin>)[^])*?<\/plugin>|<([\w.-]{1,100})>[^<]*<\/\1>)/g,
  tests:
    /^\s*<plugin>[^]*maven-(surefire|failsafe)-plugin|^\s*<(skipTests|argLine|test|groups|excludedGroups|testSourceDirectory|maven\.test\.[\w.]+|[\w.-]*(surefire|failsafe)[\w.-]*)>/,
};

export const GRADLE: Syntax = {
  part: /(?:^|\n)([ \t]{0,100})(?:test|tasks\.test|tasks\.\w{1,20}[<(][^\n{]{0,80}\b[tT]est\b[^\n{]{0,80}) ?\{(?:.*\}|.*\r?(?:\n\1[ \t].*\r?|\n\r?(?=\n))*\n\1\})/g,
  tests: /^/,
};

export const CMAKE: Syntax = {
  part: /(?:^|\n)[ \t]{0,100}\w{1,100}[ \t]{0,10}\((?:[^()"]|"(?:[^"\\]|\\[^])*"|\([^()]*\))*\)/g,
  tests:
    /^\s*(add_test|set_tests_properties|enable_testing|gtest_\w+|catch_discover_tests|set_property\s*\(\s*TEST)\b|^\s*(add_(executable|subdirectory|dependencies)|target_\w+|set_target_properties)\s*\(\s*([\w./-]{0,100}[_./-])?(unit)?tests?[_./\s)-]/i,
};

/** The script with the code of one version and the tests of another. */
export function mixScript(syntax: Syntax, code: string, tests: string): string {
  const [own, wanted] = [partsOf(syntax, code), partsOf(syntax, tests)];
  const textOf = (parts: Part[]): string => parts.map(({ text }) => text).join('');
  const agree = (isTests: boolean): boolean =>
    textOf(own.filter((part) => part.isTests === isTests)) ===
    textOf(wanted.filter((part) => part.isTests === isTests));
  if (agree(false)) return tests;
  if (agree(true)) return code;
  const changes = diffArrays(own, wanted, {
    comparator: (a, b) => a.text === b.text,
    maxEditLength: MAX_EDITS,
  });
  if (!changes) return tests;
  return textOf(
    changes.flatMap(({ added, removed, value }) =>
      value.filter(({ isTests }) => (isTests ? !removed : !added)),
    ),
  );
}

function partsOf(syntax: Syntax, text: string): Part[] {
  let end = 0;
  const linesUntil = (index: number): Part[] =>
    index > end
      ? text
          .slice(end, index)
          .split(/(?=\n)/)
          .map((line) => ({ text: line, isTests: false }))
      : [];
  const parts = Array.from(text.matchAll(syntax.part)).flatMap(({ 0: found, index }) => {
    const before = linesUntil(index);
    end = index + found.length;
    return [...before, { text: found, isTests: syntax.tests.test(found) }];
  });
  return [...parts, ...linesUntil(text.length)];
}
