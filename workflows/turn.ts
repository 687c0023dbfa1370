import { CancellationScope, condition, defineSignal, setHandler } from '@temporalio/workflow';
import { DEFAULT_PRIORITY_KEY } from '../shared/priority.ts';
import type { Turn } from '../shared/temporal/contracts.ts';

/** From the item's workflow to its waiting claim. */
export const turnChangedSignal = defineSignal<[Turn]>('turnChanged');

export function isSameTurn(one: Turn | undefined, other: Turn | undefined): boolean {
  return one?.priorityKey === other?.priorityKey && one?.heldFor === other?.heldFor;
}

/** Follows a claim's turn. Temporal cannot move a task that waits, so the claim asks again when its turn changes. */
export class TurnTaker {
  #turn: Turn;
  #taken: Turn | undefined;

  constructor(first: Turn = { priorityKey: DEFAULT_PRIORITY_KEY }) {
    this.#turn = first;
    setHandler(turnChangedSignal, (turn) => {
      if (!isSameTurn(turn, this.#turn)) this.#turn = turn;
    });
  }

  /** Calls `ask` with each turn, and cancels it at the next, until it has answered. */
  async take<Answer extends object>(ask: (turn: Turn) => Promise<Answer> | undefined): Promise<Answer> {
    for (;;) {
      const turn = (this.#taken = this.#turn);
      const scope = new CancellationScope();
      const changed = (): Promise<undefined> => condition(() => this.#turn !== turn).then(() => undefined);
      const answer = await scope
        .run(() => Promise.race([ask(turn) ?? [], changed()].flat()))
        .finally(() => scope.cancel());
      if (answer) return answer as Answer;
    }
  }

  /** Ends early if the turn has changed since it was taken. */
  async pause(ms: number, summary: string): Promise<void> {
    await condition(() => this.#turn !== this.#taken, ms, { summary });
  }
}
