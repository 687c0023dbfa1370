import { rmSync } from 'node:fs';
import { pino, type Logger } from 'pino';
import { Failure } from '../../shared/errors.ts';
import type { Settings } from '../../shared/schemas/settings.ts';
import type { Lock } from '../../shared/system/lock.ts';
import { fullDiskProblem } from './full-disk.ts';
import { freePort } from './ports.ts';
import type { Runner } from '../runner/runner.ts';
import { keepTemporalRunning } from './keep-temporal-running.ts';
import { launchOpenly, type Launch } from './launch.ts';
import { LogFile } from './log-file.ts';
import { installMissingPrograms } from './missing-programs.ts';
import { behindFront } from './owner-only/front.ts';
import { privateLaunch } from './owner-only/private-launch.ts';
import type { Defer } from './services.ts';
import { StackFolder, type StackKeys, type StackInfo } from './stack-folder.ts';

export interface StackOptions {
  home: string;
  /** From `StackFolder.tryLock`. The stack releases it when it stops, or fails to start. */
  lock: Lock;
  settings: Settings;
  lifetime: StackInfo['lifetime'];
  withRunner: boolean;
  /** Without it, the port of the last start or any free one. */
  port?: number | undefined;
}

export interface Stack {
  info: StackInfo;
  keys: StackKeys;
  runner: Runner | undefined;
  /** Rejects when a worker breaks down. */
  running: Promise<unknown>;
  /** Builds go on in their supervisors, and the next stack attaches to them. */
  stop(): Promise<void>;
}

const USUAL_PORTS = { api: 7420, ui: 7421 };

/** Temporal, the control plane on SQLite and a runner, for this account alone. A failed start leaves nothing running. */
export async function startStack(options: StackOptions): Promise<Stack> {
  const folder = new StackFolder(options.home);
  const log = pino({}, new LogFile(folder.logFile));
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
  const { lifetime } = options;
  rmSync(folder.info.path, { force: true });
  const full = fullDiskProblem(options.home);
  if (full) throw new Failure(`${full} Free some space, and try again.`);
  const last = folder.ports.read();
  const usual = lifetime === 'temporary' || options.port === 0 ? undefined : USUAL_PORTS.api;
  const ports = {
    api: options.port || (await freePort(usual, last?.api)),
    temporal: await freePort(last?.temporal),
  };
  const uiPort =
    lifetime === 'temporary'
      ? undefined
      : await freePort(ports.api === USUAL_PORTS.api ? USUAL_PORTS.ui : undefined, last?.ui);

  installMissingPrograms();
  const place = { folder: folder.path, port: ports.temporal, uiPort };
  const launch = options.settings.control.trustLocalAccounts
    ? launchOpenly
    : await behindFront(await privateLaunch(), place, defer);
  // These modules take about as long to load as Temporal takes to start (test/bench/start-up.bench.ts), so the
  // two overlap. Loading blocks this process, so it comes second. A failure to load is thrown again below.
  const launchAndLoad: Launch = (...args) =>
    launch(...args).finally(() => import('./services.ts').catch(() => undefined));
  const temporal = await keepTemporalRunning(place, launchAndLoad, log);
  defer(() => temporal.stop());
  const { address } = temporal;
  const { startServices } = await import('./services.ts');
  const { url, ...services } = await startServices(
    { ...options, folder, address, port: ports.api, log },
    defer,
  );
  folder.ports.write({ ...ports, api: Number(new URL(url).port), ui: uiPort ?? last?.ui });

  const temporalUi = uiPort === undefined ? undefined : `http://127.0.0.1:${uiPort}`;
  const info = { url, pid: process.pid, temporalAddress: address, temporalUi, lifetime };
  folder.info.write(info);
  defer(() => rmSync(folder.info.path, { force: true }));
  return { info, ...services };
}
