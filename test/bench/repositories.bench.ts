import { test } from 'vitest';
import { TestRepository } from '../support/git.ts';
import { TestHome } from '../support/home.ts';
import { atMost, inTurns, ROUNDS, show, timeToVerdict } from './measure.ts';

const PROJECT = {
  'package.json': JSON.stringify({ name: 'project', scripts: { test: 'node --test' } }),
  'index.js': 'exports.number = 1;\n',
  'index.test.js': `const test = require('node:test'), assert = require('node:assert');
test('has a number', () => assert(require('./index.js').number));\n`,
};

const CHANGE = `echo "exports.item = $OUTERLAYER_ITEM;" >> index.js
echo "test('has its item', () => assert(require('./index.js').item));" >> index.test.js
git commit -qam Change && git push -q`;

test('an item that holds 20 repositories and changes one', async () => {
  const factoryOf = async (count: number) => {
    const home = new TestHome({ runner: { isolation: 'builtin:bubblewrap', command: CHANGE } });
    await home.dev();
    for (let number = 0; number < count; number++) {
      const repository = TestRepository.create(PROJECT);
      await home.json('init', repository.folder);
      repository.commit({
        '.outerlayer/policy.yaml':
          'extends: outerlayer:recommended@v1\nvalidators: { acceptance-criteria: off }',
      });
      await home.json('repo', 'add', repository.folder, '--name', `acme/project-${number}`);
    }
    return async () => {
      const { item } = await home.json('work', 'create', '--repo', 'acme/project-0', '--title', 'A change');
      return timeToVerdict(home, 'work', 'build', '--item', item, '--wait');
    };
  };
  const ms = await inTurns(ROUNDS, { one: await factoryOf(1), twenty: await factoryOf(20) });
  show('an item with one repository', ms.one / 1000, 's');
  atMost(2, 'with 20 repositories / with one', ms.twenty / ms.one, 'times');
});
