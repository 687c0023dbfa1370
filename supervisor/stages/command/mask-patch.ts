import { inflateSync } from 'node:zlib';
import { readObjects } from '../../../shared/git/files.ts';
import type { Mirror } from '../../../shared/git/mirror.ts';
import { MAX_PATCH_BYTES } from '../../../shared/limits.ts';
import { FileSearch } from '../../secrets/file-search.ts';
import type { Redactor } from '../../secrets/redactor.ts';

/** The sandbox saves no larger file. */
const MAX_FILE_BYTES = 2 * MAX_PATCH_BYTES;
/** The `+` is that of a patch which is itself a file of the patch. */
const BINARY = /^\+?index (\w+)\.\..*\n\+?GIT binary patch\n\+?(literal|delta) \d+\n/gm;
const BASE85 = '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~';

export interface MaskedPatch {
  patch: Buffer;
  /** The binary files that were left out, each with the reason. */
  withheld: string[];
}

/**
 * Takes the secrets out of a patch so that it still applies. Added text gets asterisks, and a binary file that
 * holds one is left out. Old names and lines stay, since they are the origin's.
 */
export async function maskPatch(patch: Buffer, redactor: Redactor, mirror: Mirror): Promise<MaskedPatch> {
  if (redactor.isEmpty) return { patch, withheld: [] };
  const kept: string[] = [];
  const withheld: string[] = [];
  for (const raw of patch.toString('latin1').split(/(?<=\n)(?=diff --git )/)) {
    const file = maskedFile(raw, redactor);
    const reason = await binaryProblem(raw, redactor, mirror);
    if (reason === undefined) kept.push(file);
    else withheld.push(`${/^diff --git "?a\/(.*?)"? "?b\//.exec(file)?.[1]}, which ${reason}`);
  }
  return { patch: Buffer.from(kept.join(''), 'latin1'), withheld };
}

function maskedFile(file: string, redactor: Redactor): string {
  const mask = (text: string): string =>
    redactor.bytes(Buffer.from(text, 'latin1'), 'same length').toString('latin1');
  const start = file.search(/\n(?:@@ |GIT binary patch\n)|$/);
  const [header, body] = [file.slice(0, start), file.slice(start)];
  const hunks = body.split('\n');
  // The added lines are searched without their marks, since a secret can run over several.
  const added = mask(hunks.flatMap((line) => (line[0] === '+' ? line.slice(1) : [])).join('\n')).split('\n');
  let next = 0;
  return (
    (header.includes('\nnew file mode ') ? mask(header) : header) +
    hunks.map((line) => (line[0] === '+' ? `+${added[next++]}` : line)).join('\n')
  );
}

async function binaryProblem(file: string, redactor: Redactor, mirror: Mirror): Promise<string | undefined> {
  for (const { 0: header, 1: old = '', 2: kind, index } of file.matchAll(BINARY)) {
    const [lines = ''] = file.slice(index + header.length).split(/\n\+?\n/, 1);
    const [base] = kind === 'delta' ? await readObjects(mirror.folder, [old], MAX_FILE_BYTES) : [];
    const search = new FileSearch(redactor.search);
    try {
      const data = inflateSync(decoded(lines), { maxOutputLength: MAX_FILE_BYTES });
      for (const piece of base ? applied(data, base.content ?? Buffer.alloc(0)) : [data]) search.push(piece);
    } catch {
      return 'cannot be searched for secrets';
    }
    const [found] = search.end();
    if (found) return `holds ${found.name}`;
  }
  return undefined;
}

/** Each line is a letter for its length, and then five characters for every four bytes. */
function decoded(lines: string): Buffer {
  const bytes = Buffer.alloc(lines.length);
  let length = 0;
  for (const [group] of lines.replace(/^\+?./gm, '').matchAll(/.{5}/g)) {
    let value = 0;
    for (const character of group) value = value * 85 + BASE85.indexOf(character);
    length = bytes.writeUInt32BE(value, length);
  }
  return bytes.subarray(0, length);
}

/** The pieces of the file that a delta makes: ranges of `base`, and bytes of its own. */
function* applied(delta: Buffer, base: Buffer): Generator<Buffer> {
  let at = 0;
  const next = (): number => delta.readUInt8(at++);
  // It starts with two sizes, seven bits to a byte.
  for (let sizes = 0; sizes < 2;) if (next() < 0x80) sizes++;
  for (let total = 0; at < delta.length;) {
    const code = next();
    if (code < 0x80) {
      yield delta.subarray(at, (at += code));
      continue;
    }
    const field = (bits: number[]): number =>
      bits.reduce((sum, bit, place) => (code & bit ? sum + next() * 256 ** place : sum), 0);
    const [offset, size] = [field([1, 2, 4, 8]), field([16, 32, 64]) || 0x10000];
    if ((total += size) > MAX_FILE_BYTES) throw new RangeError('The delta makes too large a file.');
    yield base.subarray(offset, offset + size);
  }
}
