import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';
import { expect } from 'vitest';
import type { Factory } from '../support/fleet.ts';
import type { TestRepository } from '../support/git.ts';
import { planOf } from './command.ts';
import { startAgain } from './faults.ts';
import type { hostFaults } from './host-faults.ts';
import { expectBuiltOnce, wasCutShort } from './invariants.ts';

export const CHECKPOINT_SECONDS = 10;
/** An interval, and time for the uploads that an outage has held up. */
const CALM_SECONDS = CHECKPOINT_SECONDS + 3;
const PATIENTLY = { interval: 1500, timeout: 15 * 60_000 };

export interface Scene {
  factory: Factory;
  hosts: ReturnType<typeof hostFaults>;
  /** For how long everything that a checkpoint passes through has been up. */
  calmSeconds: () => number;
  originOf(repository: string): TestRepository;
  workflowsOf: (factory: string, item: number) => Promise<object[]>;
  commentsOn(item: number): Promise<(string | undefined)[]>;
}

/** Does what a member would with an item whose build was asked for, until it is merged or closed, and checks each step. */
export async function followItem(scene: Scene, item: number) {
  const { factory, hosts } = scene;
  const { name, losesHost, rival, mergesItself } = planOf(factory.factory, item);
  const destroyedAt = losesHost ? await destroyHostAtWork(scene, item) : undefined;
  const { claims, repository, verdict, heads } = await finishBuild(scene, item);
  const origin = scene.originOf(repository);
  await expectBuiltOnce(factory, item, origin, hosts.struck.has(name));
  await expect
    .poll(() => scene.commentsOn(item), PATIENTLY)
    .toEqual([expect.stringContaining('sound holds')]);

  let lostSeconds: number | undefined;
  if (destroyedAt) {
    const clock = await origin.tryGit('show', `${heads[repository]}:items/${name}/clock`);
    const kept = clock.output
      .split('\n')
      .map(Number)
      .filter((at) => at < destroyedAt);
    lostSeconds = (destroyedAt - Math.max(...kept)) / 1000;
    expect.soft(lostSeconds, name).toBeLessThanOrEqual(CHECKPOINT_SECONDS);
  }

  const wantsToLand = rival !== undefined || mergesItself;
  const hasLanded = wantsToLand && verdict === 'pass' && (await land(scene, item, heads));
  if (wantsToLand && !hasLanded) {
    const rivalOnMain = await origin.tryGit('cat-file', '-e', `main:items/${factory.factory}-${rival}`);
    expect.soft(rivalOnMain.ok, `${name} has not landed, and not for its rival`).toBe(true);
  }
  if (!hasLanded) await factory.api.call('POST /v1/items/:item/close', { params: { item } });
  return {
    factory: factory.factory,
    item,
    name,
    origin,
    claims,
    hasLanded,
    isKeptOut: wantsToLand && !hasLanded,
    lostSeconds,
  };
}

/** No checkpoint can be stored during an outage, so the host lives until there has been none for a while. */
async function destroyHostAtWork({ factory, hosts, calmSeconds }: Scene, item: number) {
  const hasBegun = async () => (await factory.show(item)).findings.length > 0;
  await expect.poll(hasBegun, PATIENTLY).toBe(true);
  await sleep(1000 * (CALM_SECONDS + ((item / 20) % CHECKPOINT_SECONDS)));
  while (calmSeconds() < CALM_SECONDS) await sleep(500);
  // Its supervisor may have been killed first.
  if (hosts.struck.has(planOf(factory.factory, item).name)) return undefined;
  const at = await hosts.destroyHost(factory);
  await startAgain(factory.runners[0]!);
  return at;
}

async function finishBuild({ factory: { api, factory, show }, hosts, workflowsOf }: Scene, item: number) {
  const params = { item };
  async function isDone() {
    const { claims, question } = await show(item);
    const last = claims.at(-1);
    if (question) await api.call('POST /v1/items/:item/answer', { params, body: { text: `Blue ${item}` } });
    if (question || !last?.endedAt) return false;
    if (!hosts.struck.has(planOf(factory, item).name) || !wasCutShort(last)) return true;
    // No claim has taken over by itself.
    await api.call('POST /v1/items/:item/builds', { params });
    return false;
  }
  await expect
    .poll(isDone, PATIENTLY)
    .toBe(true)
    .catch(async (cause) => {
      const { name } = planOf(factory, item);
      const { claims, question } = await show(item);
      const state = {
        isStruck: hosts.struck.has(name),
        question,
        claims: claims.slice(-3),
        count: claims.length,
      };
      const details = inspect({ ...state, workflows: await workflowsOf(factory, item) }, { depth: 6 });
      throw new Error(`${name} has not ended: ${details}`, { cause });
    });
  return show(item);
}

async function land({ factory: { api, factory, show } }: Scene, item: number, heads: Record<string, string>) {
  const params = { item };
  if (planOf(factory, item).mergesItself)
    await api.call('PATCH /v1/items/:item', { params, body: { autoMerge: true } });
  else await api.call('POST /v1/items/:item/merge', { params, body: { heads, wait: false } });
  const outcome = async () => {
    const { state, leftQueue } = await show(item);
    return state === 'merged' || leftQueue;
  };
  await expect.poll(outcome, PATIENTLY).toBeDefined();
  return (await outcome()) === true;
}
