import { MAX_DOCUMENT_BYTES } from '../documents/decode-text.ts';
import { readDocument } from '../documents/read-document.ts';
import { PROOFS_FILE, ProofsFile } from '../proofs/proofs-file.ts';
import type { Mirror } from './mirror.ts';

/** The runners' globs at a commit. A proofs file that is absent or broken has none. */
export async function readProofGlobs(mirror: Mirror, commit: string): Promise<string[]> {
  const bytes = (await mirror.readFiles(commit, [PROOFS_FILE], MAX_DOCUMENT_BYTES)).get(PROOFS_FILE);
  if (!bytes) return [];
  const reading = readDocument(bytes, ProofsFile);
  return 'problems' in reading ? [] : reading.value.runners.map(({ glob }) => glob);
}
