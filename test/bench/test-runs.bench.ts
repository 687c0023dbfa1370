import { execa } from 'execa';
import { test } from 'vitest';
import { TestRepository } from '../support/git.ts';
import { TestHome } from '../support/home.ts';
import { atMost, inTurns, ROUNDS, show, timeToVerdict } from './measure.ts';

const FILES = 20;
const RUN = 'node --test --test-concurrency=1 --test-reporter=tap';
const COMMAND = `${RUN} test/*.test.js`;

/** Each file keeps a core busy for half a second. */
const testFile = (number: number) => `const test = require('node:test'), assert = require('node:assert');
test('module ${number} works', () => {
  for (let used; (used = process.cpuUsage()).user + used.system < 500_000; );
  assert.equal(require('../source/${number}.js').number, ${number});
});
`;

const SOURCES = Object.fromEntries(
  Array.from({ length: FILES }, (_, number) => [
    [`source/${number}.js`, `exports.number = ${number};\n`],
    [`test/module-${number}.test.js`, testFile(number)],
  ]).flat(),
);

const CHECKED = {
  '.outerlayer/tests.yaml': JSON.stringify({ command: COMMAND, select: `${RUN} {files}` }),
  '.outerlayer/validators/unit.yaml': JSON.stringify({
    id: 'unit',
    kind: 'validation',
    row: 'The tests pass',
    run: { where: 'host', emit: 'unit', command: COMMAND },
  }),
};

const NO_MUTANTS = 'extends: outerlayer:recommended@v1\nvalidators: { "tests:mutants": off }';

/** It has a line for each of ten mutants. */
const CHANGE = `for line in $(seq 10); do echo "exports.item$line = $OUTERLAYER_ITEM;" >> source/3.js; done
echo "test('has its item', () => assert.equal(require('../source/3.js').item1, $OUTERLAYER_ITEM));" >> test/module-3.test.js
git commit -qam Change && git push -q`;

test(`the tests and their host check, with ${FILES} files and a kept base run`, async () => {
  const claimOn = async (files: Record<string, string>) => {
    const home = new TestHome({ runner: { isolation: 'builtin:bubblewrap', command: CHANGE } });
    await home.dev();
    const { name } = await home.json('repo', 'add', TestRepository.create(files).folder);
    return async () => {
      const { item } = await home.json('work', 'create', '--repo', name, '--title', 'A change');
      return timeToVerdict(home, 'work', 'build', '--item', item, '--wait');
    };
  };
  const { folder } = TestRepository.create(SOURCES);
  const ms = await inTurns(ROUNDS, {
    suite: async () => (await execa('sh', ['-c', COMMAND], { cwd: folder })).durationMs,
    unchecked: await claimOn(SOURCES),
    checked: await claimOn({ ...SOURCES, ...CHECKED, '.outerlayer/policy.yaml': NO_MUTANTS }),
    mutated: await claimOn({ ...SOURCES, ...CHECKED }),
  });
  show('one run of the suite', ms.suite / 1000, 's');
  atMost(1.5, 'what the tests and their check add', (ms.checked - ms.unchecked) / ms.suite, 'runs');
  atMost(2, 'the same with ten mutants', (ms.mutated - ms.unchecked) / ms.suite, 'runs');
});
