import { once } from 'node:events';
import { connect } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { Failure, UsageError } from '../../shared/errors.ts';
import { findHostNode } from '../../shared/system/host-node.ts';
import { findProgram, packageFile } from '../../shared/system/package-files.ts';
import { SEARCH_ATTRIBUTES } from '../../shared/temporal/search-attributes.ts';
import { LogFile } from './log-file.ts';
import { launchOpenly, type Launch, type TemporalProcess, type TemporalServerOptions } from './launch.ts';

export interface TemporalServer extends TemporalProcess {
  address: string;
}

export const EMBEDDED_NAMESPACE = 'default';

/** The defaults suit a large cluster. On one machine they add 70 ms to an activity and a second to a timer. */
const DYNAMIC_CONFIG = [
  'history.transferProcessorMaxPollRPS=1000',
  'history.timerProcessorMaxPollRPS=1000',
  'history.timerProcessorMaxTimeShift="10ms"',
  'matching.numTaskqueueReadPartitions=1',
  'matching.numTaskqueueWritePartitions=1',
  'system.enableActivityEagerExecution=true',
  'frontend.enableServerVersionCheck=false',
];

/** Starts Temporal's single-process server on loopback, and resolves when it takes connections. */
export async function startTemporalServer(
  options: TemporalServerOptions,
  launch: Launch = launchOpenly,
): Promise<TemporalServer> {
  const program = findProgram('temporal');
  if (!program) {
    throw new UsageError(
      'The `temporal` program is not on the PATH. Install the Temporal CLI, version 1.6 or later.',
    );
  }
  const logFile = join(options.folder, 'temporal.log');
  const command = [...(await commandFor(program)), ...serverArguments(options)];
  const server = await launch(command, options, new LogFile(logFile));
  const hasExited = server.exited.then(() => true);
  while (!(await accepts(options.port))) {
    if (await Promise.race([hasExited, sleep(15, false)])) {
      await server.stop();
      throw new Failure(`Temporal did not start. Its log is ${logFile}.`);
    }
  }
  return { ...server, address: `127.0.0.1:${options.port}` };
}

/**
 * As it starts, Temporal hashes the program that the kernel ran. Its own is 600 MB, which makes that three
 * quarters of the start, so the copy that set-up installed is run through the system's small loader.
 */
async function commandFor(program: string): Promise<string[]> {
  if (!program.startsWith(packageFile('.tools'))) return [program];
  const loader = (await findHostNode().catch(() => undefined))?.loader;
  if (!loader) return [program];
  const { failed } = await execa(loader, ['--verify', program], { reject: false });
  return failed ? [program] : [loader, program];
}

function serverArguments({ folder, port, uiPort }: TemporalServerOptions): string[] {
  return [
    ['server', 'start-dev', '--ip', '127.0.0.1', '--port', String(port), '--log-level', 'error'],
    // Temporal reads the database's path as a URL, so `#`, `?` and `%` in the home's path would break a whole one.
    ['--db-filename', 'temporal.db', '--sqlite-pragma', 'journal_mode=WAL'],
    // No such file exists. It keeps the account's own out, and shows in a list of processes whose server this is.
    ['--env-file', join(folder, 'temporal.yaml')],
    uiPort === undefined ? ['--headless'] : ['--ui-port', String(uiPort)],
    ...Object.entries(SEARCH_ATTRIBUTES).map(([name, type]) => ['--search-attribute', `${name}=${type}`]),
    ...DYNAMIC_CONFIG.map((value) => ['--dynamic-config-value', value]),
  ].flat();
}

/** A gRPC server speaks first. A bare connection proves nothing, since Temporal tries the port before it serves. */
async function accepts(port: number): Promise<boolean> {
  const socket = connect(port, '127.0.0.1');
  try {
    await once(socket, 'data', { signal: AbortSignal.timeout(1000) });
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}
