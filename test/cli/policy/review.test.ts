import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Project } from '../../../cli/init/project.ts';
import { loadLocalPolicy } from '../../../cli/policy/load-local.ts';
import { checkPrepareFile } from '../../../cli/policy/prepare-file.ts';
import { reviewWorkingTree } from '../../../cli/policy/review.ts';
import { TestRepository, type Files } from '../../support/git.ts';
import { hostCheck, TestHome } from '../../support/home.ts';
import { evidenceOf, statesOf } from '../../support/policy.ts';

const FILE = '.outerlayer/validators/a.yaml';
const validator = (more = '', id = 'a') =>
  `id: ${id}\nkind: validation\nrow: It holds\nrun: { where: ci, emit: ${id} }\n${more}`;
const judge = (brief: string) =>
  `id: a\nkind: validation\nrow: It holds\nrun:\n  where: host\n  emit: a\n  judge: { brief: ${brief} }`;

function warningsOf(files: Files, after: (repository: TestRepository) => void = () => {}) {
  const repository = TestRepository.create({ 'src/cart.ts': '', ...files });
  after(repository);
  const policy = loadLocalPolicy(repository.folder);
  const prepare = checkPrepareFile(repository.folder, new Project(repository.folder));
  const all = [
    ...policy.errors,
    ...policy.warnings,
    ...prepare.errors,
    ...prepare.warnings,
    ...reviewWorkingTree(repository.folder, policy),
  ];
  return all.map(({ file, line, message }) => `${file}:${line}: ${message}`);
}

test.each([
  ['.outerlayer/validators/e2e.YAML', 'did you mean .outerlayer/validators/e2e.yaml?'],
  ['.outerlayer/validators/e2e.yaml.txt', 'did you mean .outerlayer/validators/e2e.yaml?'],
  ['.outerlayer/validators/web/e2e.yml', 'did you mean .outerlayer/validators/e2e.yaml?'],
  ['.outerlayer/validator/e2e.yaml', 'did you mean .outerlayer/validators/e2e.yaml?'],
  ['.OuterLayer/validators/e2e.yaml', 'did you mean .outerlayer/validators/e2e.yaml?'],
  ['.outerlayer/Policy.json', 'did you mean .outerlayer/policy.yaml?'],
  ['.outerlayer/set-up.sh', 'did you mean .outerlayer/setup.sh?'],
  ['.outerlayer/prepar.yml', 'did you mean .outerlayer/prepare.yaml?'],
  ['.outerlayer/prepare.sh', 'call it from prepare.yaml'],
  ['.outerlayer/proofs.yaml', 'did you mean .outerlayer-proofs.yaml?'],
  ['.outerlayer-proofs.yml', 'did you mean .outerlayer-proofs.yaml?'],
  ['.outerlayer/judges/x.md', 'name it as run.judge.brief'],
  ['.outerlayer/skills/x/SKILL.md', 'only where this repository governs'],
  ['.outerlayer/data.bin', 'nothing reads this file'],
])('%s is named', (path, message) => {
  const [warning, ...others] = warningsOf({ [path]: 'text' });
  expect([warning?.split(':')[0], others]).toEqual([path, []]);
  expect(warning).toContain(message);
});

test.each([
  [validator('when:\n  paths: [“src/**”]'), ':6: the curly quotes'],
  [validator('when:\n  paths: ["src/**\u200b"]'), 'invisible character'],
  [validator('when:\n  paths: ["src/**, lib/**"]'), 'read as one glob'],
  [validator('when:\n  paths: [scr/**]'), ':6: when.paths: no file of this repository matches'],
  [validator('when:\n  paths: [src]'), 'write "src/**"'],
  [validator('when:\n  issue:\n    labels: [‘bug’]'), ':7: the curly quotes'],
  [validator('when:\n  issue.type: Bug\n  issue: { type: Bug }'), 'says this too; keep one'],
  [hostCheck('a', 'jest –ci')[FILE]!, 'a typographic dash'],
  [judge('briefs/a.md'), ':7: run.judge.brief: briefs/a.md is missing or empty'],
])('%j gets one message', (text, message) => {
  expect(warningsOf({ [FILE]: text })).toEqual([expect.stringContaining(message)]);
});

test('the proofs file and the setup script are read too', () => {
  const proofs = 'runners:\n  - glob: src/*.ts\n    command: a\n  - glob: e2e/**\n    command: b';
  expect(warningsOf({ '.outerlayer-proofs.yaml': proofs, '.outerlayer/setup.sh': 'true\r\n' })).toEqual([
    expect.stringContaining(':4: runners[1].glob: no file of this repository matches'),
    expect.stringContaining('CRLF'),
  ]);
});

