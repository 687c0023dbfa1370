import { expect, test } from 'vitest';
import { factsOf } from '../../../../control/evidence/facts.ts';
import { assess } from '../../../../control/evidence/assess.ts';
import { startWithGitHub } from './harness.ts';

test('an item takes the title, body, type, labels and criteria of its issue', async () => {
  const { remote, plane, newItem } = await startWithGitHub();
  const body = 'It breaks.\r\n\r\n- [ ] `AC-1` It works\r\n- [ ] `AC-2` (proof: screenshot) It shows\r\n';
  const { number } = remote.issue({ title: 'Mend it', body, type: 'Bug', labels: ['ui'] });
  expect(await (await newItem({ issue: number })).read()).toMatchObject({
    title: 'Mend it',
    body: body.replaceAll('\r', ''),
    criteria: [
      { id: 'AC-1', text: 'It works' },
      { id: 'AC-2', text: 'It shows', proof: 'screenshot' },
    ],
    issue: { number, url: `${remote.webUrl}/issues/${number}` },
  });
  const { records: snapshot, sources } = await assess(plane.services, 'local/1');
  expect(factsOf(snapshot, sources.policy!, []).issue).toEqual({ type: 'Bug', labels: ['ui'] });
});

test('the label refactor makes the item a refactoring', async () => {
  const { remote, newItem } = await startWithGitHub();
  const from = async (labels: string[]) => (await newItem({ issue: remote.issue({ labels }).number })).read();
  expect([(await from(['Refactor'])).refactor, (await from(['ui'])).refactor]).toEqual([true, undefined]);
});

test('a body without criteria is fine, and what cannot make an item is refused with its cause', async () => {
  const { remote, newItem } = await startWithGitHub();
  const from = (body: string) => newItem({ issue: remote.issue({ body }).number });
  for (const body of ['', '- steps: open it\n- see it fail'])
    expect((await (await from(body)).read()).criteria).toEqual([]);
  await expect(from('- `AC-1` One\n- Two')).rejects.toThrow(/line 2: this line has no id/);
  await expect(newItem({ issue: 99 })).rejects.toMatchObject({ code: 'not_found' });
  remote.push('feature', { 'a.txt': 'a' });
  await expect(newItem({ issue: remote.openPull('feature').number })).rejects.toMatchObject({
    code: 'not_an_issue',
  });
});
