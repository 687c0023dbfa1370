import { generateKeyPairSync } from 'node:crypto';
import type { Page } from 'playwright-core';
import { afterAll, describe, expect, test } from 'vitest';
import { signCheckIn } from '../../../shared/system/check-in-signature.ts';
import { hasChromium, useChromium } from '../../support/browser.ts';
import { checkInWith, HOST_REPORT, hostCheck, startTestPlane } from '../../support/control-plane.ts';
import { faultsOf, follow, logIn, mainText, noticeText, press } from './harness.ts';

const MARKUP = `"'><img src=x onerror=alert(1)></textarea> 100%_ &amp;`;
const rowsOf = async (page: Page) =>
  (await page.locator('.rows > li').allInnerTexts()).map((text) => text.replace(/\s+/g, ' '));
const alertOf = (page: Page) => page.locator('main [role=alert]').innerText();
const filter = (page: Page, name: string) =>
  Promise.all([page.waitForEvent('load'), page.getByLabel('Filters').getByText(name).click()]);

describe.skipIf(!hasChromium())('in Chromium', async () => {
  const { plane, url, keys, as, admin, member, runner, activities, newItem, newKey, stop } =
    await startTestPlane();
  afterAll(stop);
  const newPage = useChromium();
  const HOME = `${url}/factories/local`;
  const endLogins = () => plane.services.db.deleteFrom('logins').execute();
  const automations = () => member.call('GET /v1/automations', {});

  for (const result of ['pass', 'fail'] as const) {
    const work = await newItem(hostCheck('unit'));
    const claim = await work.start();
    work.push();
    await activities.fixHeads(claim.ref);
    await claim.record('unit', result);
    await claim.succeed();
  }
  const { repository, request } = await newItem();
  await request();
  for (const title of [MARKUP, `Export ${'VeryLongName'.repeat(12)} as CSV`])
    await member.call('POST /v1/items', { body: { repository, title } });

  async function visit(path = '', options = {}) {
    const page = await newPage(options);
    await logIn(page, member);
    if (path) await page.goto(HOME + path);
    return page;
  }

  test('the work list is filtered, searched and paged, and follows its items', async () => {
    const page = await newPage();
    const complaints = await logIn(page, member);
    const counts = async () => (await page.getByLabel('Filters').innerText()).replace(/\s+/g, ' ');
    expect(await counts()).toBe(
      'Needs a person 2 Failed 1 Ready 1 Running 0 Queued 1 Merging 0 Not built 2 Open 5 Merged 0 Closed 0 All 5',
    );
    expect(await faultsOf(page, 'list')).toEqual([]);

    await page.goto(`${HOME}?limit=1`);
    await filter(page, 'Needs a person');
    expect(await rowsOf(page)).toEqual([expect.stringMatching(/#2 .* unit: .* checks failed$/)]);
    await follow(page, 'Older items');
    expect(await rowsOf(page)).toEqual([expect.stringMatching(/#1 .* ready for review$/)]);

    await page.getByRole('searchbox').fill(MARKUP.toUpperCase());
    await Promise.all([page.waitForEvent('load'), page.keyboard.press('Enter')]);
    expect(await counts()).toMatch(/^Needs a person 0 .* All 1$/);
    expect(await faultsOf(page, 'list-no-match')).toEqual([]);
    await follow(page, 'Search all items');
    expect(await rowsOf(page)).toEqual([expect.stringContaining(`${MARKUP} #4`)]);
    expect(await page.getByRole('searchbox').inputValue()).toBe(MARKUP.toUpperCase());

    await page.goto(HOME);
    await page.getByRole('searchbox').fill('half a wo');
    await member.call('POST /v1/items/:item/close', { params: { item: 5 } });
    await expect.poll(counts).toContain('Closed 1');
    expect(await page.getByRole('searchbox').inputValue()).toBe('half a wo');
    expect(complaints).toEqual([]);
  });

  test('the form for a new item keeps what was typed until it is right, and then makes one item', async () => {
    const page = await visit();
    await follow(page, 'New item');
    const typed = {
      Title: ' ',
      Description: `\n${MARKUP}\nline two`,
      'Acceptance criteria': 'It exports\n\nIt shows a preview (proof: painting)',
      Model: 'no such model',
      'Limit in US dollars': '1,250',
    };
    await page.getByLabel('Repository').selectOption(repository);
    for (const [label, text] of Object.entries(typed)) await page.getByLabel(label).fill(text);
    await page.reload();
    await press(page, 'Create item');
    expect(await mainText(page)).toMatch(
      /No item was made.*title is empty.*Line 3: proof: .*model cannot be.*not an amount/s,
    );
    for (const [label, text] of Object.entries({ ...typed, Repository: repository }))
      expect(await page.getByLabel(label).inputValue(), label).toBe(text);
    expect(await faultsOf(page, 'new-item-refused')).toEqual([]);

    await page.getByLabel('Acceptance criteria').fill('- AC-1: It exports\n\nErrors are shown in red');
    await press(page, 'Create item');
    expect(await mainText(page)).toContain('Line 3: this line has no id');
    expect(await faultsOf(page, 'new-item-line-refused')).toEqual([]);

    await page.getByLabel('Title').fill('Made in a form');
    await page.getByLabel('Acceptance criteria').fill('It exports\n\nIt shows a preview (proof: screenshot)');
    await page.getByLabel('Agent').selectOption('claude');
    await page.getByLabel('Model').fill('claude-sonnet-5');
    await page.getByLabel('Limit').fill('2,50');
    await sendUnanswered(page);
    await press(page, 'Create item');
    expect(await noticeText(page)).toBe('Made item 6, and asked for its build.');
    expect(await member.call('GET /v1/items/:item', { params: { item: 6 } })).toMatchObject({
      body: typed.Description,
      criteria: [{ text: 'It exports' }, { id: 'AC-2', text: 'It shows a preview', proof: 'screenshot' }],
      claims: [{ choices: { agent: 'claude', model: 'claude-sonnet-5', maxUsd: 2.5 } }],
    });
    expect(await member.call('GET /v1/item-counts', {})).toMatchObject({ all: 6 });
    await page.goto(`${HOME}/new-item`);
    expect(await page.getByLabel('Description').inputValue()).toBe('');
  });

  test('a new factory says how to begin', async () => {
    const { secret } = await admin.call('POST /v1/factories', { body: { name: 'empty', admin: 'root' } });
    const page = await newPage();
    await logIn(page, as(secret));
    expect(await mainText(page)).toContain('No items yet');
    await follow(page, 'New item');
    expect(await mainText(page)).toContain('outerlayer repo add');
    await follow(page, 'Runners');
    expect(await mainText(page)).toContain('outerlayer runner start');
  });

  test('the second of two tabs of Automations is told, and neither change is lost', async () => {
    const first = await visit('/automations');
    const second = await first.context().newPage();
    await second.goto(first.url());
    await first.getByLabel('resolve-conflicts').uncheck();
    await first.getByLabel('Cost cap').fill('20');
    await press(first, 'Save');
    expect(await noticeText(first)).toBe('Saved.');

    await second.getByLabel('code-review').check();
    await press(second, 'Save');
    expect(await alertOf(second)).toMatch(
      /^Nothing was saved.*resolve-conflicts is off, the cost cap is \$20\./,
    );
    expect(await automations()).toMatchObject({ switches: { 'code-review': false } });
    expect(await faultsOf(second, 'automations-conflict')).toEqual([]);
    await press(second, 'Save');
    expect(await automations()).toMatchObject({
      switches: { 'answer-comments': true, 'resolve-conflicts': false, 'code-review': true },
      costCapUsd: 20,
    });
  });

  test('the cost cap is what was meant, or is refused', async () => {
    const page = await visit('/automations');
    async function capAfter(typed: string) {
      await page.getByLabel('Cost cap').clear();
      await page.keyboard.type(typed);
      await press(page, 'Save');
      return (await automations()).costCapUsd;
    }
    expect(await capAfter('12,50')).toBe(12.5);
    for (const typed of ['abc', '1,250', '1.250', '-1', '1e3', '2000000']) {
      expect([await capAfter(typed), await page.getByLabel('Cost cap').inputValue()]).toEqual([12.5, typed]);
      expect(await alertOf(page)).toContain('Nothing was saved');
    }
    expect([await capAfter('$0.5'), await capAfter('')]).toEqual([0.5, null]);

    await logIn(page, await newKey('member', 'plain'));
    await follow(page, 'Automations');
    expect(await rowsOf(page)).toContainEqual(expect.stringMatching(/^answer-comments An agent .* on$/));
    expect(await faultsOf(page, 'automations-read')).toEqual([]);
  });

  test('a runner reads as ready only while it takes work, and otherwise gives its cause', async () => {
    const hostKey = generateKeyPairSync('ed25519').privateKey;
    const checkIn = (name: string, change: object) =>
      runner.call('POST /v1/hosts/check-in', {
        body: signCheckIn({ ...HOST_REPORT, name, ...change }, hostKey, keys.runner),
      });
    const changes = [{ blocked: MARKUP }, { lowDisk: true }, { draining: true }, { protocol: 0 }, {}, {}];
    for (const [at, change] of changes.entries()) await checkIn(`host-${at + 2}`, change);
    await runner.call('POST /v1/hosts/check-in', { body: checkInWith(keys.runner) });
    const seenAt = new Date(Date.now() - 91_000).toISOString();
    await plane.services.db.updateTable('hosts').set({ seenAt }).where('name', '=', 'host-6').execute();
    const page = await visit('/runners');
    await checkIn('host-7', { stopped: true, draining: true });

    await expect
      .poll(() => page.locator('.rows .badge').allInnerTexts())
      .toEqual(['ready', 'blocked', 'low on disk', 'draining', 'outdated', 'offline', 'stopped']);
    expect(await page.locator('.rows .good').count()).toBe(1);
    expect(await mainText(page)).toContain(MARKUP);
    expect(await mainText(page)).toMatch(
      /Free some space.*runner resume.*Update it.*no longer checks in.*shut down.*also drained/s,
    );
    expect(await faultsOf(page, 'runners')).toEqual([]);
  });

  test('a read-only key sees every page that it is offered, and no button that acts', async () => {
    const body = { kind: 'member', name: 'reader', member: 'admin' } as const;
    const { secret } = await member.call('POST /v1/keys', { body: { ...body, permissions: ['items.read'] } });
    const page = await newPage();
    await logIn(page, as(secret));
    expect(await page.getByLabel('Sections').getByRole('link').allInnerTexts()).toEqual([
      'Work',
      'Queue',
      'Schedules',
      'Report',
      'Automations',
    ]);
    for (const path of ['', '/items/1', '/items/2', '/items/3', '/schedules', '/report', '/automations']) {
      expect((await page.goto(HOME + path))!.status(), path).toBe(200);
      expect(
        await page.locator('main :is(form[method=post] button, .primary)').allTextContents(),
        path,
      ).toEqual([]);
    }
    await page.goto(`${HOME}/new-item`);
    expect(await mainText(page)).toMatch(/^Not allowed.*items\.write/s);
  });

  describe('after its login has ended, a form', () => {
    const comment = (page: Page) => page.locator('form[action$="/comments"] textarea').last();
    const send = (field: ReturnType<typeof comment>) =>
      Promise.all([
        field.page().waitForEvent('load'),
        field.locator('xpath=ancestor::form').getByRole('button').last().click(),
      ]);
    const comments = async () =>
      (await member.call('GET /v1/items/:item/comments', { params: { item: 2 } })).entries.map(
        ({ body }) => body,
      );
    async function logInByKey(page: Page, key = keys.member) {
      await page.getByLabel('Member key').fill(key);
      await press(page, 'Log in');
    }

    test('comes back on its page with what was typed, unsent', async () => {
      const page = await visit('/items/2');
      await comment(page).fill(`${MARKUP}\nsecond line`);
      await endLogins();
      await send(comment(page));
      expect(await faultsOf(page, 'login-unsent')).toEqual([]);
      await logInByKey(page, 'olmem_mistyped');
      await logInByKey(page);

      expect(new URL(page.url()).pathname).toBe('/factories/local/items/2');
      expect(await comment(page).inputValue()).toBe(`${MARKUP}\nsecond line`);
      expect([await noticeText(page), await comments()]).toEqual([expect.stringContaining('not sent'), []]);
      await send(comment(page));
      expect(await comments()).toEqual([`${MARKUP}\nsecond line`]);
    });

    test('comes back after a login link in a new tab, and so does a form in a tab from before', async () => {
      const page = await visit('/new-item');
      const [older, newer] = [await page.context().newPage(), await page.context().newPage()];
      await older.goto(`${HOME}/automations`);
      await older.getByLabel('answer-comments').uncheck();
      await older.getByLabel('Cost cap').fill('7');
      await page.getByLabel('Repository').selectOption(repository);
      await page.getByLabel('Title').fill('Typed before');
      await page.getByLabel('Build now').uncheck();
      await endLogins();
      await press(page, 'Create item');

      await logIn(newer, member);
      await press(newer, 'Create item');
      expect(await member.call('GET /v1/items/:item', { params: { item: 7 } })).toMatchObject({
        title: 'Typed before',
        claims: [],
      });
      await older.getByRole('button', { name: 'Save' }).click();
      expect(await noticeText(older)).toContain('not sent');
      await press(older, 'Save');
      expect(await automations()).toMatchObject({ switches: { 'answer-comments': false }, costCapUsd: 7 });
    });

    test('is offered for sending where there are no scripts', async () => {
      const page = await visit('/items/2', { javaScriptEnabled: false });
      await comment(page).fill('Без скриптов\n&x=1');
      await endLogins();
      await send(comment(page));
      await logInByKey(page);
      expect(await page.getByLabel('What you typed').inputValue()).toBe('Без скриптов\n&x=1');
      await press(page, 'Send it now');
      expect(await comments()).toContain('Без скриптов\n&x=1');
    });
  });

  test('a double click on a login link, or on its button, logs that browser in and no other', async () => {
    const link = (await member.call('POST /v1/login-links', { body: {} })).url;
    const [page, stranger] = [await newPage(), await newPage()];
    const secondTab = await page.context().newPage();
    for (const one of [page, secondTab, stranger]) await one.goto(link);
    expect(await faultsOf(page, 'login-link')).toEqual([]);

    await sendUnanswered(page);
    for (const one of [page, secondTab, stranger]) await press(one, 'Log in as admin');
    expect([page.url(), secondTab.url()]).toEqual([HOME, HOME]);
    expect(await alertOf(stranger)).toContain('used already');
  });

  test('a wrong address or a bad value gets a page that says what is wrong', async () => {
    const page = await visit();
    const messages = {
      '/nowhere': 'There is no such page. Check the address.',
      '/factories/%zz': 'There is no such page. Check the address.',
      [`/factories/${'x'.repeat(400)}`]: 'There is no such page. Check the address.',
      '/factories/local/items/999': 'There is no item 999. Check the name or number.',
      '/factories/local/items/one': `The item's number cannot be "one". It must be a number.`,
      '/factories/local?limit=900': 'The page size cannot be "900". The most is 200.',
      '/factories/local?search=a&search=b': 'The search is given more than once. Give it once.',
      '/factories/local?after=x':
        'The place in the list, "after", is not one that a page gave. Start at the first page.',
      '/factories/local?state=<b>':
        'The state cannot be "<b>". Choose one of: needs-person, building, merging, not-built, merged, closed, failed, ready, queued, running, open, all.',
    };
    for (const [path, message] of Object.entries(messages)) {
      await page.goto(url + path);
      expect(await alertOf(page), path).toBe(message);
    }
    expect(await faultsOf(page, 'error')).toEqual([]);
    expect(await (await fetch(`${url}/nowhere`)).json()).toMatchObject({ code: 'no_such_route' });
  });
});

/** The first click of a double click: the server gets the page's form, and the browser never gets the reply. */
async function sendUnanswered(page: Page) {
  const { action, body } = await page.locator('main form').evaluate((form: HTMLFormElement) => ({
    action: form.action,
    body: new URLSearchParams(new FormData(form) as never).toString().replaceAll('%0A', '%0D%0A'),
  }));
  const cookie = (await page.context().cookies()).map(({ name, value }) => `${name}=${value}`).join('; ');
  const request = {
    method: 'POST',
    headers: { cookie },
    body: new URLSearchParams(body),
    redirect: 'manual',
  } as const;
  expect((await fetch(action, request)).status).toBe(303);
}
