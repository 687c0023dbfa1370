import { cpSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { root, say, stop, succeeds } from './shell.mjs';

/** Makes a git repository of the shipped example, and returns the arguments that build it. */
export function prepareExample() {
  const example = join(root, 'examples', 'greeting');
  const repository = join(root, '.tools', 'greeting');
  if (!existsSync(join(repository, '.git', 'refs', 'heads', 'main'))) makeRepository(example, repository);
  say(`Building the example in ${repository}.`);
  say('Its builder is a shell script, examples/greeting/builder.sh. No model is involved.');
  const command = readFileSync(join(example, 'builder.sh'), 'utf8');
  return ['run', repository, '--title', 'Greet people by name', '--command', command];
}

/**
 * @param {string} example
 * @param {string} repository
 */
function makeRepository(example, repository) {
  rmSync(repository, { recursive: true, force: true });
  cpSync(join(example, 'repository'), repository, { recursive: true });
  const commit = `git init --quiet --initial-branch=main && git add --all &&
    git -c user.name=Example -c user.email=example@outerlayer.invalid commit --quiet --message 'Greet the world'`;
  if (!succeeds('sh', ['-c', commit], { cwd: repository, env: { PATH: process.env.PATH } })) {
    stop('The example needs git 2.39 or later. Install it, and try again.');
  }
}
