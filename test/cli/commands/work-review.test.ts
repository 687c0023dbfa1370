import { execa } from 'execa';
import { afterAll, expect, test } from 'vitest';
import { shellQuoted } from '../../../shared/text.ts';
import { runClaim } from '../../control/pages/item/seed.ts';
import { proposed } from '../../control/review/harness.ts';
import { hostCheck, startTestPlane } from '../../support/control-plane.ts';
import { CURRENT_PROGRAM, TestHome } from '../../support/home.ts';

const plane = await startTestPlane();
afterAll(plane.stop);

function terminalFor(item: number) {
  const home = new TestHome(
    {},
    { OUTERLAYER_URL: plane.url, OUTERLAYER_API_KEY: plane.keys.member, OUTERLAYER_ITEM: String(item) },
  );
  return { home, work: (...args: (string | number)[]) => home.cli('work', ...args) };
}

test('a member reads a diff, comments on a line, reads the amend and merges what they read', async () => {
  const { item, origin, head, amend } = await proposed(plane, { 'a.txt': 'one\ntwo\n' });
  const { work } = terminalFor(item);
  expect((await work('diff')).stdout).toContain('+one\n+two');
  const amended = await amend({ 'a.txt': 'zero\none\n2\n' });
  expect((await work('comment', 'Spell it', '--path', 'a.txt', '--line', 2)).stdout).toContain(
    'On a.txt:2, outdated: two',
  );
  expect((await work('comment', 'x', '--path', 'a.txt')).exitCode).toBe(2);
  expect(await work('merge')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining(`You reviewed ${head.slice(0, 7)}`),
  });
  expect((await work('merge', '--head', head)).stderr).toContain('is not a head');
  expect((await work('diff', '--since', 'last')).stdout).toContain('+zero\n one\n-two\n+2');
  expect((await work('diff', '--since', head.slice(0, 8), '--stat')).stdout).toMatch(
    /1 commit, 1 file, \+2 -1[^]+modified +\+2 -1 +a.txt/,
  );
  expect((await work('merge')).stdout).toContain(`admin merged ${amended.slice(0, 7)} into main`);
  expect(origin.git('rev-parse', 'main^2')).toBe(amended);
  expect(await work('merge')).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('merged already'),
  });
});

test('merge takes a reason in place of a pass, and show gives it', async () => {
  const { work } = terminalFor((await proposed(plane, undefined, hostCheck('unit'))).item);
  expect(await work('merge')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('--anyway --reason'),
  });
  expect((await work('merge', '--anyway')).exitCode).toBe(2);
  expect((await work('merge', '--anyway', '--reason', 'It is urgent')).exitCode).toBe(0);
  expect((await work('show')).stdout).toMatch(/anyway, with the verdict "\w+": It is urgent/);
});

test('with no look at the diff, merge takes the head whose verdict was last shown', async () => {
  const { origin, head, amend, item } = await proposed(plane);
  const { work } = terminalFor(item);
  await work('show');
  const amended = await amend({ 'b.txt': 'b' });
  expect((await work('merge')).stderr).toContain(`You reviewed ${head.slice(0, 7)}`);
  await work('show', '--json');
  expect((await work('merge')).exitCode).toBe(0);
  expect(origin.git('rev-parse', 'main^2')).toBe(amended);
});

test('update merges the base in, and merge then takes the head that was read before it', async () => {
  const { origin, head, branch, item } = await proposed(plane);
  const { work } = terminalFor(item);
  expect(JSON.parse((await work('update', '--json')).stdout)).toEqual({ updated: {} });
  origin.commit({ 'other.txt': 'other' });
  expect((await work('update')).stdout).toContain(`now at ${origin.head(branch).slice(0, 7)}`);
  const updated = origin.head(branch);
  expect((await work('merge', '--head', head)).stdout).toContain(`merged ${updated.slice(0, 7)} into main`);
});

test('accept takes the head that was last shown or that it names, and can be withdrawn', async () => {
  const item = await plane.newItem({ '.outerlayer/tests.yaml': 'command: npm test' });
  const { work } = terminalFor(item.item);
  async function untested() {
    const claim = await runClaim(plane, item);
    const head = await claim.propose({ 'app.js': crypto.randomUUID() });
    await claim.test({ 'tests:new': { result: 'fail', code: 'no_new_test' } });
    await claim.succeed();
    return head.slice(0, 7);
  }
  const accept = (...args: string[]) => work('accept', 'tests:new', '--reason', 'Moves code', ...args);
  const first = await untested();
  expect((await work('show')).stdout).toContain(`work accept tests:new --reason TEXT --head ${first}`);
  const second = await untested();
  expect((await accept()).stderr).toContain(`at ${first}, and it has moved to ${second}`);
  expect((await accept('--head', first)).stderr).toContain('is not a head');
  expect((await accept('--head', second)).exitCode).toBe(0);
  expect((await work('list')).stdout).toContain('ready for review, 1 accepted');
  expect((await work('accept', 'tests:new', '--withdraw')).exitCode).toBe(0);
  expect((await item.read()).verdict).toBe('flag');
});

test('a pipe gets every byte of the diff, and a terminal no escape of its own', async () => {
  const line = '\x1b]0;title\x07 \u202eevil';
  const { home, work } = terminalFor((await proposed(plane, { 'a.txt': `${line}\r\n` })).item);
  expect((await work('diff')).stdout).toContain(line);
  const command = [process.execPath, CURRENT_PROGRAM, 'work', 'diff'].map(shellQuoted).join(' ');
  const { stdout } = await execa('script', ['-qec', command, '/dev/null'], {
    env: { ...home.env, TERM: 'xterm-256color' },
    extendEnv: false,
  });
  expect(stdout).toContain('\x1b[32m+\ufffd]0;title\ufffd \ufffdevil^M');
});
