import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { afterAll, describe, expect, test } from 'vitest';
import { hasChromium, useChromium } from '../../../support/browser.ts';
import { hostCheck, startTestPlane } from '../../../support/control-plane.ts';
import { AFTER, BEFORE, numbered, proposed } from '../../review/harness.ts';
import { faultsOf, follow, logIn, noticeText, press } from '../harness.ts';
import { runClaim } from './seed.ts';

const plane = await startTestPlane();
afterAll(plane.stop);
const { member } = plane;

const fileOf = (page: Page, path: string) =>
  page.locator('.diff-file', { has: page.locator('summary', { hasText: path }) });
const button = (within: Pick<Page, 'getByRole'>, name: string) =>
  within.getByRole('button', { name, exact: true });

describe.skipIf(!hasChromium())('the changes on the page of an item', () => {
  const newPage = useChromium();
  async function open({ item }: { item: number }, options = {}, by = member) {
    const page = await newPage(options);
    return { page, complaints: await logIn(page, by, item) };
  }

  test('it shows the description, the commits, and each kind of change as text', async () => {
    const work = await proposed(plane, AFTER, BEFORE);
    await work.amend(() => {
      chmodSync(join(work.origin.folder, 'run.sh'), 0o755);
      work.origin.addSubmodule('vendor/lib', '../lib', work.head);
      work.origin.commit({}, 'Explain <i>why</i>\n\nThe body.');
    });
    const { page, complaints } = await open(work);
    expect(await page.locator('#description').innerText()).toContain(work.branch);
    expect(await page.locator('.diff-overview').innerText()).toMatch(
      /1 in \.outerlayer\s+1 in tests[^]+3 commits[^]+Explain <i>why<\/i>[^]+The body\./,
    );
    const shown = {
      'src/app.js': /Show 18 unchanged lines[^]+const value20 = '<img src=x>';[^]+Show 17 unchanged lines/,
      'old name.py': /→ src\/new "name"\t?.*\.py renamed[^]+The content is unchanged/,
      'run.sh': /regular file → executable/,
      'logo.png': /A binary file: 3 bytes → 4 bytes/,
      'vendor/lib': new RegExp(`submodule[^]+${work.head.slice(0, 12)}`),
      'dos.txt': /Lines end in CRLF/,
      'long.txt': /x{2000}3000 more characters are in the patch/,
      'é.txt': /oddU\+000A<b>é\.txt[^]+U\+001B\]0;titleU\+0007 U\+202Eevil/,
      'app.test.js': /test added[^]+no newline at the end/,
      '.gitattributes': /\* linguist-generated -diff/,
    };
    for (const [path, text] of Object.entries(shown))
      expect(await fileOf(page, path).innerText()).toMatch(text);
    const app = fileOf(page, 'src/app.js');
    expect(await app.locator('.added .hljs-keyword').innerText()).toBe('const');
    expect(await app.locator('.removed mark').allInnerTexts()).toEqual(['20']);
    expect(await page.locator('#changes :is(img, b, i)').count()).toBe(0);
    expect(await page.locator('.diff-file:not([open]) summary code').allInnerTexts()).toEqual([
      'gen/types.ts',
      'package-lock.json',
    ]);
    expect(await faultsOf(page, 'diff-kinds')).toEqual([]);

    await fileOf(page, 'package-lock.json').locator('summary').click();
    await page.getByText('"locked"').waitFor();
    await app.getByRole('link', { name: 'Show 18 unchanged lines' }).click();
    await app.locator('.hljs-comment', { hasText: 'two */' }).waitFor();
    const patch = await page.request.get(
      new URL((await page.getByText('Download the patch').getAttribute('href'))!, page.url()).href,
    );
    expect(await patch.text()).toContain('x'.repeat(5000));
    expect(complaints).toEqual([]);
  });

  test('a reviewer comments on a line by keyboard, sees what the amend changed, and merges that', async () => {
    const work = await proposed(plane, { 'a.js': numbered(5), 'b.js': 'b\n' });
    const { page, complaints } = await open(work);
    const file = fileOf(page, 'a.js');
    await button(file, 'Comment on line 5').click();
    await page.keyboard.type('Not sent yet');
    await button(file, 'Comment on line 1').focus();
    for (const key of ['ArrowDown', 'Enter']) await page.keyboard.press(key);
    await page.keyboard.type('Rename **this**');
    for (const key of ['Tab', 'Tab', 'Enter']) await page.keyboard.press(key);
    await file.locator('[data-at="new:2"] + .line-thread strong').waitFor();
    expect(await noticeText(page)).toMatch(/^Posted\. .*automation/i);
    await page.locator('#conversation .line-excerpt', { hasText: /a\.js:2\s+line 2/ }).waitFor();
    await button(file, 'Reply').click();
    await page.keyboard.type('Or remove it');
    await button(file, 'Comment').first().dblclick();
    await file.locator('.line-thread', { hasText: 'Or remove it' }).waitFor();
    expect((await member.call('GET /v1/items/:item/comments', work)).entries).toHaveLength(2);
    expect(await file.locator('[data-at="new:5"] + .line-draft textarea').inputValue()).toBe('Not sent yet');
    expect(await faultsOf(page, 'diff-thread')).toEqual([]);
    await button(file, 'Discard').click();

    const conversation = page.locator('#conversation');
    expect(await conversation.locator('h3').innerText()).toBe('Line 2 of a.js');
    await conversation.getByText('Reply…').click();
    await conversation.locator('textarea:focus').fill('From below');
    await page.reload();
    expect(await faultsOf(page, 'conversation-reply')).toEqual([]);
    await Promise.all([page.waitForEvent('load'), button(conversation.locator('.ask'), 'Comment').click()]);
    expect(await file.locator('.line-thread').innerText()).toMatch(/Or remove it[^]+From below/);

    const head = await work.amend({ 'a.js': numbered(5).replace('line 2', 'renamed') });
    await page.getByText('The branch has moved since you opened this page').waitFor();
    expect([await button(page, 'Merge').count(), await file.getByText('renamed').count()]).toEqual([0, 0]);
    await follow(page, 'Review the new commits');
    expect(await page.locator('.diff-file summary code').allInnerTexts()).toEqual(['a.js']);
    expect(await file.locator('.line:not(.same) code').allInnerTexts()).toEqual(['line 2', 'renamed']);
    expect(await file.locator('.removed + .line-thread').innerText()).toMatch(/a\.js:2 outdated\s+line 2/);
    expect(await faultsOf(page, 'diff-since')).toEqual([]);

    await press(page, 'Merge');
    expect(await noticeText(page)).toBe('Merged.');
    expect(work.origin.git('rev-parse', 'main^2')).toBe(head);
    expect(await page.locator('#verdict').innerText()).toContain(
      `admin merged ${head.slice(0, 7)} into main`,
    );
    expect(await page.locator('.diff-file').count()).toBe(2);
    expect(complaints).toEqual([]);
  });

  test('without scripts, a comment is posted, and a merge takes a reason and refuses an unseen push', async () => {
    const work = await proposed(
      plane,
      { 'README.md': null },
      { 'README.md': 'Read me\n', ...hostCheck('unit') },
    );
    const { page } = await open(work, { javaScriptEnabled: false });
    await press(page, 'Comment on removed line 1');
    await page.getByLabel('Comment on this line').fill('Keep it');
    await press(page, 'Comment');
    expect(await page.locator('[data-at="old:1"] + .line-thread').innerText()).toContain('Keep it');
    await follow(page, `Back to item ${work.item}`);

    await page.getByLabel('Your comment').fill(' ');
    await press(page, 'Comment');
    expect(await noticeText(page)).toBe('The text is empty. Type one in.');

    work.push();
    await press(page, 'Merge');
    expect(await noticeText(page)).toContain(`You reviewed ${work.head.slice(0, 7)}`);
    expect(await button(page, 'Merge').count()).toBe(0);
    await follow(page, 'Review the new commits');
    await page.getByLabel('Merge method').selectOption('Squash');
    await press(page, 'Merge');
    expect(await noticeText(page)).toContain('No runner has run the checks');
    expect(await page.getByLabel('Merge method').inputValue()).toBe('squash');
    await page.getByLabel('Why merge anyway?').fill('  ');
    await button(page, 'Merge anyway').click();
    await page.getByText('Type a reason.').waitFor();
    await page.getByLabel('Why merge anyway?').fill('Checked <by> hand');
    await press(page, 'Merge anyway');
    expect(await page.locator('#verdict').innerText()).toMatch(/Merged[^]+anyway.*Checked <by> hand/);

    await page.getByText('Close…').click();
    await press(page, 'Close the item');
    expect(await page.locator('#verdict').innerText()).toMatch(/^Merged, and closed[^]+admin merged/);
    expect(await page.locator('#verdict :is(button, summary)').count()).toBe(0);
  });

  test('a draft on a line outlasts a reload, another comment and a push, until it is posted or discarded', async () => {
    const work = await proposed(plane, { 'a.js': numbered(3), 'b.js': numbered(3) });
    const { page, complaints } = await open(work);
    const drafts = () =>
      page
        .locator('.line-draft')
        .evaluateAll((all) =>
          all.map((one) => [
            one.previousElementSibling!.getAttribute('data-at'),
            one.querySelector('textarea')!.value,
          ]),
        );
    for (const [path, line] of [
      ['a.js', 1],
      ['a.js', 3],
      ['b.js', 2],
    ] as const) {
      await button(fileOf(page, path), `Comment on line ${line}`).click();
      await page.keyboard.type(`About ${path} <${line}>`);
    }
    await button(page, 'Discard').first().click();
    await page.reload();
    await page.getByLabel('Your comment').fill('In general');
    await Promise.all([page.waitForEvent('load'), button(page.locator('#body-form'), 'Comment').click()]);
    expect(await drafts()).toEqual([
      ['new:3', 'About a.js <3>'],
      ['new:2', 'About b.js <2>'],
    ]);

    await work.amend({ 'b.js': `first\n${numbered(3)}` });
    await page.reload();
    expect(await drafts()).toEqual([
      [null, 'About b.js <2>'],
      ['new:3', 'About a.js <3>'],
    ]);
    const stray = page.locator('#stray-drafts');
    expect(await stray.innerText()).toMatch(/^Your unsent comment on b\.js:2\s+line 2/);
    expect(await faultsOf(page, 'diff-drafts')).toEqual([]);
    await button(stray, 'Comment').click();
    await fileOf(page, 'b.js')
      .locator('[data-at="new:3"] + .line-thread', { hasText: 'About b.js' })
      .waitFor();
    await page.reload();
    expect(await drafts()).toEqual([['new:3', 'About a.js <3>']]);

    await page.getByLabel('Comment on this line').fill(' \n');
    await button(page.locator('.line-draft'), 'Comment').click();
    expect(
      await page.locator('textarea:focus').evaluate((one: HTMLTextAreaElement) => one.validationMessage),
    ).toBe('Type more than spaces.');
    expect(complaints).toEqual([]);
  });

  test('building a merged item again asks first, and the merge stays on record', async () => {
    const work = await proposed(plane);
    const { page, complaints } = await open(work);
    const stale = (await open(work, { javaScriptEnabled: false })).page;
    const verdict = () => page.locator('#verdict').innerText();
    const record = `admin merged ${work.head.slice(0, 7)} into main`;
    await press(page, 'Merge');
    await press(stale, 'Build');
    expect(await noticeText(stale)).toMatch(/^The item is merged, so no build was queued/);

    await page.getByText('Build again…').click();
    expect(await faultsOf(page, 'item-merged')).toEqual([]);
    expect((await work.read()).claims).toEqual([]);
    await press(page, 'Start a new build');
    const claim = await runClaim(plane, work);
    await claim.propose({ 'more.txt': 'more\n' });
    await claim.succeed();
    await page.reload();
    expect(await verdict()).toContain(`Earlier, ${record}`);
    expect(await verdict()).not.toContain('Not merged yet');
    expect(complaints).toEqual([]);
  });

  test('neither a comment nor a reload counts as a look at what was pushed meanwhile', async () => {
    const work = await proposed(plane, { 'a.js': 'a\n' });
    const { page } = await open(work);
    await page.getByLabel('Merge method').selectOption('Squash');
    await work.amend({ 'b.js': 'b\n' });
    await page.getByLabel('Your comment').fill('Looks good');
    await press(page, 'Comment');
    expect(await button(page, 'Merge').count()).toBe(0);
    expect(await faultsOf(page, 'diff-unseen')).toEqual([]);
    await follow(page, 'Review the new commits');
    expect(await page.locator('.diff-file summary code').allInnerTexts()).toEqual(['b.js']);

    const head = await work.amend({ 'c.js': 'c\n' });
    await page.reload();
    expect(await button(page, 'Merge').count()).toBe(0);
    await follow(page, 'Review the new commits');
    expect(await page.locator('.diff-file summary code').allInnerTexts()).toEqual(['c.js']);
    expect(await page.getByLabel('Merge method').inputValue()).toBe('squash');
    await page.getByLabel('Merge method').selectOption('Merge commit');
    await press(page, 'Merge');
    expect(work.origin.git('rev-parse', 'main^2')).toBe(head);
  });

  test('an update of the branch is no new work, so the head that was read can still be merged', async () => {
    const work = await proposed(plane, { 'a.js': 'a\n' });
    const { page } = await open(work);
    expect(await button(page, 'Update the branch').count()).toBe(0);
    work.origin.commit({ 'other.js': 'other\n' });
    await work.refresh();
    await page.reload();
    await press(page, 'Update the branch');
    expect(await noticeText(page)).toBe('The base is merged in.');
    expect(await button(page, 'Update the branch').count()).toBe(0);
    expect(await page.locator('#changes').innerText()).not.toContain('The branch has moved');
    expect(await page.locator('#actions').innerText()).toContain(work.origin.head(work.branch).slice(0, 7));
    expect(await button(page, 'Merge').count()).toBe(1);
  });

  test('a tab keeps its head when another tab is opened at a newer one', async () => {
    const work = await proposed(plane, { 'a.js': 'a\n' });
    const { page: first } = await open(work);
    await work.amend({ 'b.js': 'b\n' });
    const { page: second } = await open(work);
    await fileOf(second, 'b.js').waitFor();
    await member.call('PUT /v1/items/:item/looks', {
      params: work.params,
      body: { heads: (await work.read()).heads },
    });
    await member.call('POST /v1/items/:item/comments', {
      params: work.params,
      body: { body: 'A later word' },
    });
    await first.getByText('A later word').waitFor();
    expect(await first.locator('.diff-file summary code').allInnerTexts()).toEqual(['a.js']);
    expect(await first.locator('#changes').innerText()).toContain('The branch has moved');
    expect(await button(first, 'Merge').count()).toBe(0);
  });

  test('a flagged item offers only a merge with a reason, and a read-only key gets no button', async () => {
    const work = await proposed(plane);
    await member.call('PUT /v1/items/:item/criteria', {
      params: work.params,
      body: { criteria: [{ id: 'a', text: 'Shown', proof: 'screenshot' }] },
    });
    const { page } = await open(work);
    expect(await button(page, 'Merge').count()).toBe(0);
    await page.getByText('Merge anyway…').click();
    expect(await faultsOf(page, 'diff-anyway')).toEqual([]);
    const { secret } = await member.call('POST /v1/keys', {
      body: { kind: 'member', name: 'reader', member: 'admin', permissions: ['items.read'] },
    });
    const reader = (await open(work, {}, plane.as(secret))).page;
    expect([await reader.locator('.line').count(), await reader.locator('main button').count()]).toEqual([
      1, 0,
    ]);
  });

  test('a long diff comes in parts, as it is scrolled, to its last line', async () => {
    const { page } = await open(await proposed(plane, { 'a.txt': numbered(2100), 'b.txt': 'the end\n' }), {
      viewport: { width: 1280, height: 400 },
    });
    expect(await page.locator('.line').count()).toBe(1000);
    await expect
      .poll(async () => {
        await page.evaluate(() => document.querySelector('[data-more]')?.scrollIntoView());
        return page.locator('.line').count();
      })
      .toBe(2101);
    expect(await page.locator('.line code').last().textContent()).toBe('the end');
  });
});
