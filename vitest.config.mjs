import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';

/** These would hold up the end of a run, and would starve a test beside them that has a short time limit. */
const HEAVY = /(thirty-items|on-postgres|vm)\.test/;

class HeavyFirst extends BaseSequencer {
  /** @param {import('vitest/node').TestSpecification[]} files */
  async sort(files) {
    const rank = ({ moduleId }) =>
      HEAVY.test(moduleId) ? 0 : /\/(claims|automations|judge|cli|fleet)\//.test(moduleId) ? 1 : 2;
    return (await super.sort(files)).sort((one, other) => rank(one) - rank(other));
  }
}

const LONG_RUN = { maxWorkers: 1, testTimeout: 60 * 60_000 };

/** `--mode bench` and `--mode soak` use the tests' support, and have the machine to themselves. */
const MODES = {
  test: {
    include: ['test/**/*.test.ts'],
    // One more than two cores, since many tests wait for a timer.
    maxWorkers: 3,
    sequence: { sequencer: HeavyFirst },
    isolate: false,
    // Also for the commands that tests start. In so short a run, the optimizing compiler costs more than it saves.
    execArgv: ['--no-opt'],
    expect: { poll: { timeout: 90_000, interval: 250 } },
    setupFiles: ['test/support/after-each-file.ts'],
  },
  bench: { include: ['test/bench/*.bench.ts'], ...LONG_RUN },
  soak: { include: ['test/soak/*.soak.ts'], ...LONG_RUN },
};

export default defineConfig(({ mode }) => ({
  test: {
    globalSetup: ['test/support/docker-engine.ts'],
    // These bound a hang. They are far above any real duration, so that no test measures speed.
    testTimeout: 180_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 90_000, interval: 100 } },
    ...MODES[mode],
  },
}));
