import { expect, test } from 'vitest';
import { hasFirefox, newFirefoxPage } from '../../support/firefox.ts';
import { TestRepository } from '../../support/git.ts';
import { COMMIT_AND_PUSH, gate, hostCheck, TestHome } from '../../support/home.ts';

test.skipIf(!hasFirefox())(
  'in Firefox, a member builds, follows the log, and sees the verdict arrive',
  async () => {
    const command = `${gate('one')}; printf '\\033[32mbuilt\\033[0m\\n'; ${gate('two')}; ${COMMIT_AND_PUSH}`;
    const home = new TestHome({ runner: { command, isolation: 'builtin:bubblewrap' } });
    const [page] = await Promise.all([newFirefoxPage(), home.dev()]);
    const errors: unknown[] = [];
    page.on('pageerror', (error) => errors.push(error));
    const item = await home.item(TestRepository.create(hostCheck('unit', 'true')));
    const shown = (selector: string) =>
      expect.poll(() => page.$eval(selector, (one) => (one as HTMLElement).innerText));
    const click = (selector: string) => Promise.all([page.waitForNavigation(), page.click(selector)]);

    await page.goto((await home.api().call('POST /v1/login-links', { body: { item } })).url);
    await click('button.primary');
    await click('#verdict .primary');
    await shown('.notices').toContain('The build is queued.');
    await shown('#verdict').toContain('is running: command');
    await shown('#feed').toContain('at one');

    await click('#verdict a[href$="?follow"]');
    home.openGate('one');
    await shown('#log .t-green').toBe('built');
    await click('.back a');

    await page.type('#body', 'Looks');
    const top = () => page.$eval('#body', (field) => field.getBoundingClientRect().top);
    const before = await top();
    home.openGate('two');
    await shown('#verdict h2').toBe('Pass: 1 check passed');
    expect(Math.abs((await top()) - before)).toBeLessThan(2);
    await page.keyboard.type(' **good**');
    await click('#body-form button');
    await shown('#conversation .markdown').toBe('Looks good');
    expect(errors).toEqual([]);
  },
);
