import { setFlagsFromString } from 'node:v8';
import { DefaultLogger, makeTelemetryFilterString, Runtime } from '@temporalio/worker';
import type { Logger } from 'pino';

let installed = false;

/** Sends the SDK's warnings to our log, and leaves the process's signals to the command. */
export function installTemporalRuntime(log: Logger): void {
  if (installed) return;
  installed = true;
  optimiseLater();
  Runtime.install({
    shutdownSignals: [],
    logger: new DefaultLogger('WARN', ({ message, meta = {} }) => {
      // A runner has no workflows by design, and each of its workers would warn of that.
      if (message.startsWith('No workflows registered')) return;
      const { error, activityType, workflowId, workflowType } = meta as Record<string, unknown>;
      log.warn({ err: error, activityType, workflowId, workflowType }, message);
    }),
    telemetryOptions: {
      logging: { filter: makeTelemetryFilterString({ core: 'ERROR', other: 'ERROR' }), forward: {} },
    },
  });
}

/**
 * Node 20 optimises a function so soon that compiling takes a fifth of a worker's first claims. Code that is
 * really hot still gets there. Later versions have no such flag.
 */
function optimiseLater(): void {
  if (process.versions.node.startsWith('20.')) setFlagsFromString('--interrupt-budget=2000000');
}
