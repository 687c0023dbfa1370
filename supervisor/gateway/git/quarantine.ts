import { Readable } from 'node:stream';
import { Failure } from '../../../shared/errors.ts';
import type { Mirror } from '../../../shared/git/mirror.ts';
import { ObjectFolder, PackTooLarge } from '../../../shared/git/object-folder.ts';

/** The variables under which git sees a pushed pack besides the mirror's own objects. */
export type Quarantine = ObjectFolder['variables'];

const MAX_PACK_MIB = 512;

/** Checks a sandbox's pack and keeps it apart from the mirror while `use` runs. */
export async function withQuarantinedPack(
  mirror: Mirror,
  pack: AsyncIterable<Buffer>,
  signal: AbortSignal,
  use: (quarantine: Quarantine) => Promise<void>,
): Promise<void> {
  const objects = await ObjectFolder.make(mirror);
  try {
    await objects.add(Readable.from(pack), MAX_PACK_MIB * 2 ** 20, signal).catch((error: unknown) => {
      if (!(error instanceof PackTooLarge)) throw error;
      throw new Failure(
        `The push is over the limit of ${MAX_PACK_MIB} MiB. Take the large files out of its commits.`,
      );
    });
    await use(objects.variables);
  } finally {
    await objects.remove();
  }
}
