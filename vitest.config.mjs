import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';
import { findProgram } from './shared/system/package-files.ts';
import { divideTests } from './test/support/run/quick-tests.mjs';

const root = fileURLToPath(new URL('.', import.meta.url));
const { quick, slow } = divideTests(root);

const LONGEST =
  /(serve|crashes|on-postgres|vm|short|claims\/merge-queue|gitea|gitea\/forge|stored-homes|runtimes|podman)\.test/;

/** Starts the longest files first and the quick ones last, so that no worker is left alone with a long one. */
class HeavyFirst extends BaseSequencer {
  /** @param {import('vitest/node').TestSpecification[]} files */
  async sort(files) {
    const rank = ({ moduleId }) =>
      LONGEST.test(moduleId) ? 0 : slow.includes(moduleId.slice(root.length)) ? 1 : 2;
    return (await super.sort(files)).toSorted((a, b) => rank(a) - rank(b));
  }
}

// Tear-down goes in reverse, so the summary of skips is printed last.
const GLOBAL_SETUP = ['test/support/run/skip-summary.ts', 'test/support/run/docker-engine.ts'];

const SIDE_BY_SIDE = {
  // Twice two cores, since many tests wait for a timer.
  maxWorkers: 4,
  sequence: { sequencer: HeavyFirst },
  isolate: false,
  // More room for new objects, so that a worker collects its garbage less often.
  execArgv: ['--min-semi-space-size=32', '--max-semi-space-size=64'],
  setupFiles: ['test/support/run/after-each-file.ts'],
};

/** For `--mode bench`, `load` and `soak`, which have the machine to themselves. */
const LONG_RUN = { maxWorkers: 1, testTimeout: 60 * 60_000 };

const WITHOUT_BUBBLEWRAP = {
  include: quick,
  provide: {
    leftOut: { reason: 'bubblewrap is missing. On Linux, run: sudo apt-get install bubblewrap', files: slow },
  },
};

const MODES = {
  test: {
    ...SIDE_BY_SIDE,
    ...(findProgram('bwrap') ? { include: [...slow, ...quick] } : WITHOUT_BUBBLEWRAP),
  },
  quick: {
    ...SIDE_BY_SIDE,
    include: quick,
    globalSetup: [...GLOBAL_SETUP, 'test/support/run/no-servers.ts'],
  },
  // These need Go, Python, Rust and Java. A file's first run also fetches what its tools need.
  toolchains: { include: ['test/toolchains/*.test.ts'], maxWorkers: 2, testTimeout: 900_000 },
  bench: { include: ['test/bench/*.bench.ts'], ...LONG_RUN },
  load: { include: ['test/load/*.load.ts'], ...LONG_RUN },
  soak: { include: ['test/soak/*.soak.ts'], ...LONG_RUN },
};

export default defineConfig(({ mode }) => ({
  test: {
    globalSetup: GLOBAL_SETUP,
    // These bound a hang. They are far above any real duration, so that no test measures speed.
    testTimeout: 400_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 200_000, interval: mode === 'test' ? 250 : 100 } },
    ...MODES[mode],
  },
}));
