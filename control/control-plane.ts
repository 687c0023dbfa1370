import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { FastifyInstance } from 'fastify';
import { startTracing, tracer } from '../shared/tracing/tracing.ts';
import { bootstrapLocal, type LocalKeys } from './accounts/bootstrap.ts';
import { createServer, listen } from './api/server.ts';
import { Mirrors } from './forges/mirrors.ts';
import { openReceivers } from './notifications/receivers.ts';
import { transact, type Services } from './services.ts';
import { OutboxSender } from './outbox-sender.ts';
import { RevisionWatch } from './revision-watch.ts';
import { openRecords } from './store/open-records.ts';
import { now } from './store/values.ts';
import { repairWorkList } from './store/work-list.ts';
import { openForges } from './forges/registry.ts';
import { openBlobStore } from './blobs/registry.ts';
import { createPageRouter, mountPages } from './pages/mount.ts';

export type { LocalKeys };

export interface ControlPlaneOptions extends Pick<
  Services,
  'embedded' | 'settings' | 'temporal' | 'isReady' | 'log'
> {
  /** Holds the mirrors, and the records unless they are in PostgreSQL. */
  folder: string;
  databaseUrl?: string | undefined;
}

export interface ControlPlane {
  services: Services;
  /** The API and the pages. Hooks can be added until `listen`. */
  server: FastifyInstance;
  /** Returns the API's URL. */
  listen(host: string, port: number): Promise<string>;
  /** Creates the factory `local` and its keys. A key in `known` that still works is kept. */
  bootstrapLocal(known?: LocalKeys): Promise<LocalKeys>;
  close(): Promise<void>;
}

export async function openControlPlane({
  folder,
  databaseUrl,
  ...options
}: ControlPlaneOptions): Promise<ControlPlane> {
  startTracing('outerlayer-control', (problem) => options.log.warn(problem));
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const mirrors = new Mirrors(join(folder, 'mirrors'));
  const forges = await openForges(options.settings, mirrors);
  const receivers = await openReceivers(options.settings.notify);
  const db = await openRecords(folder, databaseUrl, options.log);
  const blobs = await openBlobStore(db, options.settings.blobs).catch(async (error: unknown) => {
    await db.destroy();
    throw error;
  });
  const outbox = new OutboxSender(db, options.temporal, options.log);
  const publicUrl = options.settings.publicUrl?.replace(/\/+$/, '') ?? '';
  const services: Services = {
    ...options,
    publicUrl,
    db,
    mirrors,
    outbox,
    revisions: new RevisionWatch(db),
    forges,
    blobs,
    receivers,
    startedAt: now(),
  };
  await repairWorkList(db, (write) => transact(services, write));
  const toPages = createPageRouter(services);
  const server = createServer(services, toPages);
  mountPages(server, toPages);
  return {
    services,
    server,
    async listen(host, port) {
      const url = await listen(server, host, port);
      services.publicUrl ||= url;
      return url;
    },
    bootstrapLocal: (known) => transact(services, (tx) => bootstrapLocal(tx, known)),
    async close() {
      await Promise.all([server.close(), outbox.close(), tracer.flush()]);
      await db.destroy();
    },
  };
}
