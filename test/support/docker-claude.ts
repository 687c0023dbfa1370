import { deriveImage } from './docker.ts';

/** The test image less a part of glibc that only Claude Code needs. To it, this is as an image with musl. */
export function imageWithoutGlibc(name: string = 'without-glibc', line: string = ':'): Promise<string> {
  return deriveImage(name, [], `rm /lib/*/librt.so.1; ${line}`);
}
