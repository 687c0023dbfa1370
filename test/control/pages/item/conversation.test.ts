import { afterAll, describe, expect, test } from 'vitest';
import { AWAITING_ANSWER } from '../../../../shared/claims/reason.ts';
import { MAX_ATTACHMENT_BYTES } from '../../../../shared/limits.ts';
import { hasChromium, useChromium } from '../../../support/browser.ts';
import { startTestPlane } from '../../../support/control-plane.ts';
import { faultsOf, follow, logIn, mainText, noticeText, press } from '../harness.ts';
import { PICTURE, row, runClaim, textOf, widthOf, words } from './seed.ts';

const file = (name: string, content: string | Buffer) => ({
  name,
  mimeType: 'text/plain',
  buffer: Buffer.from(content),
});

describe.skipIf(!hasChromium())('talking to a build', async () => {
  const plane = await startTestPlane();
  const { url, member, runner, activities, newItem } = plane;
  afterAll(plane.stop);
  const newPage = useChromium();

  async function open({ item }: { item: number }, options = {}) {
    const page = await newPage(options);
    return { page, complaints: await logIn(page, member, item) };
  }

  test('a running build reads as a conversation, which a member steers without being disturbed', async () => {
    const work = await newItem();
    const claim = await runClaim(plane, work);
    await claim.begin('claude');
    const call = { type: 'tool_use', id: 'a', name: 'Bash', input: { command: 'npm test' } };
    await claim.say('s', [
      row('user', { type: 'text', text: 'The brief' }),
      words('I run the <b>tests</b>.'),
      row('assistant', call),
    ]);
    const { page, complaints } = await open(work);
    expect(await textOf(page, '#feed')).toMatch(
      /^Prompt\s+Agent\s+I run the <b>tests<\/b>\.\s+Bash npm test running$/,
    );

    const box = page.getByLabel('Tell the agent');
    await box.fill('Use cents');
    await press(page, 'Send');
    expect(await noticeText(page)).toBe('Posted. The agent gets it after its current tool call.');
    expect(await textOf(page, '#feed')).toMatch(/running\s+admin.*waiting for the agent\s+Use cents$/s);
    expect(await faultsOf(page, 'running')).toEqual([]);

    await box.fill('Half a thought');
    await page.locator('#steer-files').setInputFiles(file('a.txt', 'a'));
    await box.press('Control+ArrowLeft');
    const { y } = (await box.boundingBox())!;
    const { messages } = await runner.call('GET /v1/claims/:claim/inbox', { params: claim.params });
    await runner.call('POST /v1/claims/:claim/inbox', {
      params: claim.params,
      body: { read: messages.map(({ id }) => id) },
    });
    const steps = Array.from({ length: 10 }, (_, at) => words(`Step ${at}`));
    await claim.say('s', [row('user', { type: 'tool_result', tool_use_id: 'a', content: 'ok' }), ...steps]);
    await page.getByText('Step 9').waitFor();
    expect(await textOf(page, '#feed')).toMatch(
      /npm test\s+admin.*the agent has it in claim 1\s+Use cents\s+Agent\s+Step 0/s,
    );
    const [feed, last] = [
      await page.locator('#feed').boundingBox(),
      await page.getByText('Step 9').boundingBox(),
    ];
    expect(last!.y).toBeLessThan(feed!.y + feed!.height);
    expect((await box.boundingBox())!.y).toBe(y);

    await claim.fail('exit_status', 'It exited with 1.');
    await page.locator('#running').waitFor({ state: 'detached' });
    await page.keyboard.type('new ');
    expect(await box.inputValue()).toBe('Half a new thought');
    expect(await page.locator('#steer-files').inputValue()).toContain('a.txt');
    expect(complaints).toEqual([]);
  });

  test("a command's output stands in for a transcript, and each comment says what becomes of it", async () => {
    const work = await newItem(undefined, { automations: true });
    const claim = await runClaim(plane, work);
    await claim.begin('command');
    await claim.print('command.log', 'compiling\n');
    const { page } = await open(work, { javaScriptEnabled: false });
    await page.getByLabel('Your comment').fill('A remark');
    await press(page, 'Comment');
    await page.getByLabel('Tell the agent').fill('Do as my remark says');
    await press(page, 'Send');
    expect(await noticeText(page)).toMatch(/if it calls "outerlayer inbox"\. Otherwise an amend does\.$/);
    expect(await textOf(page, '#feed')).toMatch(
      /^compiling.*no agent was asked\s+A remark.*waiting for the agent/s,
    );

    await press(page, 'Cancel');
    await activities.release(claim.ref, { status: 'cancelled' });
    await page.reload();
    expect(await textOf(page, '#verdict')).toMatch(/1 comment waits for an agent\..*Ask for a build/s);
    expect(await textOf(page, '#conversation')).toMatch(/no agent was asked.*no agent gets it yet/s);

    const next = await runClaim(plane, work);
    await next.begin('command');
    await page.reload();
    expect(await textOf(page, '#conversation')).toMatch(/the agent has it in claim 2\s+Do as my remark says/);
    expect(await mainText(page)).not.toContain('comment waits');
  });

  test('a comment also waits after a cancel in Temporal', async () => {
    const work = await newItem(undefined, { automations: true });
    const claim = await runClaim(plane, work);
    await claim.begin('claude');
    await member.call('POST /v1/items/:item/comments', { params: work.params, body: { body: 'Use cents' } });
    await activities.release(claim.ref, { status: 'cancelled' });
    const { page } = await open(work);
    expect(await textOf(page, '#verdict')).toMatch(/^The build was cancelled.*1 comment waits for an agent/s);
  });

  test('a question stands at the top, and takes an answer only as it was read', async () => {
    const work = await newItem();
    const claim = await runClaim(plane, work);
    await claim.begin('claude');
    const { page } = await open(work);
    await claim.ask('Round `up` or down?');
    await page.getByLabel('Your answer').fill('Down');
    expect(await textOf(page, '#verdict')).toMatch(/^Claim 1 \(build\) waits for the answer/);
    expect(await faultsOf(page, 'question-running')).toEqual([]);

    await claim.ask('And in which currency?');
    await page.locator('#question', { hasText: 'currency' }).waitFor();
    await press(page, 'Answer');
    expect([await mainText(page), await page.getByLabel('What you typed').inputValue()]).toEqual([
      expect.stringContaining('asked more since'),
      'Down',
    ]);
    await follow(page, 'Back to the page');
    await page.locator('#answer-files').setInputFiles(file('rule.txt', 'Round down'));
    await press(page, 'Answer');
    expect(await noticeText(page)).toBe('Answered. The agent goes on.');
    expect(await textOf(page, '#conversation')).toMatch(/Down\s+rule\.txt/);
    expect(await page.locator('#question').count()).toBe(0);
  });

  test('a question that outlasts its claim is a wait, until it is answered or withdrawn', async () => {
    const work = await newItem(undefined, { automations: true });
    async function askAndLeave() {
      const claim = await runClaim(plane, work);
      await claim.begin('claude');
      await claim.ask('Round up or down?');
      await claim.fail(AWAITING_ANSWER, 'The agent asked.');
    }
    await askAndLeave();
    const { page } = await open(work, { javaScriptEnabled: false });
    expect(await mainText(page)).toMatch(/The agent asks\s+Round up or down\?.*Waiting for an answer/s);
    expect(await mainText(page)).not.toContain('cancelled');
    await page.goto(`${url}/factories/local`);
    expect(await textOf(page, `#item-${work.item}`)).toMatch(/Round up or down\?\s+waiting for an answer/);
    await page.goBack();
    await press(page, 'Cancel');
    expect(await noticeText(page)).toBe('The question is withdrawn.');
    expect(await textOf(page, '#verdict')).toMatch(/^The agent stopped at a question/);

    await askAndLeave();
    const scripted = (await open(work)).page;
    expect(await faultsOf(scripted, 'question-waiting')).toEqual([]);
    await page.reload();
    await page.getByLabel('Your answer').fill('Down');
    await press(page, 'Answer');
    expect(await noticeText(page)).toBe('Answered. The agent gets it next.');
    expect(await textOf(page, '#verdict')).toMatch(/^The question is answered/);
  });

  test('a new item takes files before its build, and refuses one that is too large', async () => {
    const work = await newItem();
    const large = file('film.mov', Buffer.alloc(MAX_ATTACHMENT_BYTES + 1));
    const count = async () => (await member.call('GET /v1/item-counts', { query: {} })).all;
    const before = await count();
    const { page } = await open(work, { javaScriptEnabled: false });
    await page.goto(`${url}/factories/local/new-item`);
    await page.getByLabel('Repository').selectOption(work.repository);
    await page.getByLabel('Title').fill('Match the mock-up');
    await page.getByLabel('Attach files').setInputFiles(large);
    await press(page, 'Create item');
    expect(await mainText(page)).toContain('No item was made. film.mov has more than 25 MiB.');
    expect([await page.getByLabel('Title').inputValue(), await count()]).toEqual([
      'Match the mock-up',
      before,
    ]);

    await page
      .getByLabel('Attach files')
      .setInputFiles([file('mock-up.svg', PICTURE), file('page.html', '<b>')]);
    await press(page, 'Create item');
    expect(await noticeText(page)).toMatch(/and asked for its build/);

    const { page: scripted, complaints } = await open(work);
    await scripted.goto(page.url());
    await expect.poll(() => widthOf(scripted, '#description img')).toBe(40);
    const reply = await scripted.request.get(
      url + (await scripted.getByText('page.html').getAttribute('href')),
    );
    expect(reply.headers()).toMatchObject({
      'content-type': 'text/plain; charset=utf-8',
      'content-security-policy': expect.stringMatching(/^sandbox;/),
    });
    await scripted.getByLabel('Your comment').fill('And this');
    await scripted.getByLabel('Attach files').setInputFiles(large);
    expect(await noticeText(scripted)).toMatch(/^Nothing is attached\. film\.mov has more than 25 MiB/);
    expect(await scripted.getByLabel('Attach files').inputValue()).toBe('');
    await scripted.getByLabel('Attach files').setInputFiles(file('other.svg', PICTURE));
    await press(scripted, 'Comment');
    await expect.poll(() => widthOf(scripted, '#conversation img')).toBe(40);
    expect(await faultsOf(scripted, 'attachments')).toEqual([]);
    expect(complaints).toEqual([]);
  });

  test('a comment with files that outlives its login comes back with its text', async () => {
    const work = await newItem();
    const { page } = await open(work);
    await page.getByLabel('Your comment').fill('See this');
    await page.getByLabel('Attach files').setInputFiles(file('a.txt', 'a'));
    await page.context().clearCookies();
    await press(page, 'Comment');
    await page.getByLabel('Member key').fill(plane.keys.member);
    await press(page, 'Log in');
    expect(await noticeText(page)).toContain('attach its files again');
    expect(await page.getByLabel('Your comment').inputValue()).toBe('See this');
    expect((await work.read()).attachments).toBeUndefined();
  });

  test('an item is paused and resumed, and built with a new session', async () => {
    const work = await newItem(undefined, { automations: true });
    const claim = await runClaim(plane, work);
    await claim.begin('claude');
    await claim.say('s', [words('Done')]);
    await claim.propose();
    await claim.succeed();
    const { page } = await open(work);
    await press(page, 'Pause');
    await page.getByLabel('Your comment').fill('Use cents');
    await press(page, 'Ask the agent');
    expect(await noticeText(page)).toContain('since the item is paused');
    expect(await textOf(page, '#verdict')).toMatch(/1 comment waits.*Paused by admin/s);
    expect(await faultsOf(page, 'paused')).toEqual([]);
    await follow(page, 'Work');
    expect(await textOf(page, `#item-${work.item}`)).toContain('paused by admin');
    expect(await faultsOf(page, 'list-paused')).toEqual([]);
    await page.goBack();
    await press(page, 'Resume');
    expect((await work.read()).paused).toBeUndefined();

    await press(page, 'Build with a new session');
    expect((await work.read()).claims[1]).toMatchObject({ fresh: true });
    expect(await textOf(page, '#claim-2')).toContain('new session');
  });
});
