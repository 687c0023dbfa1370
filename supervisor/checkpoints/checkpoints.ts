import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { messageOf } from '../../shared/errors.ts';
import { SandboxLost } from '../sandboxes/sandbox.ts';
import { sendLeftovers } from './outbox.ts';
import type { CheckpointJob, RepositoryCheckpoints } from './repository-checkpoints.ts';
import type { WatchedCheckout } from './watched-checkout.ts';

/** A checkpoint that failed is tried again only after this many times its duration, since it will likely fail again. */
const BACK_OFF = 10;
const LAST_SEND_TRIES = 3;
/** What sending a checkpoint may take on a busy machine. */
const SENDING_MS = 3000;

/**
 * Work that one checkpoint just missed is safe once the next has arrived, so taking both and sending must fit in the
 * interval. Half of the interval is always a pause, so that slow checkpoints leave the agent its CPU.
 */
export function pauseAfter(tookMs: number, intervalMs: number): number {
  return Math.max(intervalMs / 2, intervalMs - 2 * tookMs - SENDING_MS);
}

/** Carries the work in a build's checkouts to the control plane. Nothing here fails a claim. */
export class Checkpoints {
  readonly repositories: RepositoryCheckpoints[];
  readonly #job: CheckpointJob;
  readonly #ended = new AbortController();
  readonly #noted = new Set<string>();
  #following: Promise<unknown> = Promise.resolve();
  #hasKeptFolder = false;

  constructor(job: CheckpointJob, repositories: RepositoryCheckpoints[]) {
    this.#job = job;
    this.repositories = repositories;
  }

  /** Takes and sends one of each repository within each interval, until `stop`. */
  follow(intervalMs: number): void {
    const { signal } = this.#ended;
    const follow = async (one: RepositoryCheckpoints): Promise<void> => {
      let pauseMs = pauseAfter(0, intervalMs);
      while (await sleep(pauseMs, true, { signal }).catch(() => false)) {
        const startedAt = Date.now();
        try {
          await one.take(signal);
          pauseMs = pauseAfter(Date.now() - startedAt, intervalMs);
        } catch (error) {
          pauseMs = Math.max(intervalMs, BACK_OFF * (Date.now() - startedAt));
          if (!signal.aborted) this.#noteOnce(one, 'a checkpoint failed', error);
        }
        one.send().catch((error: unknown) => this.#noteOnce(one, 'a checkpoint was refused', error));
      }
    };
    this.#following = Promise.all(this.repositories.map(follow));
  }

  async stop(): Promise<void> {
    this.#ended.abort();
    await this.#following;
  }

  /** A checkout that a checkpoint cannot hold whole is copied to the job folder. Rejects only with `SandboxLost`. */
  async takeLast(): Promise<void> {
    await this.stop();
    await Promise.all(
      this.repositories.map(async (one) => {
        const leftOut = await one
          .take()
          .catch((error: unknown) => this.#unlessLost(one, 'the last checkpoint failed', error));
        if (leftOut === 0) return;
        await this.#keep(one.checkout).catch((error: unknown) =>
          this.#unlessLost(one, 'its checkout was not kept whole', error),
        );
      }),
    );
  }

  /** Waits for a control plane that is away. What that refuses stays in the job folder, for the runner to send later. */
  async deliver(): Promise<void> {
    const { api, claim, folder, signal } = this.#job;
    const delivered = await Promise.all(
      this.repositories.map(async (one) => {
        for (let tries = 0; tries < LAST_SEND_TRIES; tries++) {
          const refusal = await one.close().catch((error: unknown) => error);
          if (refusal === undefined) return true;
          this.#noteOnce(one, 'the last checkpoint was refused', refusal);
        }
        return false;
      }),
    );
    // A supervisor that died may have left one that no newer one has replaced.
    if (!delivered.includes(false))
      await sendLeftovers(this.#job, folder).catch((error: unknown) =>
        this.#job.note(`An earlier checkpoint was refused. ${messageOf(error)}`),
      );
    if (!this.#hasKeptFolder) return;
    await api
      .call('PUT /v1/claims/:claim/kept-folder', { params: { claim }, body: { path: folder.kept }, signal })
      .catch((error: unknown) =>
        this.#job.note(`The item was not told of ${folder.kept}: ${messageOf(error)}`),
      );
  }

  /** The folder is private, and tar writes nothing outside it. */
  async #keep(checkout: WatchedCheckout): Promise<void> {
    const cwd = join(this.#job.folder.kept, checkout.repository.name);
    await mkdir(cwd, { recursive: true, mode: 0o700 });
    const tar = execa('tar', ['-x', '--no-same-owner', '--no-same-permissions', '-f', '-'], {
      cwd,
      stdout: 'ignore',
    });
    const results = await Promise.allSettled([
      checkout.writeArchive(tar.stdin).finally(() => tar.stdin.end()),
      tar,
    ]);
    this.#hasKeptFolder = true;
    this.#job.note(`${checkout.repository.name}: its checkout is kept in ${cwd}.`);
    for (const result of results) if (result.status === 'rejected') throw result.reason;
  }

  #unlessLost(one: RepositoryCheckpoints, what: string, error: unknown): void {
    if (error instanceof SandboxLost) throw error;
    this.#noteOnce(one, what, error);
  }

  #noteOnce({ checkout }: RepositoryCheckpoints, what: string, error: unknown): void {
    const subject = `${checkout.repository.name}: ${what}`;
    if (!this.#noted.has(subject)) this.#job.note(`${subject}. ${messageOf(error)}`);
    this.#noted.add(subject);
  }
}
