import type { Environment } from './sandbox.ts';

export function describeEnvironment(environment: Environment): string {
  if (environment.isolation === 'hooks')
    return 'none (hooks): the build runs on this host, with no judge and no host checks';
  if (environment.isolation === 'builtin:bubblewrap') return 'bubblewrap';
  return `a ${environment.isolation === 'builtin:container' ? 'container' : 'microVM'} of ${environment.image}`;
}
