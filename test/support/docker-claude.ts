import { dirname } from 'node:path';
import { execa } from 'execa';
import { pinnedClaude } from '../../shared/system/claude-program.ts';
import { deriveImage, useDocker } from './docker.ts';

const name = 'outerlayer-test-claude';

/** The test image with the pinned Claude Code on its PATH. The first call of a test run makes it. */
export async function useClaudeImage(): Promise<{ host: string; image: string }> {
  const { host, engine, image } = await useDocker();
  if ((await engine.listImages({ filters: { reference: [name] } })).length === 0) {
    const program = pinnedClaude()!;
    const { stdout } = await execa('ldd', [program]);
    const libraries = Array.from(stdout.matchAll(/\/(\S+) \(0x/g), ([, path]) => path!);
    const members = ['-C', '/', ...libraries, '-C', dirname(program), 'claude'];
    const container = await engine.createContainer({ Image: image, Cmd: ['sh'] });
    const tar = execa('tar', ['-ch', '--transform=s,^claude$,usr/bin/claude,', ...members], {
      buffer: false,
    });
    await container.putArchive(tar.readable(), { path: '/' });
    await container.commit({ repo: name });
    await container.remove();
  }
  return { host, image: name };
}

/** The test image less a part of glibc that only Claude Code needs. To it, this is as an image with musl. */
export function imageWithoutGlibc(name: string = 'without-glibc', line: string = ':'): Promise<string> {
  return deriveImage(name, [], `rm /lib/*/librt.so.1; ${line}`);
}
