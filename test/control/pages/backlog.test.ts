import { readFileSync } from 'node:fs';
import type { Page } from 'playwright-core';
import { afterAll, describe, expect, test } from 'vitest';
import { hasChromium, useChromium } from '../../support/browser.ts';
import { hostCheck } from '../../support/control-plane.ts';
import { startTemporalOfPlane } from '../../support/temporal.ts';
import { startBacklog } from '../backlog/harness.ts';
import { faultsOf, follow, logIn, mainText, noticeText, press } from './harness.ts';

const MARKUP = '<img src=x onerror=alert(1)>';
const badgesOf = (page: Page) => page.locator('#items .badge').allInnerTexts();

describe.skipIf(!hasChromium())('in Chromium', async () => {
  const temporal = await startTemporalOfPlane();
  afterAll(() => temporal.stop());
  const newPage = useChromium();

  async function visit(options = {}) {
    const backlog = await startBacklog(['acme/api', 'acme/docs', 'acme/web'], hostCheck('unit'), options);
    const page = await newPage();
    const complaints = await logIn(page, backlog.member);
    return {
      ...backlog,
      page,
      complaints,
      go: (path: string) => page.goto(`${backlog.url}/factories/local${path}`),
    };
  }

  test('a new item has a preview of its criteria, and going back to send it again makes no second', async () => {
    const { page, go, list, complaints } = await visit();
    await go('/new-item');
    const fill = async () => {
      await page.getByLabel('Repository').selectOption('acme/web');
      await page.getByLabel('Title').fill('Add dark mode');
      await page.getByLabel('Acceptance criteria').fill(`It is dark ${MARKUP}\nIt shows (proof: video)`);
    };
    await fill();
    await page.reload();
    const preview = page.locator('#criteria-preview');
    await expect
      .poll(() => preview.innerText())
      .toBe(`Read as 2 criteria:\nAC-1 It is dark ${MARKUP}\nAC-2 It shows proof: video`);
    expect(await faultsOf(page, 'new-item')).toEqual([]);
    await press(page, 'Create item');
    await page.goBack();
    await fill();
    await press(page, 'Create item');
    expect([await noticeText(page), (await list()).length]).toEqual([
      'Made item 1, and asked for its build.',
      1,
    ]);
    expect(complaints).toEqual([]);
  });

  test("an edit sends only what was changed, and does not replace another member's unseen", async () => {
    const { page, go, create, edit, read } = await visit();
    const criteria = [{ id: 'odd_id', text: 'two\nlines' }];
    const [first, item] = [
      await create(),
      await create({ title: 'Add drak mode', body: '\n\u001b[1mAs it is', criteria }),
    ];
    await go(`/items/${item}`);
    await follow(page, 'Edit');
    await page.getByLabel('Title').fill('Add dark mode');
    await page.getByLabel('After these items').fill(`#${first}, 99`);
    await page.getByLabel('Merge by itself').check();
    await edit(item, { title: 'Add a theme', priority: 'urgent' });
    await press(page, 'Save');
    expect(await mainText(page)).toContain('Someone has changed this too');
    expect(await faultsOf(page, 'edit')).toEqual([]);
    await press(page, 'Save');
    expect(await mainText(page)).toContain('There is no item 99');
    await page.getByLabel('After these items').fill(`#${first}`);
    await press(page, 'Save');

    expect(await read(item)).toMatchObject({
      title: 'Add dark mode',
      body: '\n\u001b[1mAs it is',
      criteria,
      priority: 'urgent',
      after: [{ item: first }],
    });
    expect(await mainText(page)).toMatch(/urgent.*after #1 \(open\) · merges by itself.*- Add a theme/s);
    expect(await faultsOf(page, 'item-edited')).toEqual([]);
  });

  test('a batch is made in the form, followed, built again and merged on its page, and shows in the report', async () => {
    const { page, go, member, activities, queues, start, build, complaints } = await visit();
    await go('/new-item');
    await page.getByLabel('Or each that matches').fill('acme/*');
    await page.getByLabel('Title').fill(`=Update ${MARKUP}`);
    await press(page, 'Create item');
    expect(await noticeText(page)).toBe('Made a batch of 3 items, and asked for their builds.');
    await build(1, 'pass', 1.5);
    await (await start(2)).finish();
    await activities.release((await start(3)).ref, {
      status: 'failed',
      code: 'exit_status',
      reason: `It printed ${MARKUP}`,
    });
    await expect
      .poll(() => badgesOf(page))
      .toEqual(['ready for review', 'nothing to change', 'build failed']);
    expect(await mainText(page)).toContain(`It printed ${MARKUP}`);
    expect(await faultsOf(page, 'batch')).toEqual([]);

    await press(page, 'Build 1 failed item again');
    await press(page, 'Merge 1 passing item');
    await queues.settled();
    await expect.poll(() => badgesOf(page)).toEqual(['merged', 'nothing to change', 'build queued, place 1']);
    expect(await page.locator('progress').getAttribute('value')).toBe('2');
    await go('?search=update');
    await build(3, 'fail');
    await expect.poll(() => badgesOf(page)).toEqual(['checks failed', 'nothing to change', 'merged']);
    expect(await faultsOf(page, 'list-states')).toEqual([]);

    await follow(page, 'Report');
    await page.getByLabel('Daily budget').fill('1,50');
    await press(page, 'Save');
    expect(await mainText(page)).toMatch(
      /Items merged\s+1.*first build\s+50%.*merged item\s+\$1\.50.*unit.*1 failed.*No new agent starts/s,
    );
    expect(await member.call('GET /v1/budget', {})).toMatchObject({ dailyUsd: 1.5 });
    expect(await faultsOf(page, 'report')).toEqual([]);
    const [download] = await Promise.all([
      page.waitForEvent('download'),
      page.getByText('Save as CSV').click(),
    ]);
    expect(readFileSync(await download.path(), 'utf8')).toContain(
      `1,"'=Update ${MARKUP}","acme/api","merged"`,
    );
    expect(complaints).toEqual([]);
  });

  test('a schedule is made, run, paused and removed', async () => {
    const { page, list } = await visit({ temporal });
    await follow(page, 'Schedules');
    await follow(page, 'New schedule');
    const typed = {
      Name: 'nightly',
      'Cron line': '0 25 * * *',
      'Or each that matches': 'acme/*',
      Title: MARKUP,
    };
    for (const [label, text] of Object.entries(typed))
      await page.getByLabel(label, { exact: true }).fill(text);
    await press(page, 'Create schedule');
    expect(await page.locator('#cron-about').innerText()).toContain('"0 25 * * *"');
    expect(await faultsOf(page, 'new-schedule')).toEqual([]);
    await page.getByLabel('Cron line').fill('0 3 * * *');
    await press(page, 'Create schedule');

    await press(page, 'Run now');
    expect([await noticeText(page), (await list()).length]).toEqual(['Made the batch b1, of 3 items.', 3]);
    expect(await mainText(page)).toMatch(/nightly active.*<img.*next at \S+ 03:00 UTC/s);
    expect(await faultsOf(page, 'schedules')).toEqual([]);
    await press(page, 'Pause');
    expect(await mainText(page)).toContain('nightly paused');
    await page.getByText('Remove…').click();
    await press(page, 'Remove the schedule');
    expect(await mainText(page)).toContain('No schedules yet');
  });

  test('an older tab can log out, a used link says so, and the links on a phone are large enough to tap', async () => {
    const { page, member, url } = await visit();
    const newer = await page.context().newPage();
    const link = (await member.call('POST /v1/login-links', { body: {} })).url;
    await newer.goto(link);
    await press(newer, /^Log in as/);
    await newer.goto(link);
    expect(await noticeText(newer)).toMatch(/used already.*still logged in as admin/);
    await newer.setViewportSize({ width: 390, height: 800 });
    for (const one of await newer.locator('nav a').all())
      expect((await one.boundingBox())!.height).toBeGreaterThanOrEqual(40);

    await press(page, 'Log out');
    await newer.reload();
    expect([page.url(), newer.url()].map((one) => one.split('?')[0])).toEqual([
      `${url}/login`,
      `${url}/login`,
    ]);
  });
});