test.each([
  ['run: a\ninputs:\n  - src\n  - yarn.lock', ':4: inputs[1]: "yarn.lock" matches no file'],
  ['run: a\ninputs: [../a]', ':2: inputs[0]: expected a path or a glob'],
  ['run: npm ci –omit=dev', ':1: a typographic dash'],
  ['run: |\n\tnpm ci', ':2: '],
  [Buffer.from('\ufeffrun: a', 'utf16le'), ':1: the file is UTF-16'],
])('the prepare file %j gets one message', (text, message) => {
  expect(warningsOf({ '.outerlayer/prepare.yaml': text, '.nvmrc': '22' })).toEqual([
    expect.stringContaining(message),
  ]);
});

test('prepare.yml is named beside prepare.yaml', () => {
  expect(warningsOf({ '.outerlayer/prepare.yaml': 'run: a', '.outerlayer/prepare.yml': 'run: b' })).toEqual([
    expect.stringMatching(/^.outerlayer\/prepare.yml:1: .*keep one/),
  ]);
});

test('a file that no build would see is named', () => {
  const files = { [FILE]: validator(), 'real.yaml': validator(), '.gitignore': 'a.yaml' };
  expect(warningsOf(files, (repository) => repository.git('rm', '--cached', FILE))).toEqual([
    expect.stringContaining('git ignores'),
  ]);
  const link = ({ folder }: TestRepository) => (
    rmSync(join(folder, FILE)),
    symlinkSync('../../real.yaml', join(folder, FILE))
  );
  expect(warningsOf(files, link)).toEqual([expect.stringContaining('symbolic link')]);
});

test('what is read gets no warning', () => {
  expect(
    warningsOf({
      [FILE]: judge('.outerlayer/judges/a.md'),
      '.outerlayer/judges/a.md': 'Judge.',
      '.outerlayer/validators/b.yml': validator(
        'when: { paths: ["**/cart.ts", cart.ts], issue: { labels: [won’t] } }',
        'b',
      ),
      ...hostCheck('c', 'sh .outerlayer/checks/run.sh'),
      '.outerlayer/checks/run.sh': '',
      '.outerlayer/checks/lib.sh': '',
      '.outerlayer/policy.yml': '',
      '.outerlayer/prepare.yml':
        '\ufeffrun: |\r\n  sh .outerlayer/prepare.sh\r\ninputs: [src/, ./.nvmrc, "**/*.ts"]\r\n',
      '.outerlayer/prepare.sh': '',
      '.nvmrc': '22',
      '.outerlayer/validators/.gitkeep': '',
    }),
  ).toEqual([]);
});

test('policy.yml is read, and is an error beside policy.yaml', () => {
  const files = { 'validators/a.yaml': validator(), 'policy.yml': 'validators: { a: off }' };
  expect(statesOf(files)).toEqual({});
  expect(evidenceOf({ ...files, 'policy.yaml': '' }).rows[0]).toMatchObject({
    id: 'policy:error',
    reason: expect.stringContaining('keep one'),
  });
});

test('a stale id is an error, and the rest of the policy file counts', () => {
  expect(
    statesOf({ 'validators/a.yaml': validator(), 'policy.yaml': 'validators: { gone: info, a: off }' }),
  ).toEqual({ 'policy:error': 'fail' });
});

test('an issue may be nested under when', () => {
  const files = { 'validators/a.yaml': validator('when:\n  issue:\n    type: Bug\n    labels: [ui]') };
  expect(statesOf(files, { issue: { type: 'bug', labels: ['ui'] } })).toEqual({ a: 'fail' });
  expect(statesOf(files, { issue: { type: 'Task', labels: ['ui'] } })).toEqual({});
});

test("a warning leaves the exit status at 0, and the original tool's settings get one line", async () => {
  const home = new TestHome({ url: 'https://example.com', apiKey: 'its-key', appId: 'app' });
  const { folder } = TestRepository.create({ '.outerlayer/validators/e2e.YAML': validator() });

  expect(await home.cli('policy', 'check', folder)).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('e2e.YAML:1: warning:'),
  });
  const { exitCode, stderr } = await home.cli('work', 'list');
  expect([exitCode, stderr.match(/.*not used.*/g)]).toEqual([
    0,
    [expect.stringContaining('url, apiKey, appId are not used')],
  ]);
});

test('tests.yaml gets a warning for a path that matches nothing, and for a command without the report', () => {
  const file = '.outerlayer/tests.yaml';
  const paths = "paths:\n  - ./src/\n  - '!src/*.ts'\n  - tools\n  - '!app/**'\n";
  expect(warningsOf({ [file]: `command: npm test\n${paths}`, 'test/a.js': '' })).toEqual([
    expect.stringMatching(/^\S+tests.yaml:1: command: it never mentions OUTERLAYER_TEST_REPORT/),
    expect.stringMatching(/:5: .*"tools" matches no file/),
    expect.stringMatching(/:6: .*"!app\/\*\*" matches no file/),
  ]);
  expect(warningsOf({ [file]: 'command: pytest --junitxml="$OUTERLAYER_TEST_REPORT"' })).toEqual([]);
});
