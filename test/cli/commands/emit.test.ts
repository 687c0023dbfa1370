import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { packageFile } from '../../../shared/system/package-files.ts';
import { TestRepository } from '../../support/git.ts';
import { COMMIT_AND_PUSH, statesOf, TestHome } from '../../support/home.ts';

const page = readFileSync(packageFile('docs', 'evidence.md'), 'utf8');
const example = (language: string) => new RegExp(`\`\`\`${language}\\n(.*?)\`\`\``, 's').exec(page)![1]!;

test("the docs' examples record evidence from a build, CI and a shell, and the one comment follows", async () => {
  const home = new TestHome();
  await home.dev();
  const repository = TestRepository.create({
    '.outerlayer/validators/e2e.yaml': example('yaml'),
    'criteria.md': example('markdown'),
  });
  const command = `set -e; outerlayer emit criteria criteria.md; ${COMMIT_AND_PUSH}; echo pixels > cart.png
    ${example('sh')
      .split('\n')
      .filter((line) => /pass|artifact|finding /.test(line))
      .join('\n')}`;
  const comment = async () =>
    (await home.api().call('GET /v1/items/:item/pull-requests', { params: { item: 1 } })).pullRequests[0]!
      .comment;

  const built = await home.json('run', repository.folder, '--command', command);
  expect(built).toMatchObject({
    criteriaByAgent: true,
    rows: [
      { id: 'e2e', state: 'fail', reason: expect.stringContaining('The pass from the build') },
      { id: 'proof:AC-2', state: 'pass' },
    ],
    findings: [{ file: 'cart.ts', line: 12 }],
  });
  await expect.poll(comment).toBe(`${(await home.cli('work', 'show', '--item', 1, '--markdown')).stdout}\n`);

  const { secret } = await home.json('key', 'create', '--kind', 'ci');
  const fromCi = (...args: string[]) =>
    home.spawn(['emit', ...args], {
      OUTERLAYER_URL: home.stack().url,
      OUTERLAYER_API_KEY: secret,
      OUTERLAYER_ITEM: '1',
    });
  const criteria = home.write('criteria.json', example('json'));
  expect(await fromCi('e2e', '--result', 'fail', '--commit', 'no-such-commit')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('--commit'),
  });
  expect(await fromCi('criteria', criteria)).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('criteria_exist'),
  });
  await fromCi(
    'e2e',
    '--result',
    'fail',
    '--reason',
    'The cart is empty',
    '--commit',
    built.pullRequests[0].head,
  );
  await expect.poll(comment).toContain('The cart is empty');

  await home.json('emit', 'e2e', '--result', 'pass', '--item', 1);
  await home.json('emit', 'criteria', criteria, '--item', 1);
  const item = await home.show(1);
  expect(statesOf(item)).toEqual({ e2e: 'pass', 'proof:AC-2': 'pass' });
  expect(item).toMatchObject({ criteria: built.criteria, criteriaByAgent: false });
  await expect.poll(comment).toContain('Pass: 2 checks passed');

  await home.json('work', 'comment', 'Looks right', '--thread', 'review', '--item', 1);
  expect(await home.json('work', 'threads', '--item', 1)).toMatchObject([
    { thread: 'review', body: 'Looks right', authorKind: 'person' },
  ]);
});
