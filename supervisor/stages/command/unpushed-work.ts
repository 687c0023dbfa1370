import { mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { failed } from '../../../shared/claims/failed.ts';
import { Failure, messageOf } from '../../../shared/errors.ts';
import { MAX_PATCH_BYTES } from '../../../shared/limits.ts';
import type { Patch } from '../../../shared/schemas/items.ts';
import type { Failed } from '../../../shared/temporal/contracts.ts';
import { counted, cut, oneLine, printable } from '../../../shared/text.ts';
import type { ClaimJob } from '../../claim/claim-job.ts';
import type { Sandbox } from '../../sandboxes/sandbox.ts';
import { maskPatch } from './mask-patch.ts';
import type { EarlierWork } from './prompt.ts';
import type { WatchedCheckout } from './watched-checkout.ts';

/** Sees to it that what an agent made ends up on its branch or in a patch, and that the next agent gets the patch. */
export class UnpushedWork {
  readonly #job: ClaimJob;
  readonly #sandbox: Sandbox;
  readonly #checkouts: WatchedCheckout[];
  #earlier: EarlierWork[] = [];
  #withWork: WatchedCheckout[] = [];

  constructor(job: ClaimJob, sandbox: Sandbox, checkouts: WatchedCheckout[]) {
    this.#job = job;
    this.#sandbox = sandbox;
    this.#checkouts = checkouts;
  }

  /** Applies the patches of earlier claims to the checkouts. Call it between set-up and the command. */
  async restore(patches: Patch[]): Promise<EarlierWork[]> {
    const restored = await Promise.all(
      this.#checkouts.map(async (checkout) => {
        await this.#tolerating(
          `${checkout.name}: git cannot list what set-up changed.`,
          checkout.markBaseline(),
        );
        const patch = patches.find(({ repository, current }) => current && repository === checkout.name);
        return patch ? this.#restore(checkout, patch) : [];
      }),
    );
    this.#earlier = restored.flat();
    return this.#earlier;
  }

  /**
   * Finds the checkouts with unpushed work, once the command has ended. With `pushUntil`, it also pushes their
   * commits, and says why if any were not pushed.
   */
  async find(pushUntil: AbortSignal | undefined): Promise<Failed | undefined> {
    const found = await Promise.all(
      this.#checkouts.map(async (one) => ((await one.mayHoldWork()) ? one : [])),
    );
    this.#withWork = found.flat();
    if (!pushUntil) return undefined;
    let failure: Failed | undefined;
    for (const checkout of this.#withWork) {
      const note = `${checkout.name}: its commits were not pushed.`;
      const pushing = checkout.push(pushUntil).catch((error: unknown) => {
        failure ??= failed('push_failed', this.#job.redactor.text(`${note} ${messageOf(error)}`));
        throw error;
      });
      const said = await this.#tolerating(note, pushing);
      if (said) this.#job.logs.note(`${checkout.name}: ${said}`);
    }
    return failure;
  }

  /**
   * Saves the remaining work as patches, once pushes are closed. Returns the uploads, which wait for a control
   * plane that is away.
   */
  async save({ hasSucceeded }: { hasSucceeded: boolean }): Promise<{ uploaded: Promise<unknown> }> {
    const uploads: Promise<unknown>[] = [];
    for (const checkout of this.#checkouts) {
      const { name } = checkout;
      const left = this.#withWork.includes(checkout)
        ? await this.#tolerating(`${name}: what was not pushed could not be saved.`, this.#collect(checkout))
        : { patch: Buffer.alloc(0), leftOut: 0 };
      if (!left) continue;
      // An empty patch says that the earlier one is dealt with.
      const settlesEarlier = this.#earlier.some(
        (one) => one.repository === name && (one.isApplied || hasSucceeded),
      );
      if (left.patch.length === 0 && left.leftOut === 0 && !settlesEarlier) continue;
      const upload = this.#job.api.call('PUT /v1/claims/:claim/patch', {
        params: this.#job.params,
        query: { repository: name, leftOut: left.leftOut },
        body: left.patch,
      });
      uploads.push(this.#tolerating(`${name}: its patch is only in the job's folder on this host.`, upload));
    }
    return { uploaded: Promise.all(uploads) };
  }

  async #restore(checkout: WatchedCheckout, { claim, repository }: Patch): Promise<EarlierWork> {
    const { api, spec, stopping, logs } = this.#job;
    const file = checkout.patchFile;
    const params = { item: spec.ref.item, claim };
    await this.#sandbox.put(
      file,
      await api.call('GET /v1/items/:item/claims/:claim/patch', {
        params,
        query: { repository },
        signal: stopping,
      }),
    );
    const applying = checkout.restore().then(() => true);
    const isApplied = await this.#tolerating(
      `${repository}: the patch of claim ${claim} does not apply.`,
      applying,
    );
    if (isApplied) logs.note(`${repository}: applied what claim ${claim} left unpushed.`);
    return { repository, file, isApplied: isApplied ?? false };
  }

  async #collect(checkout: WatchedCheckout): Promise<{ patch: Buffer; leftOut: number }> {
    const { redactor, logs, folder } = this.#job;
    const shown = (names: string): string => cut(oneLine(printable(redactor.text(names))), 2000);
    const collected = await checkout.collect();
    const { patch, withheld } = await maskPatch(collected.patch, redactor, checkout.mirror);
    for (const file of withheld) logs.note(`${checkout.name}: the patch lacks ${shown(file)}.`);
    if (collected.leftOut > 0) {
      logs.note(
        `${checkout.name}: the patch lacks ${counted(collected.leftOut, 'file')}, past its ${MAX_PATCH_BYTES / 2 ** 20} MiB or unreadable: ${shown(collected.largest.join(', '))}`,
      );
    }
    const leftOut = collected.leftOut + withheld.length;
    if (patch.length === 0) return { patch, leftOut };
    logs.note(`${checkout.name}: saved ${counted(patch.length, 'byte')} of work that was not pushed.`);
    const file = folder.patch(checkout.name);
    // A failed write is only logged, so that the patch reaches the control plane even on a full disk.
    await mkdir(dirname(file), { recursive: true })
      .then(() => writeFile(file, patch))
      .catch((error: unknown) => logs.note(`${file} was not written: ${messageOf(error)}`));
    return { patch, leftOut };
  }

  /**
   * Logs a `Failure` instead of throwing it, so that one checkout fails neither the claim nor the other
   * checkouts.
   */
  async #tolerating<Result>(note: string, work: Promise<Result>): Promise<Result | undefined> {
    try {
      return await work;
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      this.#job.logs.note(`${note} ${error.message}`);
      return undefined;
    }
  }
}
