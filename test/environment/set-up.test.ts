import { expect, test } from 'vitest';
import { TestRepository } from '../support/git.ts';
import { COMMIT_AND_PUSH, hostCheck, statesOf, TestHome } from '../support/home.ts';

const SCRIPT = '.outerlayer/setup.sh';

test('a setup script runs for the build and the checks, and its server lives on', async () => {
  const repository = TestRepository.create({
    ...hostCheck('served', 'kill -0 "$(cat ~/server)"'),
    [SCRIPT]: 'sleep 600 &\necho $! > ~/server\necho "set up $OUTERLAYER_BRANCH"\n',
  });
  const home = new TestHome();
  const command = `kill -0 "$(cat ~/server)" && ${COMMIT_AND_PUSH}`;

  const item = await home.json('run', repository.folder, '--command', command);

  expect(statesOf(item)).toEqual({ served: 'pass' });
  expect(home.jobFile('setup.log')).toMatch(/set up \S+/);
  expect(home.jobFile('checks/environment.log')).toMatch(/set up \S+/);
});
