import { Failure } from '../../../shared/errors.ts';
import type { RefList } from '../../../shared/git/refs.ts';
import { checkOut, type Checkout } from '../../checkout/checkout.ts';
import { isLarge } from '../../checkout/seed.ts';
import type { JobContext } from '../../claim/context.ts';
import type { PreparedSandbox } from '../../environment/snapshots/prepared-sandboxes.ts';
import { unneededOf } from '../../environment/unneeded.ts';
import type { Gateway } from '../../gateway/gateway.ts';
import { timeLimit } from '../../time-limit.ts';

/** A sandbox in which nothing but our own git commands has run. */
export interface Cloned {
  started: PreparedSandbox;
  /** What it has of this checkout already. */
  stateOf(checkout: Checkout): Promise<Checkout['existing']>;
}

/** The checks' sandbox before the first check. It clones the large repositories while the build runs, and then what was pushed. */
export class EarlySandbox {
  readonly #claim: JobContext;
  readonly #log: string;
  /** By repository: the commit of its checkout, and the mirror's refs before that was made. */
  readonly #clones = new Map<string, { commit: string; refs: RefList }>();
  #ready: Promise<Cloned | undefined>;

  constructor(claim: JobContext, starting: Promise<PreparedSandbox>, log: string) {
    this.#claim = claim;
    this.#log = log;
    this.#ready = starting.then((started) => ({ started, stateOf: (one) => this.#stateOf(one) }));
    this.#clone(() => largeCheckouts(claim));
  }

  /** Undefined after a failure, which costs only the head start. */
  get ready(): Promise<Cloned | undefined> {
    return this.#ready;
  }

  followPushes(gateway: Gateway): void {
    const claim = this.#claim;
    const pushed = claim.sources.flatMap((source) => {
      const commit = gateway.lastPush(source.repository.name);
      return commit === undefined ? [] : [{ ...source, commit }];
    });
    this.#clone(async () => {
      await Promise.all(pushed.map((one) => claim.fetch(one, [one.commit])));
      return pushed;
    });
  }

  #clone(find: () => Promise<Checkout[]>): void {
    const { job } = this.#claim;
    this.#ready = this.#ready
      .then(async (early) => {
        if (!early) return undefined;
        try {
          for (const checkout of await find()) await this.#checkOut(early.started, checkout);
          return early;
        } catch (error) {
          await early.started.close();
          throw error;
        }
      })
      .catch((error: unknown) => {
        if (!job.stopping.aborted)
          job.logs.note(`the checks' sandbox could not be started early: ${String(error)}`);
        return undefined;
      });
  }

  async #checkOut({ sandbox }: PreparedSandbox, checkout: Checkout): Promise<void> {
    const { settings, job } = this.#claim;
    const { repository, mirror, commit } = checkout;
    const refs = await mirror.refs();
    const early = { ...checkout, isEarly: true, existing: await this.#stateOf(checkout) };
    const limit = timeLimit(settings.build.setupMinutes, 'build.setupMinutes');
    const outcome = await checkOut(sandbox, [early], limit, job.logs.open(this.#log));
    if (outcome.status === 'failed') throw new Failure(outcome.reason);
    this.#clones.set(repository.name, { commit, refs });
  }

  async #stateOf({ repository, mirror, commit }: Checkout): Promise<Checkout['existing']> {
    const clone = this.#clones.get(repository.name);
    if (!clone) return undefined;
    return clone.commit === commit && clone.refs === (await mirror.refs()) ? 'current' : 'behind';
  }
}

async function largeCheckouts(claim: JobContext): Promise<Checkout[]> {
  const all = claim.sources.map((source) => ({ ...source, commit: source.repository.start }));
  const unneeded = await unneededOf(claim, all, {});
  const checkouts = await Promise.all(
    all.map(async (one) =>
      !unneeded.includes(one.repository.name) && (await isLarge(one.mirror)) ? [one] : [],
    ),
  );
  return checkouts.flat();
}
