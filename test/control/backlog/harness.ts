import { onTestFinished } from 'vitest';
import { unsentMessages } from '../../../control/store/outbox.ts';
import { ASSIGNMENT, hostCheck, startTestPlane } from '../../support/control-plane.ts';
import { TestRepository, type Files } from '../../support/git.ts';

export type Backlog = Awaited<ReturnType<typeof startBacklog>>;

/** A control plane of the test's own, with these repositories, and the test as its runner. */
export async function startBacklog(names = ['acme/app'], files: Files = hostCheck('unit'), options = {}) {
  const plane = await startTestPlane(options);
  onTestFinished(plane.stop);
  const { member, runner, activities, queues, as } = plane;
  const { db } = plane.plane.services;
  const origins = Object.fromEntries(names.map((name) => [name, TestRepository.create(files)]));
  for (const [name, { folder }] of Object.entries(origins))
    await member.call('POST /v1/repositories', { body: { url: folder, name, alone: true } });

  const read = (item: number) => member.call('GET /v1/items/:item', { params: { item } });
  const advance = (item: number) => activities.advanceItem({ factory: 'local', item });
  const create = async (fields: object = {}, by = member) =>
    (await by.call('POST /v1/items', { body: { repository: names[0]!, title: 'A change', ...fields } })).item;
  const edit = (item: number, body: object, by = member) =>
    by.call('PATCH /v1/items/:item', { params: { item }, body });
  const list = async (query: object = {}) => (await member.call('GET /v1/items', { query })).entries;

  /** Offers the item's next claim to the runner. */
  async function offer(item: number) {
    const { claim, queue } = (await advance(item))!;
    const ref = { factory: 'local', item, claim, queue };
    return { ref, outcome: await activities.startClaim(ref, ASSIGNMENT) };
  }

  async function start(item: number) {
    const { ref, outcome } = await offer(item);
    if (outcome.status !== 'succeeded') throw new Error(JSON.stringify(outcome));
    const params = { claim: ref.claim };
    const { repository } = await read(item);
    const origin = origins[repository]!;
    return {
      ref,
      params,
      key: async () => as((await runner.call('POST /v1/claims/:claim/key', { params })).secret),
      spend: (usd: number) =>
        runner.call('PUT /v1/claims/:claim/model-use', {
          params,
          body: { build: { usd, complete: true, tokens: {} } },
        }),
      push(more: Files = {}) {
        const branch = `outerlayer/local/${item}`;
        origin.git('checkout', ...(origin.branches().includes(branch) ? [] : ['-b']), branch);
        origin.commit({ [`${item}.txt`]: crypto.randomUUID(), ...more });
        origin.git('checkout', 'main');
      },
      /** Each planned check gets this result. */
      async finish(result: 'pass' | 'fail' = 'pass') {
        const { checks } = await activities.fixHeads(ref);
        const body = result === 'pass' ? { result } : { result, reason: 'It exited with 1.' };
        for (const name of checks)
          await runner.call('PUT /v1/claims/:claim/results/:name', { params: { ...params, name }, body });
        await activities.release(ref, { status: 'succeeded' });
        await advance(item);
        await queues.settled();
      },
    };
  }

  async function build(item: number, result: 'pass' | 'fail' = 'pass', usd = 0) {
    const claim = await start(item);
    if (usd > 0) await claim.spend(usd);
    claim.push();
    await claim.finish(result);
  }

  async function merge(item: number) {
    const { heads } = await read(item);
    await member.call('POST /v1/items/:item/merge', { params: { item }, body: { heads, anyway: 'No wait' } });
    await queues.settled();
    await advance(item);
  }

  /** The items whose workflows were signalled since the last call. */
  async function woken() {
    const messages = await unsentMessages(db, 'local');
    await db.deleteFrom('outbox').where('workflowId', 'like', 'item/%').execute();
    return [...new Set(messages.flatMap(({ input }) => input.item ?? []))].sort((a, b) => a - b);
  }

  /** A member whose key has these permissions alone. */
  async function narrowMember(name: string, permissions: string[]) {
    await member.call('POST /v1/members', { body: { name } });
    return as(
      (await member.call('POST /v1/keys', { body: { kind: 'member', name, member: name, permissions } }))
        .secret,
    );
  }

  return {
    ...plane,
    db,
    origins,
    read,
    advance,
    create,
    edit,
    list,
    offer,
    start,
    build,
    merge,
    woken,
    narrowMember,
  };
}
