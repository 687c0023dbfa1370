import { defineConfig } from 'vitest/config';

const LONG_RUN = { maxWorkers: 1, testTimeout: 60 * 60_000 };

/** `--mode bench` and `--mode soak` use the tests' support, and have the machine to themselves. */
const MODES = {
  test: {
    include: ['test/**/*.test.ts'],
    // One more than two cores, since many tests wait for a timer.
    maxWorkers: 3,
    isolate: false,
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
