import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { findProgram } from '../../shared/system/package-files.ts';
import { useDocker } from './docker.ts';

/** Makes the test image with the host's npm on its PATH. */
export async function useNpmImage(): Promise<{ host: string; image: string }> {
  const { host, engine, image } = await useDocker();
  const container = await engine.createContainer({
    Image: image,
    Cmd: ['ln', '-s', '/npm/bin/npm-cli.js', '/usr/bin/npm'],
    HostConfig: { NetworkMode: 'none' },
  });
  const folder = join(realpathSync(findProgram('npm')!), '..', '..');
  const tar = execa('tar', ['-ch', '-C', folder, '--transform=s,^\\.,npm,', '.'], { buffer: false });
  await container.putArchive(tar.readable(), { path: '/' });
  await container.start();
  await container.wait();
  await container.commit({ repo: 'outerlayer-test-npm' });
  await container.remove();
  return { host, image: 'outerlayer-test-npm' };
}
