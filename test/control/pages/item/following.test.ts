import { afterAll, describe, expect, test } from 'vitest';
import { LOG_BOUNDS } from '../../../../supervisor/logs/bounded-log.ts';
import { hasChromium, useChromium } from '../../../support/browser.ts';
import { hostCheck, startTestPlane } from '../../../support/control-plane.ts';
import { faultsOf, follow, logIn, mainText, noticeText, press } from '../harness.ts';
import { PICTURE, row, runClaim, textOf, widthOf, words } from './seed.ts';

const ONE_PIXEL =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

describe.skipIf(!hasChromium())('following a build', async () => {
  const plane = await startTestPlane();
  const { member, runner, activities, newItem } = plane;
  afterAll(plane.stop);
  const newPage = useChromium();

  async function open({ item }: { item: number }, options = {}) {
    const page = await newPage(options);
    return { page, complaints: await logIn(page, member, item) };
  }

  test('a cancel after a pass is said at the top, with the saved work', async () => {
    const work = await newItem();
    const first = await runClaim(plane, work);
    await first.propose();
    await first.succeed();
    const second = await runClaim(plane, work);
    await second.begin('codex');
    await second.leave({ 'a.js': 'a\n' }, { 'b.js': 'b\n' }, work.branch);
    const { page } = await open(work);
    await press(page, 'Cancel');
    expect(await noticeText(page)).toMatch(/^Cancelling/);
    expect(await textOf(page, '#verdict')).toMatch(/^Claim 2 \(build\) is stopping/);

    await activities.release(second.ref, { status: 'cancelled' });
    await page.getByRole('heading', { name: 'The build was cancelled by admin' }).waitFor();
    expect(await textOf(page, '#verdict')).toMatch(/Pass.*Unpushed work in .*1 commit and 1 edited file/s);
    expect(await textOf(page, '#verdict')).toContain(`outerlayer work checkout --item ${work.item}`);
    expect(await page.locator('.notices p').count()).toBe(0);
    expect(await textOf(page, '#claim-2')).toMatch(/cancelled by admin.*--claim 2.*codex/s);
    expect(await faultsOf(page, 'cancelled-after-pass')).toEqual([]);
  });

  test("a followed log moves on to the agent's output, gains tabs, says when it is held back, and ends with the outcome", async () => {
    const work = await newItem();
    const claim = await runClaim(plane, work);
    await claim.print('runner.log', 'provision\n');
    const { page, complaints } = await open(work);
    await follow(page, 'Follow the log');
    await claim.print('setup.log', 'installing\n');
    await page.locator('#log', { hasText: 'installing' }).waitFor();
    await claim.print('command.log', 'working\n');
    await page.locator('#log', { hasText: 'working' }).waitFor();

    await claim.print(
      'command.log',
      Buffer.alloc(LOG_BOUNDS.headBytes - 'working\n'.length, `${'x'.repeat(99)}\n`),
    );
    await page.getByText('The log has reached 6 MiB').waitFor();
    expect(await textOf(page, '#following')).toBe('waiting for the end');

    await claim.print('command.log', '\nthe end\n');
    await claim.print('checks/unit.log', 'ok\n');
    await claim.fail('exit_status', 'It exited with 1.');
    await page.locator('#following', { hasText: 'ended' }).waitFor();
    expect(await page.locator('#log-tabs a').allInnerTexts()).toEqual([
      'runner.log',
      'setup.log',
      'command.log',
      'checks/unit.log',
    ]);
    expect(await mainText(page)).toMatch(/the end\s+failed It exited with 1\. See the item$/);
    expect(complaints).toEqual([]);
  });

  test('unpushed work is a diff, which leaves a huge file to the download', async () => {
    const work = await newItem({ 'cart.js': 'const total = 1;\n' });
    const claim = await runClaim(plane, work);
    await claim.begin('claude');
    const edited = { 'cart.js': 'const total = 2;\n', 'logo.bin': '\0\x01', 'é "x".txt': '<script>\n' };
    await claim.leave({ 'a-lock.json': 'line\n'.repeat(100_000) }, edited);
    await runner.call('PUT /v1/claims/:claim/kept-folder', {
      params: claim.params,
      body: { path: '/var/kept/1' },
    });
    await claim.fail('time_limit', 'Its time ran out.');
    const { page, complaints } = await open(work);
    expect(await textOf(page, '#verdict')).toContain('Its checkouts are on host-1, in /var/kept/1');

    await follow(page, `Unpushed work in ${work.repository}`);
    const text = await mainText(page);
    expect(text).toMatch(
      /1 commit and 3 edited files.*work checkout.*work patch --item \d+ --claim 1.*\/var\/kept\/1/s,
    );
    expect(text).toMatch(
      /4 files\s+\+100002 −1.*a-lock\.json.*do not fit.*logo\.bin added binary.*é "x"\.txt.*<script>/s,
    );
    expect(await page.locator('.line.removed code').allInnerTexts()).toEqual(['const total = 1;']);
    expect(await faultsOf(page, 'unpushed')).toEqual([]);
    const [download] = await Promise.all([
      page.waitForEvent('download'),
      page.getByText('Download the patch').click(),
    ]);
    expect(download.suggestedFilename()).toBe('unpushed.patch');
    expect(complaints).toEqual([]);
  });

  test('each transcript stands under its claim, with its time and its pictures', async () => {
    const work = await newItem();
    const first = await runClaim(plane, work);
    await first.begin('claude');
    await first.say('s', [words('The first part')]);
    await first.fail('exit_status', 'It exited with 1.');
    const second = await runClaim(plane, work);
    await second.begin('claude');
    const picture = { type: 'image', source: { media_type: 'image/png', data: ONE_PIXEL } };
    await second.say('s_part-2', [words('The second part'), row('user', picture)], 's');
    const { page, complaints } = await open(work);
    expect(await textOf(page, '#claim-2')).toMatch(/Transcript [\d-]+ [\d:]+ UTC/);

    await follow(page, 'Transcript');
    expect(await mainText(page)).toMatch(
      /Transcript of claim 2\s+claude · [\d-]+ [\d:]+ UTC.*The second part/s,
    );
    await expect.poll(() => widthOf(page, '.picture img')).toBe(1);
    await follow(page, 'Goes on from claim 1');
    expect(await mainText(page)).toMatch(/Resumed by claim 2.*The first part/s);
    expect(complaints).toEqual([]);
  });

  test("every artifact shows: an out-of-date video, any picture, coloured text, and a report's sibling", async () => {
    const work = await newItem();
    const first = await runClaim(plane, work);
    await first.attach({ name: 'old.webm', commit: work.push() }, 'film');
    await first.succeed();
    const claim = await runClaim(plane, work);
    await claim.propose();
    for (let at = 1; at <= 13; at++) await claim.attach({ name: `shot-${at}.svg` }, PICTURE);
    await claim.attach({ name: 'run.log' }, '\x1b[31mred <b>\x1b[0m\n');
    const links = ['pages/details.html', 'shot-1.svg', 'gone.html'].map(
      (one) => `<a href="${one}">${one}</a>`,
    );
    await claim.attach({ name: 'index.html' }, links.join(' '));
    await claim.attach({ name: 'details.html' }, '<p>The details</p><a href="../index.html">Up</a>');
    const { page } = await open(work);
    await page.getByText('1 out of date').click();
    expect(await page.locator('#stale-artifacts video[controls]').isVisible()).toBe(true);
    await expect.poll(() => widthOf(page, 'img[alt$="shot-13.svg"]')).toBe(40);

    await follow(page, 'run.log');
    expect([await textOf(page, '#text'), await textOf(page, '#text .t-red')]).toEqual([
      'red <b>\n',
      'red <b>',
    ]);
    expect(await faultsOf(page, 'text-artifact')).toEqual([]);

    await page.goBack();
    await follow(page, 'index.html');
    const report = page.frameLocator('iframe');
    await report.getByText('gone.html').click();
    expect(await noticeText(page)).toContain('is no artifact of the item');
    for (const link of ['pages/details.html', 'Up', 'shot-1.svg'])
      await Promise.all([page.waitForEvent('load'), report.getByText(link).click()]);
    expect(await page.locator('svg').getAttribute('width')).toBe('40');
    const framed = await fetch(page.url(), { headers: { 'sec-fetch-dest': 'iframe' } });
    expect([framed.status, await framed.text()]).toEqual([
      401,
      expect.stringContaining('Choose the file above'),
    ]);
  });

  test('a rerun is called one, and a check that never ran is not counted as failed', async () => {
    const work = await newItem({ ...hostCheck('unit'), ...hostCheck('lint') });
    const claim = await runClaim(plane, work);
    await claim.begin('command');
    await claim.propose();
    await claim.check('unit', { result: 'fail', code: 'exit_status' });
    await claim.succeed();
    const { page } = await open(work);
    expect(await textOf(page, '#verdict')).toMatch(/^Flagged: 1 check failed; 1 check did not run/);
    expect([await textOf(page, '#row-lint .state'), await textOf(page, '#row-unit .state')]).toEqual([
      'not run',
      'fail',
    ]);
    expect(await textOf(page, '#claim-1')).toContain("the team's own command");

    await press(page, 'Rerun the checks');
    expect(await textOf(page, '#verdict')).toMatch(/^Claim 2 \(rerun of the checks\)/);
    expect(await textOf(page, '#claim-2')).toMatch(/^Claim 2: rerun of the checks/);
  });
});
