import { execa } from 'execa';
import { findProgram } from '../../shared/system/package-files.ts';
import { temporaryFolder, TestRepository } from '../support/git.ts';
import { hostCheck } from '../support/home.ts';
import { timed } from './measure.ts';

export const THREE_CHECKS = {
  ...hostCheck('one', 'true'),
  ...hostCheck('two', 'true'),
  ...hostCheck('three', 'true'),
};

/** `act` on two jobs: one line that commits and pushes, and then three trivial steps. */
export function act({ host, image }) {
  const checkout = { uses: 'actions/checkout@v4' };
  const build =
    'echo change >> built.txt && git add -A && git -c user.name=Test -c user.email=test@example.com commit -qm Build && git push -qf /origin HEAD:refs/heads/built';
  const jobs = {
    build: { 'runs-on': 'ubuntu-latest', steps: [checkout, { run: build }] },
    checks: {
      'runs-on': 'ubuntu-latest',
      needs: 'build',
      steps: [checkout, ...Array(3).fill({ run: 'true' })],
    },
  };
  const origin = TestRepository.bare({ '.github/workflows/build.yml': JSON.stringify({ on: 'push', jobs }) });
  const flags = [
    ['-P', `ubuntu-latest=${image}`, '--pull=false', '--action-offline-mode', '--network', 'none'],
    [
      '--no-cache-server',
      '--container-daemon-socket',
      '-',
      '--container-options',
      `-v ${origin.folder}:/origin`,
    ],
  ].flat();
  const env = {
    PATH: process.env.PATH,
    HOME: temporaryFolder(),
    DOCKER_HOST: host,
    ACT_DISABLE_VERSION_CHECK: '1',
  };
  const cwd = origin.clone().folder;
  return () => timed(() => execa(findProgram('act')!, flags, { cwd, env, extendEnv: false }));
}

/** The floor for anything that uses two containers. */
export function twoDockerRuns({ host, image }) {
  const run = () => execa('docker', ['--host', host, 'run', '--rm', '--network', 'none', image, 'true']);
  return () => timed(() => run().then(run));
}
