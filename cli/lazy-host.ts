import type { Settings } from '../shared/schemas/settings.ts';

/** Like `lazy.ts`, for the parts that a sandbox's command does not ship. `test/bench/start-up.bench.ts` measures them. */
export const lazyHost = {
  /** zod and the parsers, as for the next. */
  init: () => import('./init/init.ts'),
  policy: () => import('./policy/actions.ts'),
  /** SQLite, whose file locks tell whether a stack or a runner is running. */
  homeStack: () => import('./connection/home-stack.ts'),
  lock: () => import('../shared/system/lock.ts'),
  /** Temporal's SDK, without the control plane. */
  runner: () => import('./services/runner.ts'),
  /** Temporal's SDK and the control plane. */
  server: () => import('./services/server.ts'),
  /** Both databases' drivers. */
  store: () => import('./services/store.ts'),
  /** The sandboxes, which a job folder knows how to remove. */
  runnerFolder: () => import('./services/runner-folder.ts'),
  /** The MCP SDK. */
  mcp: () => import('./mcp/server.ts'),
  /** zod and the parsers. */
  settings: () => import('./input/settings-file.ts'),
  /** The sandboxes' back ends and the agents, as for the next three. */
  check: () => import('./local/check.ts'),
  shell: () => import('./local/shell.ts'),
  preflight: () => import('./preflight/preflight.ts'),
  doctor: () => import('../workers/runner/diagnose.ts'),
};

export async function loadSettings(): Promise<Settings> {
  return (await lazyHost.settings()).readSettings();
}
