import { afterAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { MAX_ATTACHMENT_BYTES } from '../../../shared/limits.ts';
import { ControlSettings } from '../../../shared/schemas/settings.ts';
import { startTestPlane } from '../../support/control-plane.ts';

const { url, keys, dump, admin, member, runner, newItem, newKey, stop } = await startTestPlane();
afterAll(stop);
const work = await newItem();
const claim = await work.start();
const ITEM = `/factories/local/items/${work.item}`;
const SECTIONS = ['', '/runners', '/automations', '/schedules', '/report', '/batches/b1'];
const PAGES = SECTIONS.map((section) => `/factories/local${section}`).concat(
  ITEM,
  [
    'edit',
    'artifacts/x',
    'attachments/x',
    'sessions/x/pictures/0-0-0',
    `claims/${claim.ref.claim}/unpushed`,
    `claims/${claim.ref.claim}/logs/x.log`,
    `claims/${claim.ref.claim}/patch`,
    'sessions/x',
  ].map((file) => `${ITEM}/${file}`),
);
const shown = JSON.stringify(await member.call('GET /v1/automations', {}));
const FORMS = [
  `${ITEM}/builds`,
  `${ITEM}/cancel`,
  `${ITEM}/comments`,
  `${ITEM}/answer`,
  `${ITEM}/pause`,
  `${ITEM}/edit`,
  ...[
    'automations',
    'new-item',
    'new-schedule',
    'criteria-preview',
    'budget',
    'batches/b1/merge',
    'schedules/x/pause',
  ].map((form) => `/factories/local/${form}`),
];

const get = (path: string, cookie = '', base = url) =>
  fetch(base + path, { headers: { cookie }, redirect: 'manual' });
const post = (path: string, fields: Record<string, string>, headers = {}, base = url) =>
  fetch(base + path, { method: 'POST', headers, body: new URLSearchParams(fields), redirect: 'manual' });
const cookieIn = (reply: Response) => reply.headers.getSetCookie()[0]?.split(';')[0];
const csrfIn = (page: string) => /name="csrf" value="(\w+)"/.exec(page)![1]!;
const newCode = async (by = member) =>
  new URL((await by.call('POST /v1/login-links', { body: {} })).url).searchParams.get('code')!;

async function logIn(fields: Record<string, string> = { key: keys.member }) {
  const cookie = cookieIn(await post('/login', fields))!;
  const page = await (await get('/factories/no/such/page', cookie)).text();
  return { cookie, csrf: csrfIn(page) };
}

describe('a login', () => {
  test("is needed for every page and form, and another factory's does not serve", async () => {
    const { secret: key } = await admin.call('POST /v1/factories', {
      body: { name: 'other', admin: 'root' },
    });
    const before = await work.read();
    for (const { cookie, csrf } of [{ cookie: '', csrf: '' }, await logIn({ key })]) {
      for (const path of PAGES)
        expect((await get(path, cookie)).headers.get('location')).toBe(
          `/login?next=${encodeURIComponent(path)}`,
        );
      for (const path of FORMS) expect((await post(path, { csrf }, { cookie })).status, path).toBe(401);
    }
    expect(await work.read()).toEqual(before);
  });

  test("takes a member's key and no other", async () => {
    const { secret: ci } = await member.call('POST /v1/keys', { body: { kind: 'ci', name: 'ci' } });
    for (const key of [keys.admin, keys.runner, ci, claim.secret, 'olmem_unknown', '']) {
      const reply = await post('/login', { key });
      expect([reply.status, cookieIn(reply)]).toEqual([401, undefined]);
    }
  });

  test('by link works once, however often the link is fetched', async () => {
    const code = await newCode();
    expect(cookieIn(await get(`/login?code=${code}`))).toBeUndefined();
    expect((await get(ITEM, `outerlayer=${code}`)).status).toBe(303);
    const replies = await Promise.all([1, 2, 3].map(() => post('/login', { code })));
    expect(replies.flatMap((reply) => cookieIn(reply) ?? [])).toHaveLength(1);
  });

  test('by link answers a second click from its own page, for a moment, and nobody else', async () => {
    const [code, ticket] = [await newCode(), crypto.randomUUID()];
    const logsIn = async (fields: Record<string, string>) =>
      cookieIn(await post('/login', fields)) !== undefined;
    expect(await Promise.all([1, 2].map(() => logsIn({ code, ticket })))).toEqual([true, true]);
    expect([await logsIn({ code }), await logsIn({ code, ticket: crypto.randomUUID() })]).toEqual([
      false,
      false,
    ]);
    expect(await (await get(`/login?code=${code}`)).text()).toContain('used already');

    onTestFinished(() => void vi.useRealTimers());
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 31_000 });
    expect(await logsIn({ code, ticket })).toBe(false);
  });

  test.each([
    '//example.invalid',
    'https://example.invalid/factories/',
    '/\\example.invalid',
    '/factories/a\r\nx: y',
  ])('does not lead to %j', async (next) => {
    expect((await post('/login', { key: keys.member, next })).headers.get('location')).toBe(
      '/factories/local',
    );
  });

  test('ends with a logout, with its member, and with age', async () => {
    const out = await logIn();
    await post('/logout', { csrf: out.csrf }, { cookie: out.cookie });
    const leaver = await logIn({ code: await newCode(await newKey('member', 'leaver')) });
    await member.call('DELETE /v1/members/:name', { params: { name: 'leaver' } });
    const [{ cookie }, code] = [await logIn(), await newCode()];
    const statuses = () =>
      Promise.all([out.cookie, leaver.cookie, cookie].map(async (one) => (await get(ITEM, one)).status));

    onTestFinished(() => void vi.useRealTimers());
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 16 * 60_000 });
    expect((await post('/login', { code })).status).toBe(401);
    expect(await statuses()).toEqual([303, 303, 200]);
    vi.setSystemTime(Date.now() + 14 * 24 * 3_600_000);
    expect(await statuses()).toEqual([303, 303, 303]);
  });

  test('serves on another control plane with the same records', async () => {
    const first = await startTestPlane();
    const cookie = cookieIn(await post('/login', { key: first.keys.member }, {}, first.url));
    const csrf = csrfIn(await (await get('/factories/local', cookie, first.url)).text());
    await first.stop();
    const second = await startTestPlane({ folder: first.folder, known: first.keys });
    onTestFinished(second.stop);
    await post('/factories/local/automations', { csrf, shown, costCapUsd: '3' }, { cookie }, second.url);
    expect(await second.member.call('GET /v1/automations', {})).toMatchObject({ costCapUsd: 3 });
  });

  test('is no key of the API, and is not in the store', async () => {
    const { cookie } = await logIn();
    const secret = cookie.split('=')[1]!;
    expect(
      (await fetch(`${url}/v1/me`, { headers: { cookie, authorization: `Bearer ${secret}` } })).status,
    ).toBe(401);
    expect((await dump()).includes(secret)).toBe(false);
  });

  test('behind HTTPS has a cookie that no script, plain HTTP or other host gets', async () => {
    const served = await startTestPlane({
      settings: ControlSettings.parse({ publicUrl: 'https://work.example.invalid' }),
    });
    onTestFinished(served.stop);
    const reply = await post(
      '/login',
      { key: served.keys.member },
      { origin: 'https://work.example.invalid' },
      served.url,
    );
    expect(reply.headers.get('set-cookie')).toMatch(
      /^__Host-outerlayer=[\w-]+; Path=\/; Expires=[^;]+; HttpOnly; Secure; SameSite=Lax$/,
    );
  });
});

