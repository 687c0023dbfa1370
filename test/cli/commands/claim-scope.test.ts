import { expect, onTestFinished, test } from 'vitest';
import { ASSIGNMENT, startTestPlane } from '../../support/control-plane.ts';
import { TestRepository } from '../../support/git.ts';
import { TestHome } from '../../support/home.ts';

test('a claim holds the repositories that its item or its factory says', async () => {
  const { url, keys, member, runner, activities, stop } = await startTestPlane();
  onTestFinished(stop);
  const home = new TestHome({}, { OUTERLAYER_URL: url, OUTERLAYER_API_KEY: keys.member });
  for (const name of ['acme/api', 'acme/docs', 'acme/web'])
    await member.call('POST /v1/repositories', { body: { url: TestRepository.create().folder, name } });
  const create = (...flags: string[]) =>
    home.cli('work', 'create', '--repo', 'acme/api', '--title', 'A change', '--json', ...flags);
  const made = async (...flags: string[]) => JSON.parse((await create(...flags)).stdout).item as number;
  const plain = async () =>
    (await member.call('POST /v1/items', { body: { repository: 'acme/api', title: 'A change' } })).item;
  async function held(item: number) {
    const { id: claim } = await member.call('POST /v1/items/:item/builds', { params: { item } });
    await activities.startClaim({ factory: 'local', item, claim, queue: 'build' }, ASSIGNMENT);
    const { repositories } = await runner.call('GET /v1/claims/:claim', { params: { claim } });
    return repositories.map(({ name }) => name);
  }

  expect(await held(await plain())).toEqual(['acme/api', 'acme/docs', 'acme/web']);
  expect(await held(await made('--alone'))).toEqual(['acme/api']);
  expect(await held(await made('--also', 'Acme/Web'))).toEqual(['acme/api', 'acme/web']);
  const later = await plain();
  expect(await home.json('factory', 'set', '--claims', 'own')).toEqual({ claims: 'own' });
  expect(await home.json('factory', 'set')).toMatchObject({ governing: null, claims: 'own' });
  expect(await held(later)).toEqual(['acme/api']);
  expect((await create('--also', 'acme/missing')).stderr).toContain('repository_not_linked');
  expect((await create('--also', 'acme/web', '--alone')).exitCode).toBe(2);
});
