import type { Project } from '../project.ts';
import { unlessPresent } from '../scripts.ts';
import { hostsIn, type Toolchain } from '../toolchain.ts';

export function ruby(project: Project): Toolchain | undefined {
  const file = project.find('Gemfile.lock', 'Gemfile');
  if (file === undefined) return undefined;
  const leftovers = file === 'Gemfile' ? ['/Gemfile.lock'] : [];
  return {
    file,
    programs: ['ruby'],
    install: [
      unlessPresent('command -v bundle', 'ruby@3'),
      'set_variable "BUNDLE_PATH=$HOME/.local/bundle"',
      'bundle install',
    ],
    kept: leftovers,
    rebuild: [],
    leftovers,
    test: 'bundle exec rake',
    suites: undefined,
    testsInCi: /\b(rake|rspec)\b/,
    hasTests: project.hasAny(/(_spec|_test|\/test_\w+)\.rb$/),
    proofs: [{ glob: '{spec,test}/**/*.rb', command: 'bundle exec rake' }],
    sources: /\.rb$/,
    presets: ['rubygems', 'mise'],
    hosts: hostsIn(project.text('Gemfile.lock'), /^\s*remote:/),
  };
}