describe('a form', () => {
  test("is refused without its login's token, or from another origin", async () => {
    const [{ cookie, csrf }, another] = [await logIn(), await logIn()];
    const foreign = [{ origin: 'http://127.0.0.1:1' }, { origin: 'null' }, { 'sec-fetch-site': 'same-site' }];
    for (const path of FORMS) {
      const replies = await Promise.all([
        post(path, {}, { cookie }),
        post(path, { csrf: another.csrf }, { cookie }),
        ...foreign.map((headers) => post(path, { csrf }, { cookie, ...headers })),
      ]);
      expect(
        replies.map(({ status }) => status),
        path,
      ).toEqual([403, 403, 403, 403, 403]);
    }
    expect((await post('/login', { key: keys.member }, foreign[0])).status).toBe(403);
    // Logging out takes no token, so that it also works in a tab from before the last login.
    for (const headers of foreign)
      expect((await post('/logout', { csrf }, { cookie, ...headers })).status).toBe(403);
    expect((await get(ITEM, cookie)).status).toBe(200);
  });

  test('that is sent twice has its effect once', async () => {
    const { cookie, csrf } = await logIn();
    const { item, params } = await newItem();
    const fields = { csrf, once: 'a', body: 'Hello', thread: 'general' };
    await Promise.all([1, 2].map(() => post(`/factories/local/items/${item}/comments`, fields, { cookie })));
    expect((await member.call('GET /v1/items/:item/comments', { params, query: {} })).entries).toHaveLength(
      1,
    );
  });

  test('with files stores none unless all of it is good, and has its effect once', async () => {
    const { cookie, csrf } = await logIn();
    const { item, params, read } = await newItem();
    const send = (
      fields: Record<string, string>,
      sizes: number[],
      headers = { cookie },
      path = 'comments',
    ) => {
      const body = new FormData();
      for (const [name, value] of Object.entries({ once: 'a', body: 'See these', ...fields }))
        body.append(name, value);
      for (const size of sizes) body.append('files', new Blob([Buffer.alloc(size)]), `é-${size}.bin`);
      return fetch(`${url}/factories/local/items/${item}/${path}`, {
        method: 'POST',
        headers,
        body,
        redirect: 'manual',
      });
    };
    const refused = [
      await send({ csrf }, [1], { cookie: '' }),
      await send({ csrf: 'stale' }, [1]),
      await send({ csrf }, [1, MAX_ATTACHMENT_BYTES + 1]),
      await send(
        { csrf },
        Array.from({ length: 21 }, () => 1),
      ),
      await send({ csrf, thread: 'a/b' }, [1]),
      await send({ csrf, question: 'gone' }, [1], { cookie }, 'answer'),
    ];
    expect(refused.map(({ status }) => status)).toEqual([401, 403, 413, 413, 400, 409]);
    for (const reply of refused) expect(await reply.text()).toMatch(/>See these<.*not kept: é-1\.bin/s);
    expect((await send({ csrf, body: 'x'.repeat(2 ** 20 + 1) }, [1])).status).toBe(413);
    for (const type of ['multipart/form-data', 'multipart/form-data; boundary=x'])
      expect((await post(`${ITEM}/comments`, { csrf }, { cookie, 'content-type': type })).status).toBe(400);
    expect((await read()).attachments).toBeUndefined();

    await Promise.all([1, 2].map(() => send({ csrf }, [0, MAX_ATTACHMENT_BYTES])));
    const attachments = [{ name: 'é-0.bin', bytes: 0 }, { bytes: MAX_ATTACHMENT_BYTES }];
    const { entries } = await member.call('GET /v1/items/:item/comments', { params, query: {} });
    expect([entries, (await read()).attachments]).toMatchObject([[{ attachments }], attachments]);
  });

  test('can do no more than the key of its login', async () => {
    const { cookie, csrf } = await logIn({ code: await newCode(await newKey('member', 'plain')) });
    const reply = await post('/factories/local/automations', { csrf, shown, costCapUsd: '1' }, { cookie });
    expect([reply.status, await reply.text()]).toEqual([403, expect.stringContaining('factory.admin')]);
  });
});

