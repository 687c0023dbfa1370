import { once } from 'node:events';
import { setFlagsFromString } from 'node:v8';
import { Client } from '@temporalio/client';
import type { Logger } from 'pino';
import { openControlPlane } from '../../control/control-plane.ts';
import { allClients, type TemporalLink } from '../../control/namespaces.ts';
import { restartPolling } from '../../control/polling/start.ts';
import { UsageError } from '../../shared/errors.ts';
import type { ControlSettings } from '../../shared/schemas/settings.ts';
import { connectToTemporal, readTemporalSettings } from '../temporal-connection.ts';
import { installTemporalRuntime } from '../temporal-runtime.ts';
import { prepareNamespace } from './prepare-namespace.ts';
import { createWorkers } from './workers.ts';

export interface ServeOptions {
  /** Holds the mirrors. */
  folder: string;
  databaseUrl: string;
  host: string;
  port: number;
  /** Where runners reach Temporal, when that is not where this process does. */
  advertiseTemporal?: string | undefined;
  settings: ControlSettings;
  signal: AbortSignal;
  log: Logger;
}

/** Runs a control plane on PostgreSQL and an outside Temporal, until aborted. Any number can run at once. */
export async function serve(options: ServeOptions): Promise<void> {
  const { folder, databaseUrl, host, port, settings, signal, log } = options;
  const { namespace = 'default', options: connecting } = await readTemporalSettings();
  if (!connecting.address) throw new UsageError("Set TEMPORAL_ADDRESS to Temporal's host and port.");
  installTemporalRuntime(log);
  const connection = await connectToTemporal(connecting);
  const clients = Object.entries(settings.namespaces).map(
    ([factory, own]) => [factory, new Client({ connection, namespace: own })] as const,
  );
  const temporal: TemporalLink = {
    client: new Client({ connection, namespace }),
    namespace,
    address: options.advertiseTemporal ?? connecting.address,
    outside: { tls: Boolean(connecting.tls), clients: new Map(clients) },
  };
  const namespaces = allClients(temporal).map((client) => client.options.namespace);
  await Promise.all(namespaces.map((name) => prepareNamespace(connection, name, log)));
  const plane = await openControlPlane({ folder, databaseUrl, embedded: false, settings, temporal, log });
  try {
    const workers = await createWorkers(plane, connection);
    const url = await plane.listen(host, port);
    await restartPolling(plane.services, signal);
    // On a machine with much memory, V8 would let the heap grow to four times what is in use before it collects.
    setFlagsFromString('--heap-growing-percent=50');
    log.info({ url, namespaces }, 'The control plane is ready');
    const stopped: Promise<unknown> = signal.aborted ? Promise.resolve() : once(signal, 'abort');
    await Promise.all(workers.map((worker) => worker.runUntil(stopped)));
  } finally {
    await plane.close();
  }
  await connection.close();
}
