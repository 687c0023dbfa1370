import { afterAll, describe, expect, test } from 'vitest';
import { hasChromium, useChromium } from '../../../support/browser.ts';
import { hostCheck, startTestPlane } from '../../../support/control-plane.ts';
import { judgeCheck } from '../../../support/judge.ts';
import { faultsOf, follow, logIn, mainText, noticeText, press } from '../harness.ts';
import { flaggedItem, runClaim, textOf } from './seed.ts';

const MARKUP = `"'><img src=x onerror=alert(1)></span></textarea> @name | \u001b\u202e`;
const AS_TEXT = MARKUP.replace(/[\u001b\u202e]/g, '\ufffd');

describe.skipIf(!hasChromium())("an item's page", async () => {
  const plane = await startTestPlane();
  const { url, keys, member, runner, activities, newItem } = plane;
  afterAll(plane.stop);
  const newPage = useChromium();

  async function open({ item }: { item: number }, options = {}) {
    const page = await newPage(options);
    return { page, complaints: await logIn(page, member, item) };
  }

  test('puts each criterion beside its ruling, tests and proof, takes acceptances, and marks a ruling out of date', async () => {
    const work = await flaggedItem(plane);
    const { page, complaints } = await open(work);
    expect(await textOf(page, '#verdict')).toMatch(
      /^Flagged: 4 checks failed.*It exited with 1.*Ask the agent to fix it/s,
    );
    expect(await textOf(page, '#criterion-AC-1')).toMatch(
      /^pass AC-1\s+The cart shows its total.*The test adds two prices.*cart\.test\.js.*pass AC-1 sums two prices.*total\.svg/s,
    );
    expect(await textOf(page, '#criterion-AC-2')).toMatch(/^fail AC-2.*No test has an empty cart/s);
    const picture = page.locator('#criterion-AC-1 img');
    await expect.poll(() => picture.evaluate((image: HTMLImageElement) => image.naturalWidth)).toBe(40);
    expect(await textOf(page, '#checks')).toMatch(/cart\.js:1 unused.*rounds down\s+Expected 3, got 4/s);
    expect(await textOf(page, '#description')).toMatch(/Add the total.*Sums the prices/s);
    expect(await textOf(page, '#cost')).toMatch(/Of claim 1.*\s3\s.*\s1,200\s+30\s+0\s+0\s+\$1\.25/s);
    expect(await faultsOf(page, 'item-flagged')).toEqual([]);

    for (const viewport of [{ width: 390, height: 500 }, page.viewportSize()!]) {
      await page.setViewportSize(viewport);
      await page.locator('#contents').getByText('Checks').click();
      const [bar, heading] = await Promise.all(
        ['#contents', '#checks > h2'].map((one) => page.locator(one).boundingBox()),
      );
      expect(heading!.y).toBeGreaterThanOrEqual(bar!.y + bar!.height);
    }

    // By keyboard alone, and with a comment half written.
    await page.getByLabel('Your comment').fill('Half a thought');
    for (const name of ['AC-2', 'rounds down', 'tests:new']) {
      await page.locator('summary', { hasText: new RegExp(`^Accept the \\w+ ${name}`) }).press('Enter');
      await page.locator('input:focus').waitFor();
      await page.keyboard.type('Agreed');
      await Promise.all([page.waitForEvent('load'), page.keyboard.press('Enter')]);
      expect(await noticeText(page)).toBe(`Accepted ${name}.`);
    }
    expect(await textOf(page, '#criterion-AC-2')).toMatch(
      /^accepted AC-2.*No test has an empty cart.*Accepted by admin: Agreed/s,
    );
    expect(await textOf(page, '#verdict')).toMatch(/^Flagged: 1 check failed/);
    expect(await page.getByLabel('Your comment').inputValue()).toBe('Half a thought');

    work.push();
    await member.call('POST /v1/items/:item/refresh', { params: work.params });
    await page.locator('#criterion-AC-1 h3', { hasText: 'out of date' }).waitFor();
    expect(await textOf(page, '#criterion-AC-1')).toMatch(
      /out of date Was: pass\. The test adds two prices.*in claim 1.*total\.svg out of date/s,
    );
    expect(await faultsOf(page, 'item-out-of-date')).toEqual([]);
    await Promise.all([page.waitForEvent('load'), page.locator('#verdict .primary').click()]);
    expect(await noticeText(page)).toBe('A rerun of the judge is queued.');
    expect((await work.read()).claims[1]).toMatchObject({ queue: 'amend', status: 'waiting' });
    expect(complaints).toEqual([]);
  });

  test('accepts only the failures that were shown when the form was opened, and never shows one as a pass', async () => {
    const work = await newItem({ '.outerlayer/tests.yaml': 'command: npm test' });
    const criteria = [{ id: 'AC-1', text: 'The fee is 90' }];
    await member.call('PUT /v1/items/:item/criteria', { params: work.params, body: { criteria } });
    async function fail(changes: Record<string, string> | undefined, reason: string, ...ids: string[]) {
      const claim = await runClaim(plane, work);
      await (changes ? claim.propose(changes) : activities.fixHeads(claim.ref));
      const items = ids.map((id) => ({ id, result: 'fail' as const, reason }));
      await claim.test({
        'tests:pass': { result: 'pass', items: [{ id: 'AC-1 fee', result: 'pass' }] },
        'tests:kept': { result: 'fail', code: 'tests_failed', items },
      });
      await claim.succeed();
    }
    await fail({ 'fee.js': '1' }, '95 == 90', 'AC-1 fee');
    const { page, complaints } = await open(work);
    await page.locator('summary', { hasText: 'Accept the row' }).click();
    const field = page.locator('input:focus');
    await field.fill('  ');
    await field.press('Enter');
    expect(await textOf(page, '.ask[open]')).toContain('Type a reason.');
    expect(await faultsOf(page, 'item-blank-reason')).toEqual([]);
    await field.fill('Agreed');
    for (const [changes, reason, refusal] of [
      [{ 'fee.js': '2' }, '80 == 90', 'it has moved'],
      [undefined, '70 == 90', 'now fails in another way'],
    ] as const) {
      await fail(changes, reason, 'AC-1 fee', 'other');
      await page.locator('#checks', { hasText: reason }).waitFor();
      await press(page, 'Accept');
      expect(await noticeText(page)).toContain(refusal);
      expect((await work.read()).verdict).toBe('flag');
    }

    await press(page, 'Accept');
    expect(await textOf(page, '#criterion-AC-1')).toMatch(
      /^accepted AC-1.*accepted AC-1 fee\s+70 == 90\s+Accepted by admin: Agreed/s,
    );
    expect(await page.locator(':is(#criterion-AC-1, [id="row-tests:kept"]) .good').count()).toBe(0);
    expect(await textOf(page, '#verdict')).toMatch(/^Pass: 2 checks passed; 2 failures accepted/);
    expect(await faultsOf(page, 'item-accepted')).toEqual([]);
    await press(page, 'Withdraw the acceptance of other');
    expect(await textOf(page, '#verdict')).toMatch(/^Flagged: .*; 1 failure accepted/);

    const { params } = work;
    const { heads } = await work.read();
    await member.call('POST /v1/items/:item/merge', { params, body: { heads, anyway: 'Urgent' } });
    await page.reload();
    expect(await textOf(page, '#verdict')).toMatch(/^Merged.*1 failure accepted/s);
    expect(complaints).toEqual([]);
  });

  test('links a ruling that was carried over to the claim and the log in which the judge made it', async () => {
    const work = await newItem(judgeCheck('judged'));
    const criteria = [{ id: 'AC-1', text: 'It sums' }];
    await member.call('PUT /v1/items/:item/criteria', { params: work.params, body: { criteria } });
    const first = await runClaim(plane, work);
    await first.propose({ 'cart.test.js': 'AC-1\n' });
    await first.judge('judged', [
      { id: 'AC-1', result: 'pass', reason: 'Asserted', tests: ['cart.test.js'] },
    ]);
    await first.succeed();
    const second = await runClaim(plane, work);
    await second.propose();
    await activities.concludeJudge(second.ref, 'judged');
    await second.succeed();

    const { page } = await open(work);
    expect(await textOf(page, '.ruling')).toMatch(/Asserted\s+By judged in claim 1 · carried over/);
    await follow(page, 'Log');
    expect([page.url(), await textOf(page, '#log')]).toEqual([
      expect.stringContaining(first.ref.claim),
      expect.stringContaining('ruled'),
    ]);
  });

  test("keeps a user's text as text, in every section", async () => {
    const [plain, marked] = [
      await flaggedItem(plane),
      await flaggedItem(plane, (text) => `${text}${MARKUP}`),
    ];
    const { page, complaints } = await open(plain);
    const elements = () =>
      page.locator('main *').evaluateAll((all) => all.map((one) => [one.tagName, one.getAttributeNames()]));
    const expected = await elements();
    await page.goto(`${url}/factories/local/items/${marked.item}`);

    expect(await elements()).toEqual(expected);
    const text = await mainText(page);
    const fields = [
      'its total',
      'Add the total',
      'the prices',
      'for review',
      'Rounding',
      'cart.js',
      'Use cents',
    ].concat([
      'in the cart',
      'a-model',
      'a stage',
      'rounds down',
      'got 4',
      'two prices',
      'empty cart',
      'with 1',
      'unused',
    ]);
    for (const field of fields) expect(text).toContain(field + AS_TEXT);
    expect(complaints).toEqual([]);
  });

  test('renders Markdown, with no script, no request and no link to a script', async () => {
    const { repository } = await newItem();
    const body = [
      '# Plan\n\n- [x] **Sum** the `prices` in README.md\n\n| a | b |\n| - | -: |\n| 1 | 2 |',
      '[site](https://example.invalid/a) ![shot](https://example.invalid/b.png) [bad](javascript:alert(1))',
      '<script>alert(1)</script> &#x202e; [form](/logout)',
    ].join('\n\n');
    const { item } = await member.call('POST /v1/items', { body: { repository, title: 'Cart', body } });
    await member.call('POST /v1/items/:item/comments', { params: { item }, body: { body } });
    const { page, complaints } = await open({ item });

    for (const section of ['#description', '#conversation']) {
      const shown = page.locator(`${section} .markdown`);
      expect(await shown.locator('h3, strong, code, td.right').allInnerTexts()).toEqual([
        'Plan',
        'Sum',
        'prices',
        '2',
      ]);
      expect(
        await shown.locator('[href], [src]').evaluateAll((all) => all.map((one) => one.getAttribute('href'))),
      ).toEqual(['https://example.invalid/a', 'https://example.invalid/b.png']);
      expect(await shown.innerText()).toMatch(/☑ Sum.*<script>alert\(1\)<\/script> \ufffd/s);
    }
    expect(await textOf(page, '#verdict')).toMatch(/^Not built yet/);
    expect(await faultsOf(page, 'item-new')).toEqual([]);
    expect(complaints).toEqual([]);
  });

  test('opens with the cause of a crash, and the lines of its log that show it', async () => {
    const work = await newItem();
    const claim = await runClaim(plane, work);
    await claim.stage('command');
    await claim.print('command.log', `${'working\n'.repeat(2000)}\x1b[31mTypeError: cart is null\x1b[0m\n`);
    await claim.fail('exit_status', 'The command exited with status 3.');
    const { page } = await open(work);
    expect(await textOf(page, '#verdict')).toMatch(
      /^The build failed\s+The command exited with status 3\.\s+(working\n)+TypeError: cart is null\s/,
    );
    expect(await textOf(page, '#verdict .primary')).toBe('Build again');
    expect(await faultsOf(page, 'item-crashed')).toEqual([]);

    const second = await runClaim(plane, work);
    await second.print('runner.log', 'provision\n');
    await second.print('setup.log', `npm error not found\n${'cleaning up\n'.repeat(2000)}`);
    await second.fail('environment_failed', 'Set-up failed.');
    await page.locator('#verdict', { hasText: /Set-up failed.*npm error not found/s }).waitFor();
  });

  test("links a failed check to that run's output, while a later run has a log of the same name", async () => {
    const work = await newItem({ ...hostCheck('unit'), ...hostCheck('silent') });
    const failure = { result: 'fail', code: 'exit_status' } as const;
    for (const output of ['first run', 'second run']) {
      const claim = await runClaim(plane, work);
      await claim.propose();
      await claim.check('unit', { ...failure, output });
      await claim.check('silent', failure);
      await claim.succeed();
    }
    const third = await runClaim(plane, work);
    await third.print('checks/unit.log', 'third run');
    await third.print('checks/silent.log', 'third run');
    const { page } = await open(work);

    expect(await page.locator('#row-silent a').count()).toBe(0);
    await follow(page, 'Output from claim 2');
    expect(await textOf(page, '#log')).toBe('second run');

    const { claims, rows } = await work.read();
    const { db } = plane.plane.services;
    for (const { report } of await db.selectFrom('results').select('report').execute()) {
      const asReleased = JSON.stringify({ ...JSON.parse(report), claim: undefined });
      await db.updateTable('results').set({ report: asReleased }).where('report', '=', report).execute();
    }
    expect((await work.read()).rows).toEqual(rows);
    await activities.publishEvidence({ factory: 'local', ...work.params });
    const { pullRequests } = await member.call('GET /v1/items/:item/pull-requests', { params: work.params });
    expect(pullRequests[0]!.comment).toContain(`--name checks/unit.log --claim ${claims[1]!.id}`);
  });

  test('follows a build to its verdict, and keeps the scroll position, focus, folds and typed text', async () => {
    const work = await newItem(hostCheck('unit'));
    await (await runClaim(plane, work)).fail('host_lost_for_good', 'The host was lost.');
    const claim = await runClaim(plane, work);
    await claim.stage('command');
    await claim.print('command.log', 'working\n');
    const waitingFor = 'The model is overloaded.';
    await runner.call('PUT /v1/claims/:claim/model-use', { params: claim.params, body: { waitingFor } });
    const { page, complaints } = await open(work, { viewport: { width: 1280, height: 500 } });
    expect(await textOf(page, '#verdict')).toMatch(
      /^Claim 2 \(build\) is running: command.*overloaded.*Cancel/s,
    );
    expect(await textOf(page, '#feed')).toBe('working');
    expect(await textOf(page, '#cost')).toContain(waitingFor);
    expect(await faultsOf(page, 'item-running')).toEqual([]);

    await page.locator('#claim-1 summary').click();
    const comment = page.getByLabel('Your comment');
    await comment.fill('Half a thought');
    await comment.press('Control+ArrowLeft');
    await comment.evaluate((field) => field.scrollIntoView({ block: 'center' }));
    const { y } = (await comment.boundingBox())!;

    await claim.propose();
    await claim.check('unit', { result: 'pass' });
    await claim.succeed();
    await page.getByRole('heading', { name: 'Pass: 1 check passed' }).waitFor();
    expect(await textOf(page, '#row-unit')).toMatch(/^pass/);
    expect(await textOf(page, '#actions')).not.toContain('Cancel');
    expect(Math.abs((await comment.boundingBox())!.y - y)).toBeLessThan(2);
    expect(await page.locator('#claim-1').getAttribute('open')).toBe('');
    await page.keyboard.type('new ');
    expect(await comment.inputValue()).toBe('Half a new thought');

    expect((await page.waitForResponse((reply) => reply.status() === 204)).url()).toBe(page.url());
    expect(await faultsOf(page, 'item-passed')).toEqual([]);
    expect(complaints).toEqual([]);

    await page.context().setOffline(true);
    await page.getByRole('status').filter({ hasText: 'does not answer' }).waitFor();
    await page.context().setOffline(false);
    await page.locator('#stale').waitFor({ state: 'detached' });
  });

  test('answers each press of Build, Cancel and Close, with no script, and doubles nothing', async () => {
    const work = await newItem();
    const { page } = await open(work, { javaScriptEnabled: false });
    await press(page, 'Build');
    expect(await noticeText(page)).toBe('The build is queued.');
    expect(await textOf(page, '#verdict')).toMatch(/^Claim 1 \(build\) is waiting for a runner/);
    const claim = await runClaim(plane, work);
    await press(page, 'Build');
    expect(await noticeText(page)).toMatch(/^A build is under way \(claim 1\)/);
    expect((await work.read()).claims).toHaveLength(1);

    await press(page, 'Cancel');
    expect(await noticeText(page)).toMatch(/^Cancelling/);
    await activities.release(claim.ref, { status: 'cancelled' });
    await press(page, 'Cancel');
    expect(await noticeText(page)).toMatch(/^Nothing is under way/);
    expect(await textOf(page, '#verdict')).toMatch(/^The build was cancelled/);

    const stale = await page.context().newPage();
    await stale.goto(page.url());
    expect(await stale.locator('.notices p').count()).toBe(0);
    for (const [one, answer] of [
      [page, 'The item is closed.'],
      [stale, 'The item is closed already.'],
    ] as const) {
      await one.getByText('Close…').click();
      await press(one, 'Close the item');
      expect(await noticeText(one)).toBe(answer);
    }
    expect((await work.read()).state).toBe('closed');
    expect(await page.locator('#verdict button').count()).toBe(0);
  });

  test('says why no amend starts, and otherwise starts one', async () => {
    const work = await newItem(hostCheck('unit'), { automations: true });
    const { page } = await open(work);
    const say = async (button: string) => {
      await page.getByLabel('Your comment').fill('One\nTwo');
      await press(page, button);
      return noticeText(page);
    };
    const switchAnswers = (isOn: boolean) =>
      member.call('PATCH /v1/automations', {
        body: { switches: { 'answer-comments': isOn, 'fix-failed-checks': false } },
      });
    const claimsAfterDeciding = async () => {
      await activities.advanceItem({ factory: 'local', ...work.params });
      return (await work.read()).claims.length;
    };
    expect(await say('Ask the agent')).toContain('No amend starts, since the item has not been built.');
    expect(await page.getByLabel('Your comment').inputValue()).toBe('');
    expect(await claimsAfterDeciding()).toBe(0);

    await switchAnswers(false);
    const claim = await runClaim(plane, work);
    await claim.propose();
    await claim.check('unit', { result: 'fail', code: 'exit_status' });
    await claim.succeed();
    expect(await say('Ask the agent')).toContain('since the automation answer-comments is off.');
    await switchAnswers(true);
    expect(await say('Comment')).toBe('Posted. No agent was asked.');
    expect(await claimsAfterDeciding()).toBe(1);

    expect(await say('Ask the agent')).toBe('Posted. The agent gets it next.');
    expect(await claimsAfterDeciding()).toBe(2);
    const { entries } = await member.call('GET /v1/items/:item/comments', { params: work.params, query: {} });
    expect(entries.at(-1)).toMatchObject({ body: 'One\nTwo', author: 'admin', thread: 'general' });

    await member.call('POST /v1/items/:item/cancel', { params: work.params });
    await press(page, 'Ask the agent to fix it');
    expect(await noticeText(page)).toMatch(/^The agent is asked/);
    expect(await claimsAfterDeciding()).toBe(3);

    await member.call('POST /v1/items/:item/close', { params: work.params });
    expect(await say('Ask the agent')).toContain('since the item is closed.');
    expect(await faultsOf(page, 'item-closed')).toEqual([]);
  });

  test('is reached from the evidence comment through the login, and from a link to a tab', async () => {
    const work = await newItem();
    const claim = await runClaim(plane, work);
    await claim.propose();
    await claim.succeed();
    await activities.publishEvidence({ factory: 'local', ...work.params });
    const { pullRequests } = await member.call('GET /v1/items/:item/pull-requests', { params: work.params });
    const link = /\[Open item \d+\]\(<(.+)>\)/.exec(pullRequests[0]!.comment!)![1]!;
    const page = await newPage();
    await page.goto(link);
    await page.getByLabel('Member key').fill(keys.member);
    await press(page, 'Log in');
    expect([page.url(), await page.title()]).toEqual([link, `#${work.item} Add a feature · outerlayer`]);

    await press(page, 'Log out');
    await page.goto(link);
    expect(await page.title()).toMatch(/^Log in/);
  });
});
