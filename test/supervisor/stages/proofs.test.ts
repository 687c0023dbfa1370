import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { PROOFS_FILE } from '../../../shared/proofs/proofs-file.ts';
import { packageFile } from '../../../shared/system/package-files.ts';
import { temporaryFolder, TestRepository } from '../../support/git.ts';
import { COMMIT_AND_PUSH, statesOf, TestHome } from '../../support/home.ts';
import { shareStack } from '../../support/shared-stack.ts';

const stack = shareStack();

const EACH_FILE = 'for file in {files}; do sh "$file" || exit; done';
const proofsFile = (...setup: string[]) => ({
  [PROOFS_FILE]: JSON.stringify({ setup, runners: [{ glob: '**/*.sh', command: EACH_FILE }] }),
});
const writes = (name: string) => `echo content > "$OUTERLAYER_PROOF_DIR/${name}"`;
const criteria = (proofs: Record<string, string>) => ({
  criteria: Object.entries(proofs).map(([id, proof]) => ({ id, text: 'It works', proof })),
});

async function commentsOf(home: TestHome, item: number) {
  const { entries } = await home.api().call('GET /v1/items/:item/comments', { params: { item }, query: {} });
  return entries.map(({ body }) => body);
}

test('a test that is skipped or never runs is no proof, although its command exits 0', async () => {
  const { home } = await stack();
  const header = "const { test } = require('node:test');\n";
  const command = 'node --test a.test.js';
  const repository = TestRepository.create({
    [PROOFS_FILE]: JSON.stringify({
      runners: [
        { glob: '*.test.js', command },
        { glob: '*.e2e.js', command: 'node --test {files}' },
      ],
    }),
    '.outerlayer/tests.yaml': JSON.stringify({
      command: command.replace(
        ' a.',
        ' --test-reporter=junit --test-reporter-destination="$OUTERLAYER_TEST_REPORT" a.',
      ),
    }),
    '.outerlayer/policy.yaml': 'validators: { "tests:pass": "off", "tests:kept": "off", "tests:new": "off" }',
    'a.test.js': `${header}test('AC-1 passes', () => {});
test('AC-2 waits', (t) => t.skip());
// AC-3
test('is planned', { todo: true }, () => {});
test('adds', () => {
  // AC-4
});`,
    'b.test.js': `${header}test('AC-5 is never run', () => {});`,
    'c.e2e.js': `${header}test('AC-6 runs apart', () => {});\ntest.skip('AC-7 is off', () => {});`,
  });
  const ids = Array.from({ length: 7 }, (_, at) => [`AC-${at + 1}`, 'test']);
  const item = await home.item(repository, {
    ...criteria(Object.fromEntries(ids)),
    overrides: { command: COMMIT_AND_PUSH },
  });

  await home.build(item);

  const { rows } = await home.ended(item);
  const passed = rows.filter(({ state }) => state === 'pass').map(({ id }) => id);
  expect(passed).toEqual(['proof:AC-1', 'proof:AC-4', 'proof:AC-6']);
  expect((await commentsOf(home, item))[0]).toMatch(
    /AC-2 waits.* is skipped[^]*AC-5 is never run.* is in neither/,
  );
});

test('the stage records what it can in the sandbox of the build, and says why the rest stay behind', async () => {
  const { home } = await stack();
  const repository = TestRepository.create({
    ...proofsFile('test -e ~/built && echo "Set up for $OUTERLAYER_ITEM"', 'sleep 600 &'),
    'fails.sh': `${writes('AC-1.png')}; exit 3`,
    "-it's a $(exit 9) name.sh": writes('AC-2.png'),
    'shared.sh': `# AC-3, AC-4, AC-5\necho "2 passed"; ${writes('AC-4.txt')}; ${writes('AC-5.1.png')}`,
    'other.sh': '# AC-60, AC-2.1\nexit 1',
  });
  const shot = 'screenshot';
  const item = await home.item(repository, {
    ...criteria({ 'AC-1': shot, 'AC-2': shot, 'AC-3': 'test', 'AC-4': 'video', 'AC-5': shot, 'AC-6': 'log' }),
    overrides: { command: `touch ~/built; ${COMMIT_AND_PUSH}` },
  });

  await home.build(item);

  const shown = await home.ended(item);
  expect(shown.rows.map(({ state }) => state)).toEqual(['fail', 'pass', 'pass', 'fail', 'fail', 'fail']);
  expect(shown.claims[0]).toMatchObject({
    status: 'succeeded',
    reason: expect.stringMatching(/^Checks that do not pass: proof:AC-1, .*\(AC-1: its tests failed: .*…\)$/),
  });
  const output = shown.artifacts.find((artifact) => artifact.for === 'AC-3')!;
  expect(output).toMatchObject({ kind: 'test', commit: shown.pullRequests[0]!.head });
  const params = { item, id: output.id };
  expect(await text(await home.api().call('GET /v1/items/:item/artifacts/:id', { params }))).toContain(
    '2 passed',
  );
  expect((await commentsOf(home, item)).map((comment) => comment.split('\n').slice(2))).toEqual([
    [
      expect.stringMatching(/AC-1.*exited with status 3/),
      expect.stringMatching(/AC-4.*expected a video, but AC-4.txt is a log/),
      expect.stringMatching(/AC-5.*wrote no AC-5\./),
      expect.stringMatching(/AC-6.*no test/),
    ],
  ]);
  expect(home.jobFile('proofs.log').match(/^(Set up for \d+|2 passed)$/gm)).toEqual([
    `Set up for ${item}`,
    '2 passed',
  ]);
});

