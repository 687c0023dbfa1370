import { expect, test } from 'vitest';
import { faultsOf, logIn } from '../../../control/pages/harness.ts';
import { hasChromium, useChromium } from '../../../support/browser.ts';
import { TestRepository, type Files } from '../../../support/git.ts';
import { statesOf } from '../../../support/home.ts';
import { answer, askedIn, criteria, judgeCheck, pass } from '../../../support/judge.ts';
import { shareStack } from '../../../support/shared-stack.ts';

const stack = shareStack();
const newPage = useChromium();

const RUN = 'node --test --test-reporter=tap';
const HEADER = `const { test } = require('node:test'), assert = require('assert');\n`;
const FEE = 'exports.fee = (amount) => {\n  if (amount > 100) return "<b>free</b>";\n  return 5;\n};\n';
const feeTest = (body: string) =>
  `${HEADER}const { fee } = require('../built/fee.js');\ntest('charges', () => { ${body} });\n`;

/** The tests run on what the setup script builds. */
function project(files: Files = {}) {
  return TestRepository.create({
    '.outerlayer/tests.yaml': JSON.stringify({ command: `${RUN} test/*.js`, select: `${RUN} {files}` }),
    '.outerlayer/setup.sh': 'cp -r source built',
    '.gitignore': 'built\n',
    'source/old.js': 'exports.old = 1;\n',
    'test/old.test.js': `${HEADER}test('is old', () => {});\n`,
    ...files,
  });
}

function writing(files: Record<string, string>) {
  const lines = Object.entries(files).map(
    ([path, text]) => `printf %s ${Buffer.from(text).toString('base64')} | base64 -d > ${path}`,
  );
  return `${lines.join('; ')}; git add -A; git commit -qm Build`;
}

const EMPTY = { 'source/fee.js': FEE, 'test/fee.test.js': feeTest('fee(1);') };
const mutantsRow = ({ rows }) => rows.find(({ id }) => id === 'tests:mutants');

test('an empty test is flagged, and the agent that is handed its survivors mends it', async () => {
  const { home } = await stack();
  const repository = project();
  const mend = writing({ 'test/fee.test.js': feeTest('assert.ok(fee(1) > 0);') });
  const command = `if [ "$OUTERLAYER_QUEUE" = amend ]; then cat "$OUTERLAYER_PROMPT_FILE"; ${mend}; else ${writing(EMPTY)}; fi`;
  const number = await home.item(repository, { automations: true, overrides: { command } });
  await home.build(number);
  const item = await home.ended(number, 2);

  expect(item.claims[1]!.requestedBy).toBe('fix-failed-checks');
  expect(home.jobFile('command.log')).toMatch(
    /tests:mutants fails[^]*caught 0 of 2[^]*source\/fee.js:3[^]*- return 5;[^]*\+ return 6;[^]*Leave those lines/,
  );
  expect(item.verdict).toBe('pass');
  expect(mutantsRow(item)).toMatchObject({
    state: 'pass',
    reason: 'The tests caught 1 of 2 mutants.',
    items: [{ mutant: { path: 'source/fee.js', line: 3, before: 'return 5;', after: 'return 6;' } }],
  });
  expect((await home.cli('work', 'show', '--item', number)).stdout).toMatch(/- return 5;[^]*\+ return 6;/);
  expect(repository.git('show', `outerlayer/local/${number}:source/fee.js`)).toBe(FEE.trim());
});

test('the judge is given the survivors, and a member accepts them', async () => {
  const requests: string[] = [];
  const { home } = await stack((request) => {
    requests.push(JSON.stringify(request));
    return answer(...askedIn(request).map(({ id }) => pass(id, 'test/fee.test.js')));
  });
  const fields = { criteria: criteria(1), overrides: { command: writing(EMPTY) } };
  const number = await home.item(project(judgeCheck('judged')), fields);
  await home.build(number);
  expect(statesOf(await home.ended(number))).toMatchObject({
    'tests:new': 'pass',
    'tests:mutants': 'no_mutant_caught',
  });
  expect((await home.cli('work', 'logs', '--item', number, '--name', 'mutant-2.log')).stdout).toContain(
    'ok 1',
  );
  expect(requests.join()).toContain('surviving-mutants.json');

  await home.json('work', 'accept', 'tests:mutants', '--item', number, '--reason', 'A draft');
  const again = await home.json('work', 'rerun', '--item', number, '--stage', 'mutants', '--wait');
  expect(again.claims.at(-1).stages.map(({ name }) => name)).toContain('mutants');
  expect(mutantsRow(again).state).toBe('accepted');
});

test.skipIf(!hasChromium())('the diff shows each survivor beside its line', async () => {
  const { home } = await stack();
  const number = await home.item(project(), { overrides: { command: writing(EMPTY) } });
  await home.build(number);
  await home.ended(number);
  const page = await newPage();
  await logIn(page, home.api(), number);
  const beside = page.locator('.line[data-at="new:2"] + .line-survivor');
  expect(await beside.innerText()).toContain('if (amount <= 100) return "<b>free</b>";');
  expect(await faultsOf(page, 'mutants')).toEqual([]);
});

test('a refactoring needs no new test, and must still keep the old ones', async () => {
  const { home } = await stack();
  const command = `grep -c tests:new "$OUTERLAYER_PROMPT_FILE"; ${writing({ 'source/old.js': 'const old = 1;\nexports.old = old;\n' })}`;
  const number = await home.item(project(), { refactor: true, overrides: { command } });
  await home.build(number);
  const item = await home.ended(number);
  expect(item).toMatchObject({ refactor: true, verdict: 'pass' });
  expect(statesOf(item)).toEqual({ 'tests:pass': 'pass', 'tests:kept': 'pass' });
  expect(home.jobFile('command.log')).toMatch(/^0$/m);
});

test('`outerlayer check` shows the survivors, and counts no mutant that does not load', async () => {
  const { home } = await stack();
  const repository = project({
    '.outerlayer/setup.sh': 'cp -r source built; ! grep -qs "return 6" source/fee.js',
  });
  repository.git('switch', '--create', 'change');
  repository.commit(EMPTY);
  const { stdout, exitCode } = await home.cli('check', repository.folder);
  expect(stdout).toMatch(
    /skip +tests:mutants +The tests caught 0 of 1 mutant\.[^]*fee.js:2[^]*\+ if \(amount <= 100\)/,
  );
  expect(exitCode).toBe(0);
});
