import { dirname } from 'node:path';
import { execa } from 'execa';
import { findProgram } from '../../shared/system/package-files.ts';
import { hasCondaProgram } from './conda-programs.ts';
import { hasDocker, useDocker } from './docker.ts';

/** For `describe.skipIf(!hasMise())`. */
export function hasMise(): boolean {
  return hasDocker() && hasCondaProgram('mise', 'mise=2026.4.3');
}

/** A base that has every tool of the universal image, so that building on it downloads nothing. */
export async function useMiseImage(): Promise<{ host: string; image: string }> {
  const { host, engine, image } = await useDocker();
  const mise = findProgram('mise')!;
  const { stdout } = await execa('ldd', [mise]);
  const libraries = Array.from(stdout.matchAll(/=> (\S+) \(0x/g), ([, path]) => path!);
  const container = await engine.createContainer({ Image: image, Cmd: ['sh'] });
  for (const [path, files] of [['/usr/bin', [mise]] as const, ['/usr/lib', libraries] as const]) {
    const members = files.flatMap((file) => ['-C', dirname(file), file.split('/').at(-1)!]);
    await container.putArchive(execa('tar', ['-ch', ...members], { buffer: false }).readable(), { path });
  }
  await container.commit({ repo: 'outerlayer-test-mise' });
  await container.remove();
  return { host, image: 'outerlayer-test-mise' };
}
