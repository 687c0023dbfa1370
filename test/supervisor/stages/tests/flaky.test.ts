import { createServer } from 'node:http';
import { expect, test } from 'vitest';
import { listen } from '../../../support/gateway.ts';
import { TestRepository } from '../../../support/git.ts';
import { TestHome } from '../../../support/home.ts';

test('a failure is run once more in a new sandbox, and a test that then passes is flaky and fails no row', async () => {
  // The base runs beside the head, so each commit has a count of its own.
  const runs = new Map<string | undefined, number>();
  const url = await listen(
    createServer(({ url: path }, response) => {
      runs.set(path, (runs.get(path) ?? 0) + 1);
      response.end(path === '/head' && runs.get(path) === 1 ? 'fail' : 'pass');
    }),
  );
  const home = new TestHome({ runner: { allowHosts: [new URL(url).host] } });
  const command = `{
    echo '<testsuite><testcase name="steady"/><testcase name="by chance">'
    [ "$(curl -s ${new URL(url).origin}/$(cat commit.txt))" = pass ] || { echo '<failure message="timed out"/>'; status=1; }
    echo '</testcase><testcase name="by a leftover">'
    [ -e ~/ran ] || [ ! -e leftover.txt ] || { echo '<failure message="first run"/>'; status=1; }
    touch ~/ran
    echo '</testcase></testsuite>'
  } > "$OUTERLAYER_TEST_REPORT"; exit \${status:-0}`;
  const repository = TestRepository.create({
    '.outerlayer/tests.yaml': JSON.stringify({ command }),
    'commit.txt': 'base',
  });
  repository.git('switch', '-c', 'feature');
  repository.commit({ 'README.md': 'Docs', 'commit.txt': 'head' });

  const { verdict, rows } = await home.json('check', repository.folder);
  expect(verdict).toBe('pass');
  expect(rows[0].items[0]).toEqual({
    id: 'by chance',
    result: 'pass',
    reason: expect.stringMatching(/^Flaky.*timed out/),
  });
  expect(Object.fromEntries(runs)).toEqual({ '/base': 1, '/head': 2 });

  repository.commit({ 'leftover.txt': '' });
  const failing = await home.json('check', repository.folder);
  expect(failing.rows[0]).toMatchObject({
    state: 'fail',
    items: [{ id: 'by a leftover', result: 'fail' }, {}, {}],
  });
});
