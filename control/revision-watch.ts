/** Holds hosts' requests until somebody else changes their item. One query looks at all the items, however many requests wait. */
import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Db } from './store/database.ts';
import { revisionForHost } from './store/items.ts';

const LOOK_MS = 400;
const ITEMS_AT_ONCE = 1000;

export class RevisionWatch {
  readonly #db: Db;
  /** Each look emits an item's revision under its id. */
  readonly #items = new EventEmitter().setMaxListeners(0);
  #isLooking = false;

  constructor(db: Db) {
    this.#db = db;
  }

  /** Returns the item's revision once that is past `known`, or else after `ms`. */
  next(item: string, known: number, ms: number): Promise<number> {
    return new Promise((resolve) => {
      const answer = (revision: number): void => {
        clearTimeout(timer);
        this.#items.off(item, hear);
        resolve(revision);
      };
      const hear = (revision: number): unknown => revision > known && answer(revision);
      const timer = setTimeout(answer, ms, known).unref();
      this.#items.on(item, hear);
      void this.#keepLooking();
    });
  }

  async #keepLooking(): Promise<void> {
    if (this.#isLooking) return;
    this.#isLooking = true;
    while (this.#items.eventNames().length > 0) {
      await sleep(LOOK_MS, undefined, { ref: false });
      // While the store is away, the requests run out their time.
      await this.#look(this.#items.eventNames() as string[]).catch(() => {});
    }
    this.#isLooking = false;
  }

  async #look(ids: string[]): Promise<void> {
    while (ids.length > 0) {
      const part = ids.splice(0, ITEMS_AT_ONCE);
      const rows = await this.#db
        .selectFrom('items')
        .select(['id', 'revision', 'hostWrites'])
        .where('id', 'in', part)
        .execute();
      for (const row of rows) this.#items.emit(row.id, revisionForHost(row));
    }
  }
}
