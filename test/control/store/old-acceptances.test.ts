import { sql } from 'kysely';
import { afterAll, expect, test } from 'vitest';
import { up } from '../../../control/store/migrations/011-accepted-failures.ts';
import { sha256 } from '../../../control/store/values.ts';
import { startTestPlane } from '../../support/control-plane.ts';

const { plane, member, runner, activities, newItem, stop } = await startTestPlane();
afterAll(stop);
const run = (query: ReturnType<typeof sql>) => query.execute(plane.services.db);

const JUDGE = `id: judged\nkind: validation\nrow: Judged
run: { where: host, emit: judged, judge: { brief: ./brief.md, subjects: criteria } }`;
const failing = (code: string, ...ids: string[]) => ({
  result: 'fail' as const,
  code,
  reason: 'It is broken.',
  items: ids.map((id) => ({ id, result: 'fail' as const, title: 'a.test.js', reason: `${id}: 95 == 90` })),
});
const testKey = (row: string, name = '') => `${row} ${sha256(name).slice(0, 32)}`;

test.each(['tests_failed', 'too_many_failures'])(
  'acceptances in the earlier form hold, as accepted failures (tests:kept with %s)',
  async (code) => {
    const item = await newItem({
      '.outerlayer/tests.yaml': 'command: npm test',
      '.outerlayer/validators/judged.yaml': JUDGE,
      'brief.md': 'Be strict.',
    });
    const { params } = item;
    const criteria = ['A', 'B', 'Reworded'].map((id) => ({ id, text: `${id} holds` }));
    await member.call('PUT /v1/items/:item/criteria', { params, body: { criteria } });
    const claim = await item.start();
    const subject = JSON.stringify({ [item.repository]: item.push({ 'app.js': '1' }) });
    await activities.fixHeads(claim.ref);
    const rows = {
      'tests:pass': failing('tests_failed', 'fee', 'other'),
      'tests:kept': failing(code, 'fee', 'gone'),
      'tests:new': failing('no_new_test'),
    };
    await runner.call('PUT /v1/claims/:claim/tests', {
      params: claim.params,
      body: { rows, passedFiles: [] },
    });
    await activities.concludeJudge(claim.ref, 'judged');
    await claim.succeed();

    const id = `local/${item.item}`;
    const items = [
      { id: 'A', result: 'pass', title: 'Accepted by ada', reason: 'Agreed', tests: [] },
      ...['B', 'Reworded'].map((name) => ({ id: name, result: 'fail', reason: 'No test' })),
    ];
    const report = JSON.stringify({ result: 'fail', code: 'criteria_failed', items });
    await run(sql`update results set report = ${report} where item = ${id} and name = 'judged'`);
    await run(sql`alter table claims add column acceptance text`);
    await run(
      sql`update claims set unfinished = 1, acceptance = '{"by":"ada","reason":"Agreed"}' where item = ${id}`,
    );
    await run(sql`create table acceptances (item text, criterion text, text text, member text, reason text)`);
    for (const [criterion, text] of [
      ['A', 'A holds'],
      ['B', 'B holds'],
      ['Reworded', 'Its earlier text'],
      [testKey('tests:pass', 'fee'), ''],
      [testKey('tests:kept'), subject],
      [testKey('tests:new'), ''],
    ])
      await run(sql`insert into acceptances values (${id}, ${criterion}, ${text}, 'ada', 'Agreed')`);

    for (let times = 0; times < 2; times++) await up(plane.services.db as never);

    const shown = await item.read();
    expect(
      shown.rows.map((row) => [row.id, row.state, ...(row.items ?? []).map(({ result }) => result)]),
    ).toEqual([
      ['judged', 'fail', 'accepted', 'accepted', 'fail'],
      ['tests:pass', 'fail', 'accepted', 'fail'],
      ['tests:kept', 'accepted', 'accepted', 'accepted'],
      ['tests:new', 'accepted'],
      ['build:outcome', 'accepted'],
    ]);
    expect(shown.rows.at(-1)!.acceptance).toEqual({ by: 'ada', reason: 'Agreed' });
  },
);
