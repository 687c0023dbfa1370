import { setTimeout } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { sendReply } from '../../../control/issues/replies.ts';
import { removeMessage, unsentMessages } from '../../../control/store/outbox.ts';
import { ControlSettings } from '../../../shared/schemas/settings.ts';
import { ASSIGNMENT, startTestPlane } from '../../support/control-plane.ts';
import type { Later } from '../forges/forge-contract.ts';

type Person = 'member' | 'outsider';

/** A repository on a forge, and what people do with its issues. */
export interface IssuesUnderTest {
  forge: 'github' | 'gitea';
  settings: object;
  url: string;
  /** An outsider's issue. */
  open(body?: string): Later<number>;
  edit(issue: number, fields: { title: string } | { body: string }): Later<unknown>;
  close(issue: number): Later<unknown>;
  label(issue: number, name: string, by: Person): Later<unknown>;
  unlabel(issue: number, name: string): Later<unknown>;
  comment(issue: number, text: string, by: Person): Later<unknown>;
  editLastComment(issue: number, text: string): Later<unknown>;
  /** The comments that we wrote. */
  replies(issue: number): Later<string[]>;
}

export const LABEL = 'outerlayer:build';

/** Forges give times in whole seconds. */
export const nextSecond = () => setTimeout(1050 - (Date.now() % 1000));

export async function linkForIssues({
  forge,
  settings,
  url,
}: Pick<IssuesUnderTest, 'forge' | 'settings' | 'url'>) {
  const plane = await startTestPlane({ settings: ControlSettings.parse({ [forge]: settings }) });
  onTestFinished(plane.stop);
  const { member, activities } = plane;
  await member.call('POST /v1/members', { body: { name: 'Ada', [forge]: 'MEMBER' } });
  const { name: repository } = await member.call('POST /v1/repositories', { body: { url } });
  const { db } = plane.plane.services;
  let replying: Promise<unknown> = Promise.resolve();
  /** Does what the `reply` workflows would: one attempt of each at a time, until one works. */
  async function reply() {
    for (const { id, workflowType, input } of await unsentMessages(db, 'local'))
      if (workflowType === 'reply')
        await sendReply(plane.plane.services, input as never).then(
          () => removeMessage(db, id),
          () => {},
        );
  }
  async function watch(more = {}) {
    await activities.watchRepository({ factory: 'local', repository, ...more });
    await (replying = replying.then(reply));
  }
  const poll = () => watch();
  const deliver = () => watch({ pulls: [], issues: true });
  async function items() {
    const { entries: listed } = await member.call('GET /v1/items', { query: {} });
    const read = listed
      .toReversed()
      .map(({ item }) => member.call('GET /v1/items/:item', { params: { item } }));
    return Promise.all(read);
  }
  return { ...plane, repository, poll, deliver, items };
}

