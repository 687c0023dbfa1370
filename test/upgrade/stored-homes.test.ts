import { expect, test } from 'vitest';
import { TestRepository } from '../support/git.ts';
import { COMMIT_AND_PUSH, CURRENT_PROGRAM, hostCheck, statesOf, TestHome } from '../support/home.ts';
import { FIRST_RELEASE, RELEASE, releasedProgram } from '../support/release.ts';

/** What a member reads back of a home with one item. */
async function readBack(home: TestHome) {
  const shown = await home.json('work', 'show', '--item', 1);
  const { title, body, criteria, verdict, claims, pullRequests, artifacts } = shown;
  const { url, keys } = home.stack();
  const artifact = await fetch(`${url}/v1/items/1/artifacts/${artifacts[0].id}`, {
    headers: { authorization: `Bearer ${keys.member}` },
  });
  return {
    item: { title, body, criteria, verdict, claims, pullRequests, artifacts, states: statesOf(shown) },
    artifact: await artifact.text(),
    logs: await home.json('work', 'logs', '--item', 1),
    threads: await home.json('work', 'threads', '--item', 1),
    repositories: await home.json('repo', 'list'),
    members: await home.json('member', 'list'),
  };
}

test.for([FIRST_RELEASE, RELEASE])('a home that %s stored opens whole, and builds on', async (release) => {
  const command = `echo began; ${COMMIT_AND_PUSH}`;
  const home = new TestHome({ runner: { isolation: 'builtin:bubblewrap', command } });
  const repository = TestRepository.create(hostCheck('built', 'test -f built.txt'));
  home.program = await releasedProgram(release);
  const released = await home.dev();
  const { name } = await home.json('repo', 'add', repository.folder);
  const criteria = home.write('criteria.json', JSON.stringify([{ id: 'greets', text: 'It greets' }]));
  const body = home.write('body.md', 'Grüße, 世界');
  await home.json(
    'work',
    'create',
    '--repo',
    name,
    '--title',
    'Greet',
    '--body-file',
    body,
    '--criteria',
    criteria,
  );
  await home.json('work', 'comment', '--item', 1, '--body', 'Keep it short');
  await home.json('work', 'build', '--item', 1, '--wait');
  await home.json('emit', 'artifact', home.write('proof.txt', 'A proof'), '--item', 1, '--caption', 'It ran');
  await home.json('member', 'add', 'ada', '--github', 'ada');
  const { secret } = await home.json(
    'key',
    'create',
    '--kind',
    'member',
    '--name',
    'laptop',
    '--member',
    'ada',
  );
  const stored = await readBack(home);
  expect(stored).toMatchObject({ item: { states: { built: 'pass' } }, artifact: 'A proof' });
  expect(JSON.stringify([stored.logs, stored.threads])).toMatch(/began.*Keep it short/);
  await released.stop();

  home.program = CURRENT_PROGRAM;
  await home.dev();
  expect(await readBack(home)).toMatchObject(stored);
  await home.api(secret).call('POST /v1/items/:item/builds', { params: { item: 1 } });
  const { claims } = await home.ended(1, 2);
  expect(claims[1]).toMatchObject({ status: 'succeeded', requestedBy: 'ada' });
  expect(repository.git('show', 'outerlayer/local/1:built.txt')).toBe('change\nchange');
});
