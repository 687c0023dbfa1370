import { PassThrough } from 'node:stream';
import type { UnpushedReport } from '../../shared/claims/unpushed.ts';
import type { Mirror } from '../../shared/git/mirror.ts';
import { ObjectFolder, PackTooLarge } from '../../shared/git/object-folder.ts';
import { BRANCH_PREFIX, findRef } from '../../shared/git/refs.ts';
import { MAX_CHECKPOINT_BYTES } from '../../shared/limits.ts';
import type { Redactor } from '../secrets/redactor.ts';
import type { Unsent } from './outbox.ts';
import { SecretMasker } from './secret-masker.ts';
import type { WatchedCheckout } from './watched-checkout.ts';

const MAX_INCREMENTS = 100;
const MIN_RESTART_BYTES = 64 * 1024 * 1024;

export interface Copied extends Required<Pick<Unsent, 'pack'>> {
  details: { commit: string; from: string; commits: number; files: number };
  /** Where secrets were masked for the first time. */
  masked: string[];
}

/** A series of checkpoints of one checkout, each of which adds to the one before. The host keeps its own copy of them. */
export class Chain {
  readonly onHost: ObjectFolder;
  /** Its folder of objects in the sandbox. */
  readonly inSandbox: string;
  /** The newest of its commits that the control plane has. */
  sent: string | undefined;
  readonly #checkout: WatchedCheckout;
  readonly #masker: SecretMasker;
  #last: string | undefined;
  #increments = 0;
  #firstBytes = 0;
  #bytes = 0;

  private constructor(
    checkout: WatchedCheckout,
    onHost: ObjectFolder,
    inSandbox: string,
    redactor: Redactor,
  ) {
    this.#checkout = checkout;
    this.onHost = onHost;
    this.inSandbox = inSandbox;
    this.#masker = new SecretMasker(onHost, checkout.repository, redactor);
  }

  static async start(
    checkout: WatchedCheckout,
    {
      mirror,
      redactor,
      onHost,
      inSandbox,
    }: { mirror: Mirror; redactor: Redactor; onHost: string; inSandbox: string },
  ): Promise<Chain> {
    return new Chain(checkout, await ObjectFolder.make(mirror, onHost), inSandbox, redactor);
  }

  /** Whether it holds so many outdated objects that a new chain should take its place. */
  get isLong(): boolean {
    return (
      this.#increments >= MAX_INCREMENTS || this.#bytes > Math.max(MIN_RESTART_BYTES, 3 * this.#firstBytes)
    );
  }

  /** Brings the objects that are new in this commit out of the sandbox, checks them and masks their secrets. */
  async copy(
    report: Required<Pick<UnpushedReport, 'from'>> & { commit: string },
    signal?: AbortSignal,
  ): Promise<Copied> {
    const { onHost } = this;
    const { base, start, defaultBranch } = this.#checkout.repository;
    const { from } = report;
    const known = [base, start, ...(this.#last ? [this.#last, `${this.#last}^@`] : [])];
    const pack = new PassThrough();
    const revisions = [report.commit, from, ...known.map((one) => `^${one}`)];
    // The host's refusal ends the stream, which fails the step in the sandbox too.
    const [added, written] = await Promise.allSettled([
      onHost.add(pack, MAX_CHECKPOINT_BYTES).finally(() => pack.destroy()),
      this.#checkout.writePack(this.inSandbox, revisions, { stdout: pack, signal }).finally(() => pack.end()),
    ]);
    const failures = [added, written].flatMap((one) =>
      one.status === 'rejected' ? [one.reason as Error] : [],
    );
    if (failures.length > 0) throw failures.find((one) => one instanceof PackTooLarge) ?? failures.at(-1);
    this.#bytes = await onHost.packedBytes();
    if (this.#bytes > MAX_CHECKPOINT_BYTES) throw new PackTooLarge(MAX_CHECKPOINT_BYTES);
    const { commit, places } = await this.#masker.mask(report);
    this.#last = report.commit;
    if (this.#increments++ === 0) this.#firstBytes = this.#bytes;

    const main = findRef(await onHost.mirror.refs(), BRANCH_PREFIX + defaultBranch) ?? base;
    const [commits, files] = await Promise.all([
      onHost.line('rev-list', '--count', `${commit}^1`, '--not', from, base, main),
      onHost.line('diff-tree', '-r', '--name-only', `${commit}^1`, commit),
    ]);
    return {
      details: { commit, from, commits: Number(commits), files: files.match(/.+/g)?.length ?? 0 },
      pack: {
        mirror: onHost.mirror.folder,
        objects: onHost.variables.GIT_OBJECT_DIRECTORY,
        published: [base, main],
      },
      masked: places,
    };
  }
}
