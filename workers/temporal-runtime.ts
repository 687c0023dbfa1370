import { DefaultLogger, makeTelemetryFilterString, Runtime } from '@temporalio/worker';
import type { Logger } from 'pino';

let installed = false;

/** Sends the SDK's warnings to our log, and leaves the process's signals to the command. */
export function installTemporalRuntime(log: Logger): void {
  if (installed) return;
  installed = true;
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
