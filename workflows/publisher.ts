import { condition, isCancellation } from '@temporalio/workflow';
import type { ItemRef } from '../shared/temporal/contracts.ts';
import { control } from './control.ts';

/**
 * Keeps an item's evidence comments up to date, beside the item's main loop: a forge that is slow or
 * rate-limited delays the comment and no claim.
 */
export class Publisher {
  #stale = false;
  #writing = false;

  constructor(ref: ItemRef) {
    this.#run(ref).catch((error: unknown) => {
      if (!isCancellation(error)) throw error;
    });
  }

  get idle(): boolean {
    return !this.#stale && !this.#writing;
  }

  refresh(): void {
    this.#stale = true;
  }

  async #run(ref: ItemRef): Promise<never> {
    for (;;) {
      await condition(() => this.#stale);
      this.#stale = false;
      this.#writing = true;
      await control.publishEvidence(ref);
      this.#writing = false;
    }
  }
}
