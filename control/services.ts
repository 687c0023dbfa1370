import type { Logger } from 'pino';
import type { ControlSettings } from '../shared/schemas/settings.ts';
import type { Mirrors } from './forges/mirrors.ts';
import type { TemporalLink } from './namespaces.ts';
import type { OutboxSender } from './outbox-sender.ts';
import type { RevisionWatch } from './revision-watch.ts';
import type { Db, Tx } from './store/database.ts';
import { lockItem } from './store/items.ts';
import { isDeadlock } from './store/outages.ts';
import { hasQueuedMessages } from './store/outbox.ts';
import type { ItemRow, Time } from './store/tables.ts';
import type { Receiver } from './notifications/receivers.ts';
import type { Forges } from './forges/registry.ts';
import type { BlobStore } from './blobs/blob-store.ts';

/** The dependencies of the routes and the activities. */
export interface Services {
  db: Db;
  blobs: BlobStore;
  forges: Forges;
  mirrors: Mirrors;
  outbox: OutboxSender;
  revisions: RevisionWatch;
  /** Those of `control.notify`. */
  receivers: Receiver[];
  /** The runner shares this machine and its account, so a local path and `overrides` make sense. */
  embedded: boolean;
  settings: ControlSettings;
  temporal: TemporalLink;
  /** The base URL of the pages: `control.publicUrl`, or else the address that the server listens on. */
  publicUrl: string;
  startedAt: Time;
  /** For a process that has more to start once the control plane listens. Until it is true, `/healthz` fails. */
  isReady?: () => boolean;
  log: Logger;
}

const MAX_DEADLOCKS = 5;

/**
 * Commits `write`, and then starts sending the messages that it queued. Two items can lock the same
 * repositories in opposite orders, so `write` may be undone and run again.
 */
export async function transact<Result>(
  services: Services,
  write: (tx: Tx) => Promise<Result>,
): Promise<Result> {
  for (let deadlocks = 0; ; deadlocks++) {
    try {
      const { tx, result } = await services.db
        .transaction()
        .execute(async (begun) => ({ tx: begun, result: await write(begun) }));
      if (hasQueuedMessages(tx)) services.outbox.wake();
      return result;
    } catch (error) {
      if (!isDeadlock(error) || deadlocks === MAX_DEADLOCKS) throw error;
    }
  }
}

export function changeItem<Result>(
  services: Services,
  id: string,
  write: (tx: Tx, item: ItemRow) => Promise<Result>,
): Promise<Result> {
  return transact(services, async (tx) => write(tx, await lockItem(tx, id)));
}
