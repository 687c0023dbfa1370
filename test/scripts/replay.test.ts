import { execa } from 'execa';
import { expect, test } from 'vitest';
import { packageFile } from '../../shared/system/package-files.ts';
import { TestRepository } from '../support/git.ts';
import { TestHome } from '../support/home.ts';

test("a repository's last commits are replayed with today's files, and each flagged one has its reason", async () => {
  const repository = TestRepository.create({
    'a.js': 'exports.a = 1;\n',
    'a.test.js': "require('node:test')('has a', () => require('assert')(require('./a.js').a));\n",
  });
  repository.commit({ 'a.js': 'exports.a = 2;\n' });
  const head = repository.commit({ '.outerlayer/tests.yaml': 'command: node --test --test-reporter=tap' });

  const { stdout } = await execa(
    process.execPath,
    [packageFile('scripts', 'replay.mjs'), repository.folder],
    {
      env: new TestHome().env,
      extendEnv: false,
    },
  );

  expect(stdout).toMatch(
    /^flagged .*\n +tests:new: The change touches source, and adds or alters no test\.\npassed /,
  );
  expect(stdout).toContain('Of 2: 1 passed, 1 flagged, 0 not run.');
  expect([repository.head(), repository.git('status', '--porcelain')]).toEqual([head, '']);
});
