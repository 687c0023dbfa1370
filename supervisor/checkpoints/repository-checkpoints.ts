import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { Failure, hasCode } from '../../shared/errors.ts';
import type { Mirror } from '../../shared/git/mirror.ts';
import { PackTooLarge } from '../../shared/git/object-folder.ts';
import { counted, cut, oneLine, printable } from '../../shared/text.ts';
import type { JobFolder } from '../job/job-folder.ts';
import { SandboxLost } from '../sandboxes/sandbox.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { Chain } from './chain.ts';
import { send, unsentFile, type Sender, type Unsent } from './outbox.ts';
import type { WatchedCheckout } from './watched-checkout.ts';

/** What checkpoints need of their claim. A runner supplies it too, for a supervisor that has died. */
export interface CheckpointJob extends Sender {
  folder: JobFolder;
  redactor: Redactor;
  note(line: string): void;
}

/** A full disk must not cost the work. */
const MEMORY = '/dev/shm';

/** The checkpoints of one repository. Taking one and sending it are apart, so that an outage keeps no sandbox alive. */
export class RepositoryCheckpoints {
  readonly checkout: WatchedCheckout;
  readonly #job: CheckpointJob;
  readonly #mirror: Mirror;
  #chain: Chain | undefined;
  /** Chains that were replaced, and whose checkpoint may still be on its way. */
  #replaced: Chain[] = [];
  /** What the newest checkpoint was made from. Undefined while there is no work and nothing to say so about. */
  #state: string | undefined;
  #newest: { unsent: Unsent; chain: Chain | undefined } | undefined;
  #mayHoldWork: Promise<boolean> | undefined;
  #savedAtMs = 0;
  #sending: Promise<unknown> = Promise.resolve();

  constructor(job: CheckpointJob, checkout: WatchedCheckout, mirror: Mirror) {
    this.#job = job;
    this.checkout = checkout;
    this.#mirror = mirror;
  }

  /** From now on, having no work is news too, since it says that an earlier claim's is dealt with. */
  supersedeEarlier(): void {
    this.#state ??= 'earlier';
  }

  /** Once the command has ended, the answer is asked for only once. */
  mayHoldWork(whileRunning?: AbortSignal): Promise<boolean> {
    return whileRunning
      ? this.checkout.mayHoldWork(whileRunning)
      : (this.#mayHoldWork ??= this.checkout.mayHoldWork());
  }

  /**
   * Saves the checkout's state on the host if it has changed. Returns how many files that leaves out. `signal` aborts when
   * the command ends, so the last checkpoint has none.
   */
  async take(signal?: AbortSignal): Promise<number> {
    const { objects } = this.checkout;
    const onDisk = (): Promise<number> =>
      this.#take(signal, join(this.#job.folder.checkpoints, 'objects'), objects);
    const hadChain = this.#chain !== undefined;
    return onDisk()
      .catch((error: unknown) => {
        // The agent may have removed or pruned what the chain builds on.
        if (!hadChain || error instanceof SandboxLost || signal?.aborted) throw error;
        return onDisk();
      })
      .catch((error: unknown) => {
        const mayBeFullDisk =
          error instanceof Failure ? !(error instanceof PackTooLarge) : hasCode(error, 'ENOSPC');
        if (signal || !mayBeFullDisk) throw error;
        const inMemory = join(MEMORY, `outerlayer-${crypto.randomUUID()}`);
        return this.#take(signal, inMemory, `${inMemory}-made`).finally(() =>
          this.checkout.remove(`${inMemory}-made`),
        );
      });
  }

  /** Resolves when the control plane has the newest checkpoint, and rejects if it refuses. */
  send(): Promise<void> {
    const sent = this.#sending.then(async () => {
      const newest = this.#newest;
      if (newest) await send(this.#job, newest.unsent, newest.chain?.sent);
      if (newest?.chain) newest.chain.sent = newest.unsent.query.commit;
      if (this.#newest !== newest) return;
      this.#newest = undefined;
      if (newest) rmSync(unsentFile(this.#job.folder, this.checkout.repository.name).path, { force: true });
      for (const chain of this.#replaced.splice(0)) await chain.onHost.remove();
    });
    this.#sending = sent.catch(() => {});
    return sent;
  }

  /** Removes the host's copy, once all is sent. */
  close(): Promise<void> {
    this.#endChain();
    return this.send();
  }

  async #take(signal: AbortSignal | undefined, onHost: string, inSandbox: string): Promise<number> {
    const { checkout } = this;
    const { name } = checkout.repository;
    if (!this.#chain && !(await this.mayHoldWork(signal))) return (this.#noteNoWork(0), 0);
    if (this.#chain?.isLong && !this.#newest) this.#endChain();
    try {
      const chain = (this.#chain ??= await this.#startChain(onHost, inSandbox));
      const report = await checkout.save(chain.inSandbox, { fetch: !signal, signal });
      const { commit, from, leftOut, largest } = report;
      const state = JSON.stringify([commit, from, leftOut]);
      if (!signal && leftOut > 0)
        this.#job.note(
          `${name}: the checkpoint lacks ${counted(leftOut, 'file')}, too large or unreadable: ${this.#shown(largest.join(', '))}`,
        );
      if (commit === undefined) this.#noteNoWork(leftOut);
      else if (state !== this.#state) {
        const { details, pack, masked } = await chain.copy({ commit, from }, signal);
        for (const place of masked) this.#job.note(`${name}: the checkpoint has asterisks for ${place}.`);
        this.#note(state, { ...details, leftOut }, { pack, chain });
      }
      return leftOut;
    } catch (error) {
      // An aborted step leaves the chain as it was.
      if (!signal?.aborted) this.#endChain();
      throw error;
    }
  }

  async #startChain(parent: string, inSandbox: string): Promise<Chain> {
    await this.checkout.remove(inSandbox);
    const onHost = `${parent}-${crypto.randomUUID()}`;
    return Chain.start(this.checkout, {
      mirror: this.#mirror,
      redactor: this.#job.redactor,
      onHost,
      inSandbox,
    });
  }

  #endChain(): void {
    if (this.#chain) this.#replaced.push(this.#chain);
    this.#chain = undefined;
  }

  #noteNoWork(leftOut: number): void {
    const state = `nothing but ${leftOut}`;
    if (this.#chain) this.#chain.sent = undefined;
    if (this.#state !== state && (this.#state !== undefined || leftOut > 0))
      this.#note(state, { leftOut }, {});
  }

  #note(
    state: string,
    details: Partial<Unsent['query']>,
    { pack, chain }: { pack?: Unsent['pack']; chain?: Chain },
  ): void {
    const repository = this.checkout.repository.name;
    // The host's clock may be set back.
    this.#savedAtMs = Math.max(Date.now(), this.#savedAtMs + 1);
    const unsent = {
      query: { ...details, repository, savedAt: new Date(this.#savedAtMs).toISOString() },
      pack,
    };
    this.#state = state;
    this.#newest = { unsent, chain };
    try {
      unsentFile(this.#job.folder, repository).write(unsent);
    } catch (error) {
      // The file is only for when this process is gone.
      if (!hasCode(error, 'ENOSPC')) throw error;
    }
  }

  #shown(names: string): string {
    return cut(oneLine(printable(this.#job.redactor.text(names))), 2000);
  }
}