test('a stage that runs out of time names its setting in the reason and in a comment', async () => {
  const home = new TestHome({ runner: { command: COMMIT_AND_PUSH, proofs: { timeLimitMinutes: 0.02 } } });
  await home.dev();
  const files = { ...proofsFile(), 'hangs.sh': '# AC-2\nsleep 600' };
  const item = await home.item(TestRepository.create(files), criteria({ 'AC-2': 'test' }));

  await home.build(item);

  const shown = await home.ended(item);
  const cause = 'the recording was stopped after 0.02 minutes (runner.proofs.timeLimitMinutes)';
  expect(shown.claims[0]).toMatchObject({
    status: 'succeeded',
    reason: `Checks that do not pass: proof:AC-2; proofs not recorded (${cause})`,
  });
  expect(await commentsOf(home, item)).toEqual([
    `1 proof was not recorded:\n\n- \`AC-2\` (test, missing): ${cause}`,
  ]);
});

test('a person records at the pushed commit only, and only what is not current', async () => {
  const command = `${COMMIT_AND_PUSH} && outerlayer work proofs --record && outerlayer work proofs`;
  const { home } = await stack();
  const origin = TestRepository.bare({ ...proofsFile(), 'a.sh': writes('AC-1.png') });
  const item = await home.item(origin, { ...criteria({ 'AC-1': 'screenshot' }), overrides: { command } });
  await home.build(item);
  const built = await home.ended(item);
  expect(built).toMatchObject({ claims: [{ status: 'succeeded' }], artifacts: [{ current: true }] });

  const checkout = origin.clone('--branch', built.pullRequests[0]!.branch);
  const proofs = async (...flags: string[]) => {
    const args = [packageFile('dist', 'outerlayer.js'), 'work', 'proofs', '--item', `${item}`, ...flags];
    const options = { cwd: checkout.folder, env: home.env, extendEnv: false, reject: false };
    const { exitCode, stdout } = await execa(process.execPath, args, options);
    return `${exitCode} ${stdout}`;
  };
  const push = (files: Parameters<TestRepository['commit']>[0]) => {
    checkout.commit(files);
    checkout.git('push');
  };

  push({ [PROOFS_FILE]: null });
  expect(await proofs()).toBe('1 AC-1  screenshot  out of date');
  expect(await proofs('--record')).toMatch(/^1 .*has no \.outerlayer-proofs\.yaml/);
  push({ [PROOFS_FILE]: 'setup: []\nruners: []' });
  expect(await proofs('--record')).toMatch(/^1 .*yaml:2: .*did you mean "runners"/);
  push(proofsFile('exit 4'));
  expect(await proofs('--record')).toMatch(/^1 .*set-up failed: "exit 4" exited with status 4/);

  const setUps = join(temporaryFolder(), 'set-ups');
  checkout.commit(proofsFile(`echo once >> ${setUps}`));
  expect(await proofs('--record')).toMatch(/^1 .*not at the pushed commit/);
  checkout.git('push');
  writeFileSync(join(checkout.folder, 'forgotten.txt'), '');
  expect(await proofs('--record')).toMatch(/^1 .*differs from the pushed commit in forgotten\.txt/);
  rmSync(join(checkout.folder, 'forgotten.txt'));

  expect(await proofs('--record', '--comment')).toBe('0 AC-1  screenshot  current');
  expect(await proofs('--record', '--comment')).toBe('0 AC-1  screenshot  current');
  expect(readFileSync(setUps, 'utf8')).toBe('once\n');
  const shown = await home.show(item);
  expect(statesOf(shown)).toMatchObject({ 'proof:AC-1': 'pass' });
  expect(shown.artifacts.filter(({ current }) => current)).toMatchObject([{ commit: checkout.head() }]);
  expect(await commentsOf(home, item)).toEqual([]);
});
