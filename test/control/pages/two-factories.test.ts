import { describe, expect, test } from 'vitest';
import { Client } from '../../../shared/client/client.ts';
import { FLEET_FACTORY, startFleet } from '../../support/fleet.ts';
import { hostCheck } from '../../support/home.ts';
import { pageRoutes } from '../../support/page-routes.ts';
import { hasPostgres } from '../../support/postgres.ts';

/** It is in every record of the first factory. */
const SECRET = 'Тайна';
const COMMAND = `echo ${SECRET} | tee built.txt && git add -A && git commit -qm ${SECRET} && git push -q && echo ${SECRET} > left.txt`;

async function logIn(url: string, key: string) {
  const send = (method: string, path: string, headers = {}, fields?: Record<string, string>) =>
    fetch(url + path, {
      method,
      headers,
      redirect: 'manual',
      ...(fields && { body: new URLSearchParams(fields) }),
    });
  const cookie = (await send('POST', '/login', {}, { key })).headers.getSetCookie()[0]!.split(';')[0]!;
  const ask = async (method: string, path: string, fields?: Record<string, string>) => {
    const reply = await send(method, path, { cookie }, fields);
    return { status: reply.status, location: reply.headers.get('location'), text: await reply.text() };
  };
  const csrf = /name="csrf" value="(\w+)"/.exec((await ask('GET', '/factories/no/such/page')).text)![1]!;
  const fields = { csrf, body: 'Hello', thread: 'general', reason: 'None', stage: 'checks', costCapUsd: '1' };
  return (method: string, path: string) => ask(method, path, method === 'POST' ? fields : undefined);
}

describe.skipIf(!hasPostgres())('on `serve` with PostgreSQL and two factories', () => {
  test('a member of one sees and changes nothing of the other, at any route of the pages', async () => {
    const fleet = await startFleet({
      planes: 1,
      runners: 1,
      runner: { command: COMMAND },
      files: hostCheck('unit', `echo ${SECRET}; false`),
    });
    const { url, api } = fleet;
    const item = await fleet.build({ title: `${SECRET} 100%`, body: SECRET });
    const params = { item };
    const { claims } = await fleet.ended(item);
    await api.call('POST /v1/items', { body: { repository: fleet.repository, title: `${SECRET} 2` } });
    await api.call('POST /v1/items/:item/comments', { params, body: { body: SECRET, amend: false } });
    const artifact = await api.call('POST /v1/items/:item/artifacts', {
      params,
      query: { name: 'notes.txt' },
      body: Buffer.from(SECRET),
    });
    const session = { ...params, id: 'trace-1' };
    const digest = { turns: 1, tokens: {}, costUsd: 0, commands: [], edits: [] };
    await api.call('PUT /v1/items/:item/sessions/:id', {
      params: session,
      body: { subagent: false, digest },
    });
    await api.call('PUT /v1/items/:item/sessions/:id/transcript', {
      params: session,
      query: { offset: 0, copy: 'a' },
      body: Buffer.from(`${JSON.stringify({ type: 'user', message: { role: 'user', content: SECRET } })}\n`),
    });

    // The other factory has an item of the same number, in a repository of the same name.
    const { secret: otherKey } = await new Client({ url, key: fleet.adminKey }).call('POST /v1/factories', {
      body: { name: 'globex', admin: 'root' },
    });
    const other = new Client({ url, key: otherKey });
    const [linked] = (await api.call('GET /v1/repositories', {})).entries;
    await other.call('POST /v1/repositories', { body: { url: linked!.url } });
    await other.call('POST /v1/items', { body: { repository: fleet.repository, title: 'Ours 100%' } });
    const [owner, outsider] = [await logIn(url, fleet.memberKey), await logIn(url, otherKey)];

    const listed = async (by: typeof owner, factory: string, query: Record<string, string>) => {
      const { text } = await by('GET', `/factories/${factory}?${new URLSearchParams(query).toString()}`);
      const all = (pattern: RegExp) => [...text.matchAll(pattern)].map(([, number]) => Number(number));
      return { items: all(/id="item-(\d+)"/g), counts: all(/class="badge[^"]*"\s*>(\d+)</g).filter(Boolean) };
    };
    expect(
      await listed(owner, FLEET_FACTORY, { search: SECRET.toUpperCase(), state: 'needs-person' }),
    ).toEqual({
      items: [1],
      counts: [1, 1, 1, 2, 2],
    });
    for (const search of [SECRET, '#2'])
      expect(await listed(outsider, 'globex', { search })).toEqual({
        items: [],
        counts: [],
      });
    for (const search of ['', '%'])
      expect(await listed(outsider, 'globex', { search })).toEqual({
        items: [1],
        counts: [1, 1, 1],
      });

    const pathOf = (route: string, factory: string) => {
      const id = route.includes('/sessions/') ? session.id : artifact.id;
      const values = { factory, item, claim: claims[0]!.id, name: 'command.log', id, batch: 'b1' };
      return route.replace(/:(\w+)|\*/g, (_, name: keyof typeof values) => String(values[name] ?? 'x'));
    };
    const records = () =>
      Promise.all([
        fleet.show(item),
        api.call('GET /v1/items', {}),
        api.call('GET /v1/automations', {}),
        api.call('GET /v1/items/:item/comments', { params }),
      ]);
    const before = await records();
    const routes = (await pageRoutes()).filter((route) => !['/login', '/logout'].includes(route.url));
    const showingSecrets: string[] = [];
    for (const { method, url: route } of routes) {
      const name = `${method} ${route}`;
      const [theirs, ours] = [pathOf(route, FLEET_FACTORY), pathOf(route, 'globex')];
      const [foreign, own] = [await outsider(method, theirs), await outsider(method, ours)];
      for (const { text, status } of [foreign, own]) {
        expect(text, name).not.toMatch(new RegExp(`${SECRET}|runner-1`));
        expect(status, name).toBeLessThan(500);
      }
      const isShutOut = foreign.status === 401 || foreign.location?.startsWith('/login') === true;
      expect(isShutOut, name).toBe(route.includes(':factory'));
      expect(route.includes(':factory') || foreign.status < 400, name).toBe(true);
      if (method === 'GET' && (await owner(method, theirs)).text.includes(SECRET)) showingSecrets.push(route);
    }
    expect(await records()).toEqual(before);
    // The same addresses do show the records to their own member.
    const ITEM = '/factories/:factory/items/:item';
    expect(showingSecrets).toEqual(
      expect.arrayContaining([
        '/factories/:factory',
        ...['', '/artifacts/:id', '/claims/:claim/logs/:name', '/claims/:claim/patch', '/sessions/:id'].map(
          (rest) => ITEM + rest,
        ),
      ]),
    );
  });
});
