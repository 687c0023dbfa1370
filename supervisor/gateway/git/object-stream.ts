import { PassThrough, Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { git, type GitOptions } from '../../../shared/git/run.ts';

export interface GitObject {
  id: string;
  type: string;
  size: number;
  /** Where it was first met, one character to a byte. Empty for a commit and for its root. */
  path: string;
}

/** Takes one object's content. */
export interface ObjectReader {
  push(chunk: Buffer): void;
  end(): Promise<void> | void;
}

const FORMAT = '%(objectname) %(objecttype) %(objectsize) %(rest)';

/** Reads each object that `git rev-list --objects` lists for `revisions`, and holds none of them in memory. */
export async function streamObjects(
  folder: string,
  revisions: string[],
  options: GitOptions,
  open: (object: GitObject) => ObjectReader,
): Promise<void> {
  const list = new PassThrough();
  const failed = new AbortController();
  const signal = AbortSignal.any([failed.signal, ...(options.signal ? [options.signal] : [])]);
  await Promise.all([
    git(folder, ['rev-list', '--objects', ...revisions, '--'], { ...options, signal, output: list }).then(
      () => list.end(),
    ),
    readBatch(folder, { ...options, signal, input: list }, open),
  ]).catch((error: unknown) => {
    failed.abort();
    throw error;
  });
}

async function readBatch(
  folder: string,
  options: GitOptions,
  open: (object: GitObject) => ObjectReader,
): Promise<void> {
  let header = '';
  let current: { reader: ObjectReader; bytesLeft: number } | undefined;
  const take = async (chunk: Buffer): Promise<void> => {
    for (let at = 0; at < chunk.length;) {
      if (!current) {
        const end = chunk.indexOf('\n', at) + 1 || chunk.length;
        header += chunk.toString('latin1', at, end);
        at = end;
        if (!header.endsWith('\n')) return;
        const [, id, type, size, path = ''] = /^(\w+) (\w+) (\d+) ([^]*)\n$/.exec(header) ?? [];
        if (!id || !type) throw new Error(`Git did not give an object that it had listed: ${header}`);
        current = { reader: open({ id, type, size: Number(size), path }), bytesLeft: Number(size) };
        header = '';
      } else if (current.bytesLeft > 0) {
        const piece = chunk.subarray(at, at + current.bytesLeft);
        current.reader.push(piece);
        current.bytesLeft -= piece.length;
        at += piece.length;
      } else {
        // A line break follows each object.
        at += 1;
        await current.reader.end();
        current = undefined;
      }
    }
  };
  const output = new Writable({
    write: (chunk: Buffer, _encoding, done) => void take(chunk).then(() => done(), done),
  });
  await git(folder, ['cat-file', `--batch=${FORMAT}`, '--buffer'], { ...options, output });
  await finished(output.end());
}