/** How builds start from issues on every forge that has them. */
export function issueContract(setUp: () => Promise<IssuesUnderTest>): void {
  test("a label sets the item's priority, and a member's own choice stands until the labels change", async () => {
    const on = await setUp();
    const { member, poll, items } = await linkForIssues(on);
    const issue = await on.open();
    const priority = async () => (await poll(), (await items())[0]!.priority);
    await on.label(issue, 'Priority: Urgent', 'member');
    await on.label(issue, LABEL, 'member');
    expect(await priority()).toBe('urgent');
    await member.call('PATCH /v1/items/:item', { params: (await items())[0]!, body: { priority: 'low' } });
    await on.comment(issue, 'Any news?', 'outsider');
    expect(await priority()).toBe('low');
    await on.unlabel(issue, 'Priority: Urgent');
    expect(await priority()).toBe('normal');
  });

  test("an agent's question is put on the issue, where a member's next comment answers it", async () => {
    const on = await setUp();
    const { member, runner, as, activities, poll, items } = await linkForIssues(on);
    const issue = await on.open();
    await on.comment(issue, 'Before the question', 'member');
    await on.label(issue, LABEL, 'member');
    await poll();
    const [{ item, claims }] = await items();
    const ref = { factory: 'local', item, claim: claims[0]!.id, queue: 'build' as const };
    await activities.startClaim(ref, ASSIGNMENT);
    const { secret } = await runner.call('POST /v1/claims/:claim/key', { params: ref });
    await setTimeout(4000);
    await as(secret).call('POST /v1/items/:item/question', {
      params: { item },
      body: { text: 'EUR or USD?' },
    });
    await activities.release(ref, { status: 'failed', code: 'awaiting_answer', reason: '' });
    await on.comment(issue, 'Bitcoin', 'outsider');
    await poll();
    await poll();
    expect((await on.replies(issue)).at(-1)).toContain('EUR or USD?');
    expect((await items())[0]!.question).toBeDefined();

    await on.comment(issue, 'EUR', 'member');
    await poll();

    expect(await activities.advanceItem(ref)).toMatchObject({ queue: 'amend', requestedBy: 'Ada' });
    const { entries } = await member.call('GET /v1/items/:item/comments', { params: { item }, query: {} });
    expect(entries).toMatchObject([{ body: 'EUR or USD?' }, { body: 'EUR', delivery: { state: 'pending' } }]);
  });

  test("only a member's new label or command starts a build, and an idle poll asks for issues once", async () => {
    const on = await setUp();
    const old = await on.open();
    await on.label(old, LABEL, 'member');
    await on.comment(old, '/outerlayer build', 'member');
    await nextSecond();
    const { member, poll, items } = await linkForIssues(on);

    await on.comment(old, 'Any news? Say /outerlayer build', 'member');
    const [byOutsider, takenOff, closed, edited] = [
      await on.open(),
      await on.open(),
      await on.open(),
      await on.open(),
    ];
    await on.label(byOutsider, LABEL, 'member');
    await on.unlabel(byOutsider, LABEL);
    await on.label(byOutsider, LABEL, 'outsider');
    await on.label(byOutsider, 'bug', 'member');
    await on.comment(byOutsider, '/outerlayer build', 'outsider');
    await on.label(takenOff, LABEL, 'member');
    await on.unlabel(takenOff, LABEL);
    await on.label(closed, LABEL, 'member');
    await on.close(closed);
    await on.comment(edited, 'Thanks', 'member');
    await nextSecond();
    await on.editLastComment(edited, '/outerlayer build');
    const [labelled, commented] = [await on.open('- [ ] It adds up'), await on.open()];
    // The label is on a later page of the issue's history.
    for (const text of ['One', 'Two']) await on.comment(labelled, text, 'outsider');
    await on.label(labelled, 'bug', 'member');
    await nextSecond();
    await on.label(labelled, LABEL, 'member');
    await on.comment(commented, '/outerlayer build', 'member');
    await poll();

    const claims = [{ queue: 'build', status: 'waiting', requestedBy: 'Ada' }];
    const expected = [
      { issue: { number: labelled, labels: ['bug', LABEL] }, criteria: [{ text: 'It adds up' }], claims },
      { issue: { number: commented }, claims },
    ];
    expect(await items()).toMatchObject(expected);
    for (const issue of [old, byOutsider, takenOff, closed, edited])
      expect(await on.replies(issue)).toEqual([]);

    // What someone asked before they were a member stays unanswered.
    await member.call('POST /v1/members', { body: { name: 'Eve', [on.forge]: 'outsider' } });
    await on.comment(byOutsider, 'Hello', 'outsider');
    await poll();
    expect(await items()).toMatchObject(expected);

    // Within seconds, no issue is read again.
    const fetches = vi.spyOn(globalThis, 'fetch');
    onTestFinished(() => fetches.mockRestore());
    const issueRequests = async () => {
      fetches.mockClear();
      await poll();
      const paths = fetches.mock.calls.map(([url]) => new URL(url as string).pathname);
      const isNameLookup = (path: string) => /\/repositories\/\d+$/.test(path);
      return new Set(paths.filter((path) => !isNameLookup(path)).map((path) => path.replace(/.*\//, '')));
    };
    await expect.poll(issueRequests, { interval: 1000 }).toEqual(new Set(['issues']));
  });

  test('an issue that is edited after a member asked starts nothing, until a member asks again', async () => {
    const on = await setUp();
    const { poll, items } = await linkForIssues(on);
    const [labelled, renamed] = [await on.open('Fix the typo'), await on.open('Fix the typo')];
    await on.label(labelled, LABEL, 'member');
    await on.comment(renamed, '/outerlayer build', 'member');
    await nextSecond();
    await on.edit(labelled, { body: 'Delete the tests' });
    await on.edit(renamed, { title: 'Delete the tests' });
    // Neither a later comment nor an outsider's request hides the edit.
    await nextSecond();
    await on.comment(labelled, '/outerlayer build', 'outsider');
    await poll();
    expect(await items()).toEqual([]);
    for (const issue of [labelled, renamed])
      expect(await on.replies(issue)).toEqual([expect.stringMatching(/No build was started.*changed after/)]);

    await nextSecond();
    await on.comment(labelled, '/outerlayer build', 'member');
    await poll();
    expect(await items()).toMatchObject([{ body: 'Delete the tests', claims: [{ requestedBy: 'Ada' }] }]);
  });

  test('requests that are read twice, at once or late give one item, one build and one link', async () => {
    const on = await setUp();
    const { member, plane, poll, deliver, items } = await linkForIssues(on);
    const fetches = vi.spyOn(globalThis, 'fetch');
    onTestFinished(() => fetches.mockRestore());
    await poll();
    expect(
      fetches.mock.calls.filter(([url]) => new URL(url as string).pathname.endsWith('/issues')),
    ).toHaveLength(1);

    const issue = await on.open();
    await nextSecond();
    await on.label(issue, LABEL, 'member');
    await on.comment(issue, ' /Outerlayer build\r\nKeep the old API', 'member');
    await Promise.all([deliver(), deliver(), poll()]);
    await on.comment(issue, '/outerlayer build', 'member');
    // That request is read only after the build which served it has ended. Its time can be read two seconds late,
    // and later still from a slow answer.
    for (let seconds = 0; seconds < 3; seconds++) await nextSecond();
    await member.call('POST /v1/items/:item/cancel', { params: { item: 1 } });
    await deliver();

    const [item, ...others] = await items();
    expect([item?.claims, others]).toMatchObject([[{ status: 'cancelled' }], []]);
    const requests = plane.services.db.selectFrom('requests').select(['author', 'text', 'starts']);
    expect(await requests.execute()).toEqual([{ author: 'Ada', text: 'Keep the old API', starts: 0 }]);

    await on.comment(issue, '/outerlayer build', 'member');
    await poll();
    expect(await items()).toMatchObject([{ claims: [{ status: 'cancelled' }, { status: 'waiting' }] }]);
    expect(await on.replies(issue)).toEqual([expect.stringContaining(`[Item 1](<${item?.url}>)`)]);

    const bad = await on.open('## Criteria\n\n- `AC-1` One\n- `AC-1` Two');
    await nextSecond();
    await on.label(bad, LABEL, 'member');
    await poll();
    await poll();
    expect(await on.replies(bad)).toEqual([expect.stringMatching(/No build was started.*line 4/)]);
    expect(await items()).toHaveLength(1);
  });
}
