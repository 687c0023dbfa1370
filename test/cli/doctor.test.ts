import { expect, test } from 'vitest';
import { TestHome } from '../support/home.ts';

test('doctor says what works and what to install, and fails only when the chosen sandbox does not work', async () => {
  const home = new TestHome({ runner: { image: 'any' } });

  const { ready, checks } = await home.json('doctor');

  expect(ready).toBe(true);
  expect(checks).toContainEqual({ name: 'builtin:bubblewrap', ok: true, detail: 'bubblewrap' });
  expect(checks).toContainEqual({
    name: 'builtin:container',
    ok: false,
    detail: expect.stringContaining('Docker'),
  });
  expect(checks).toContainEqual({
    name: 'model credential',
    ok: false,
    detail: expect.stringContaining('credentialFile'),
  });
  home.configure({ runner: { isolation: 'builtin:container', image: 'any' } });
  expect(await home.cli('doctor')).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('cannot build'),
  });
  expect(home.processes()).toEqual([]);
});
