import type { PRESETS } from '../../shared/network/presets.ts';
import type { Runner } from '../../shared/proofs/proofs-file.ts';

export const REPORT = '$OUTERLAYER_TEST_REPORT';

/** How one language's part of a project installs and tests. */
export interface Toolchain {
  /** The lock file or manifest by which the language was detected. */
  file: string;
  /** The programs that it takes from the host under bubblewrap. */
  programs: string[];
  /** Lines of the prepare step, which may call its functions. */
  install: string[];
  /** Patterns for what the prepare step keeps in the checkout. None of it may be made from the project's own code. */
  kept: string[];
  /** Lines of the setup script, which make again what `install` made from the project's own code. */
  rebuild: string[];
  /** Globs for the code that `install` reads, and that `rebuild` or the tool itself builds again in each sandbox. */
  rebuilt?: string[];
  /** Patterns for git's `info/exclude`: what installing and testing leave in the checkout. */
  leftovers: string[];
  /** Undefined when the project has no command for it. */
  test: string | undefined;
  /** The same tests, run so that they write a report. Undefined when `init` cannot tell how. */
  suites: Suite[] | undefined;
  /** The file that names that command, where it is not the usual one. */
  testSource?: string | undefined;
  /** Matches a step of CI that runs these tests. */
  testsInCi: RegExp;
  /** The variables that the project sets for its tests. */
  variables?: Record<string, string>;
  /** The last lines of the setup script: what CI sets, starts and runs before the tests. */
  fromCi?: string[];
  /** Whether those lines hold a step of CI, which is written for bash. */
  needsBash?: boolean;
  /** Sentences on what was taken from CI, and on what could not be. */
  notes?: string[];
  /** Whether the project has tests in this language, and not only tooling. */
  hasTests: boolean;
  /** Set when another language's install compiles it, so that it is needed without tests of its own. */
  isCompiledByAnother?: boolean;
  /** Matches the path of a source file. */
  sources: RegExp;
  proofs: Runner[];
  presets: (keyof typeof PRESETS)[];
  /** Other hosts that its files name, such as a private registry. */
  hosts: string[];
}

/** One run of a test tool, for `tests.yaml`. */
export interface Suite {
  name: string;
  /** Where it runs, unless at the root. */
  folder?: string;
  /** Lines that run the tests and leave a report. */
  command: string[];
  /** The same for `{files}` alone. */
  select?: string[];
  /** A sentence on what it leaves out. */
  note?: string;
  /** A line that installs the reporter outside the checkout. It never fails, so that only the tests' rows depend on it. */
  install?: string;
}

/** The hosts of the URLs on the lines of `text` that match. */
export function hostsIn(text: string, line: RegExp): string[] {
  const urls = text
    .split('\n')
    .filter((one) => line.test(one))
    .flatMap((one) => /https?:\/\/[^\s"'<>]+/.exec(one)?.[0] ?? []);
  return [...new Set(urls.filter((url) => URL.canParse(url)).map((url) => new URL(url).host))];
}
