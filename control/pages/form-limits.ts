/** What one form may hold. The browser's script checks files by this too, before it sends them. */
import { MAX_ATTACHMENT_BYTES } from '../../shared/limits.ts';

/** Room for a comment of 65,536 characters, at nine bytes each. */
export const MAX_FORM_BYTES = 1024 * 1024;
const MAX_FILES = 20;
const MAX_BYTES_OF_FILES = 4 * MAX_ATTACHMENT_BYTES;

export const FILE_LIMIT = inMiB(MAX_ATTACHMENT_BYTES);

export function problemWithFiles(files: { name: string; size: number }[]): string | undefined {
  const large = files.find(({ size }) => size > MAX_ATTACHMENT_BYTES);
  if (large) return `${large.name} has more than ${FILE_LIMIT}. Attach a smaller file.`;
  const total = files.reduce((sum, { size }) => sum + size, 0);
  return files.length > MAX_FILES || total > MAX_BYTES_OF_FILES
    ? `A form takes at most ${MAX_FILES} files, of ${inMiB(MAX_BYTES_OF_FILES)} in all. Attach the rest to a comment.`
    : undefined;
}

function inMiB(bytes: number): string {
  return `${bytes / 2 ** 20} MiB`;
}