test('bad input gets a page that says so', async () => {
  const { cookie, csrf } = await logIn();
  const replies = await Promise.all([
    get('/factories/local/items/999', cookie),
    get(`${ITEM}/nothing`, cookie),
    get('/factories/local/items/one', cookie),

    get('/factories/local?after=x', cookie),
    post('/factories/local/automations', { csrf, shown, costCapUsd: 'much' }, { cookie }),
    post(`${ITEM}/comments`, { csrf, body: 'Hello', thread: 'a/b' }, { cookie }),
  ]);
  expect(replies.map(({ status }) => status)).toEqual([404, 404, 400, 400, 400, 400]);
  for (const reply of replies) {
    expect(await reply.text()).toContain('role="alert"');
    expect(reply.headers.get('content-security-policy')).toMatch(/^default-src 'none'/);
  }
  const large = await post(
    `${ITEM}/comments`,
    { csrf, body: 'x'.repeat(2 ** 20), thread: 'general' },
    { cookie },
  );
  expect([large.status, await large.text()]).toEqual([413, expect.stringContaining('1 MiB')]);
});

test('the timeline links to what a claim left unpushed, which stays text', async () => {
  const patch = '+<script>alert(1)</script>\n';
  await runner.call('PUT /v1/claims/:claim/patch', {
    params: claim.params,
    query: {},
    body: Buffer.from(patch),
  });
  const { cookie } = await logIn();

  const timeline = await (await get(ITEM, cookie)).text();
  const diff = await (await get(/href="([^"]+)"\s*>Unpushed work/.exec(timeline)![1]!, cookie)).text();
  const reply = await get(/href="([^"]+)"\s*download/.exec(diff)![1]!, cookie);

  expect([reply.headers.get('content-type'), await reply.text()]).toEqual([
    'text/plain; charset=utf-8',
    patch,
  ]);
});
