import { pino } from 'pino';
import { afterAll, expect, test } from 'vitest';
import { checkInWith, startTestPlane } from '../../support/control-plane.ts';

const logged: object[] = [];
const log = pino({}, { write: (line) => void logged.push(JSON.parse(line)) });
const { url, keys, admin, runner, as, activities, newItem, stop } = await startTestPlane({ log });
afterAll(stop);

async function scrape(key: string) {
  const reply = await fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${key}` } });
  expect(reply.headers.get('content-type')).toBe('text/plain; version=0.0.4; charset=utf-8');
  const samples = (await reply.text()).split('\n').filter((line) => /^\w/.test(line));
  return Object.fromEntries(
    samples.map((line) => [line.replace(/ \S+$/, ''), Number(line.split(' ').at(-1))]),
  );
}

test('the metrics follow claims, runners and requests', async () => {
  expect(await scrape(keys.member)).toMatchObject({
    'outerlayer_claims{factory="local",queue="build",status="waiting"}': 0,
    'outerlayer_unsent_signals{factory="local"}': 0,
  });
  const work = await newItem();
  await activities.release((await work.start()).ref, { status: 'failed', code: 'time_limit', reason: 'x' });
  await work.start();
  await work.request();
  await runner.call('POST /v1/hosts/check-in', { body: checkInWith(keys.runner) });
  const metrics = await scrape(keys.member);
  expect(metrics).toMatchObject({
    'outerlayer_claims{factory="local",queue="build",status="waiting"}': 1,
    'outerlayer_claims{factory="local",queue="build",status="running"}': 1,
    'outerlayer_claims_ended_total{factory="local",queue="build",status="failed",code="time_limit"}': 1,
    'outerlayer_runners{factory="local",status="ready"}': 1,
    'outerlayer_runners{factory="local",status="offline"}': 0,
    'outerlayer_free_slots{factory="local"}': 1,
    'outerlayer_http_request_duration_seconds_count{route="POST /v1/items/:item/builds",status="200"}': 3,
  });
  for (const name of [
    'outerlayer_oldest_waiting_claim_seconds{factory="local",queue="build"}',
    'outerlayer_unsent_signals{factory="local"}',
    'process_resident_memory_bytes',
  ])
    expect(metrics[name], name).toBeGreaterThan(0);
});

test("a factory's key reads its own metrics, and the server's key those of all", async () => {
  const { secret } = await admin.call('POST /v1/factories', { body: { name: 'other', admin: 'root' } });
  const factoriesFor = async (key: string) =>
    new Set(Object.keys(await scrape(key)).flatMap((name) => /factory="(\w+)"/.exec(name)?.[1] ?? []));
  expect(await factoriesFor(secret)).toEqual(new Set(['other']));
  expect(await factoriesFor(keys.admin)).toEqual(new Set(['local', 'other']));
});

test("the log has a claim's start and end and each refusal, as fields, and no key", async () => {
  const claim = await (await newItem()).start();
  await claim.succeed();
  await expect(as(claim.secret).call('GET /v1/items/:item', { params: { item: 1 } })).rejects.toThrow(
    'ended',
  );
  const fields = { ...claim.ref, host: 'host-1' };
  expect(logged).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ ...fields, msg: 'A claim started' }),
      expect.objectContaining({ ...fields, msg: 'A claim ended', status: 'succeeded' }),
      expect.objectContaining({ route: 'GET /v1/items/:item', status: 401, code: 'claim_ended' }),
    ]),
  );
  expect(JSON.stringify(logged)).not.toMatch(/ol(item|mem|run|admin)_/);
});
