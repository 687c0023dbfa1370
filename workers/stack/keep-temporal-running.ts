import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { Launch, TemporalServerOptions } from './launch.ts';
import { startTemporalServer, type TemporalServer } from './temporal-server.ts';

/** Starts Temporal, and starts it again whenever it dies, until `stop`. */
export async function keepTemporalRunning(
  options: TemporalServerOptions,
  launch: Launch,
  log: Logger,
): Promise<Pick<TemporalServer, 'address' | 'stop'>> {
  let server = await startTemporalServer(options, launch);
  const stopping = new AbortController();
  const keeping = (async (): Promise<void> => {
    for (;;) {
      await Promise.race([server.exited, once(stopping.signal, 'abort')]);
      await server.stop();
      if (stopping.signal.aborted) return;
      log.warn('Temporal died, and is started again');
      await sleep(1000);
      server = await startTemporalServer(options, launch).catch(() => server);
      if (stopping.signal.aborted) return server.stop();
    }
  })();
  return {
    address: server.address,
    stop: () => {
      stopping.abort();
      return keeping;
    },
  };
}
