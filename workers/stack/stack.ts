import { rmSync } from 'node:fs';
import { Client } from '@temporalio/client';
import { NativeConnection } from '@temporalio/worker';
import { destination, pino, type Logger } from 'pino';
import { openControlPlane } from '../../control/control-plane.ts';
import type { Settings } from '../../shared/schemas/settings.ts';
import type { Lock } from '../../shared/system/lock.ts';
import { freePort } from '../../shared/system/ports.ts';
import { createControlWorker, keepSchedules } from '../control/control-worker.ts';
import { startRunner, type Runner } from '../runner/runner.ts';
import { installTemporalRuntime } from '../temporal-runtime.ts';
import { keepTemporalRunning } from './kept-temporal.ts';
import { StackFolder, type StackKeys, type StackNotice } from './stack-folder.ts';
import { EMBEDDED_NAMESPACE as namespace } from './temporal-server.ts';

export interface StackOptions {
  home: string;
  /** From `StackFolder.tryLock`. The stack releases it when it stops, or fails to start. */
  lock: Lock;
  settings: Settings;
  lifetime: StackNotice['lifetime'];
  withRunner: boolean;
  /** Without it, the port of the last start or any free one. */
  port?: number | undefined;
}

export interface Stack {
  notice: StackNotice;
  keys: StackKeys;
  runner: Runner | undefined;
  /** Rejects when a worker breaks down. */
  running: Promise<unknown>;
  /** Builds go on in their supervisors, and the next stack attaches to them. */
  stop(): Promise<void>;
}

const USUAL_PORTS = { api: 7420, ui: 7421 };

type Defer = (undo: () => unknown) => void;

/** Temporal, the control plane on SQLite and a runner, all on loopback. A failed start leaves nothing running. */
export async function startStack(options: StackOptions): Promise<Stack> {
  const folder = new StackFolder(options.home);
  const log = pino(destination({ dest: folder.logFile, sync: true, mode: 0o600 }));
  const undos: (() => unknown)[] = [() => options.lock.release()];
  const stop = async (): Promise<void> => {
    for (const undo of undos.splice(0).reverse()) {
      await Promise.resolve()
        .then(undo)
        .catch((error: unknown) => log.warn({ err: error }, 'A part of the stack did not stop cleanly'));
    }
  };
  try {
    return { ...(await startParts(options, folder, log, (undo) => undos.push(undo))), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

async function startParts(
  options: StackOptions,
  folder: StackFolder,
  log: Logger,
  defer: Defer,
): Promise<Omit<Stack, 'stop'>> {
  const { home, settings, lifetime } = options;
  rmSync(folder.notice.path, { force: true });
  const last = folder.ports.read();
  const ports = {
    api:
      options.port ||
      (await freePort(lifetime === 'temporary' || options.port === 0 ? last?.api : USUAL_PORTS.api)),
    temporal: await freePort(last?.temporal),
  };
  const uiPort =
    lifetime === 'temporary'
      ? undefined
      : await freePort(ports.api === USUAL_PORTS.api ? USUAL_PORTS.ui : undefined);

  const temporal = await keepTemporalRunning({ folder: folder.path, port: ports.temporal, uiPort }, log);
  defer(() => temporal.stop());
  const { address } = temporal;
  installTemporalRuntime(log);
  const connection = await NativeConnection.connect({ address });
  defer(() => connection.close());
  const client = new Client({ connection, namespace });

  const plane = await openControlPlane({
    folder: folder.path,
    embedded: true,
    settings: settings.control,
    temporal: { client, address, namespace },
    log,
  });
  defer(() => plane.close());
  const keys = await plane.bootstrapLocal(folder.keys.read());
  folder.keys.write(keys);
  const url = await plane.listen('127.0.0.1', ports.api);
  folder.ports.write({ ...ports, api: Number(new URL(url).port) });

  const worker = await createControlWorker(plane, connection, namespace);
  const working = worker.run();
  defer(() => {
    worker.shutdown();
    return working;
  });
  const stopping = new AbortController();
  const scheduling = keepSchedules(plane, stopping.signal);
  defer(() => {
    stopping.abort();
    return scheduling;
  });
  const endpoint = { url, key: keys.runner };
  const runner = options.withRunner
    ? await startRunner({
        home,
        endpoint,
        settings: settings.runner,
        honoursOverrides: true,
        holdsOff: lifetime !== 'temporary',
        log,
      })
    : undefined;
  defer(() => runner?.stop());

  const temporalUi = uiPort === undefined ? undefined : `http://127.0.0.1:${uiPort}`;
  const notice = { url, pid: process.pid, temporalAddress: address, temporalUi, lifetime };
  folder.notice.write(notice);
  defer(() => rmSync(folder.notice.path, { force: true }));
  return { notice, keys, runner, running: Promise.all([working, runner?.running]) };
}
