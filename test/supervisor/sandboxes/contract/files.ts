import { randomBytes } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { PassThrough, Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { describe, expect, it } from 'vitest';
import type { Fetched } from '../../../../supervisor/sandboxes/sandbox.ts';
import { borrow } from './borrow.ts';
import { type BackEnd, shell } from '../harness.ts';

export function contentOf(fetched: Fetched): Readable {
  if (fetched.kind !== 'file') throw new Error(JSON.stringify(fetched));
  return fetched.content;
}

export function filesContract({ environment, isEmulated }: BackEnd) {
  describe('files', () => {
    it('go in and come out unchanged, whole or from an offset', async () => {
      const sandbox = await borrow(await environment());
      const data = randomBytes(isEmulated ? 1_500_000 : 5_000_000);
      const path = `${sandbox.paths.work}/new folder/é\n.bin`;
      const read = async (maxBytes: number, offset?: number) =>
        buffer(contentOf(await sandbox.get(path, { maxBytes, offset })));
      await sandbox.put(path, Readable.from([data.subarray(0, 10), data.subarray(10)]));
      expect((await read(data.length)).equals(data)).toBe(true);
      expect(await read(10, data.length - 10)).toEqual(data.subarray(-10));
      expect(await read(10, data.length + 1)).toHaveLength(0);
      for (const content of ['one\ntwo', Buffer.from('three'), '']) {
        await sandbox.put(path, content);
        expect(String(await read(10))).toBe(String(content));
      }
    });

    it('keep their content until the new one is whole', async () => {
      const sandbox = await borrow(await environment());
      const path = `${sandbox.paths.work}/folder/file`;
      await sandbox.put(path, 'old');
      const content = new PassThrough();
      const written = sandbox.put(path, content);
      content.write('ne');
      await expect.poll(() => shell(sandbox, 'find folder -type f -size 2c')).not.toBe('');
      expect(await shell(sandbox, 'cat folder/file')).toBe('old');
      content.end('w');
      await written;
      expect(await shell(sandbox, 'ls -A folder; cat folder/file')).toBe('file\nnew');
    });

    it('are refused when too long, not regular, or behind a link', async () => {
      const sandbox = await borrow(await environment());
      await shell(
        sandbox,
        'mkdir dir; echo hello >dir/file; ln -s dir/file link; ln -s dir via; mkfifo fifo',
      );
      const get = (path: string, maxBytes = 6) => sandbox.get(`${sandbox.paths.work}/${path}`, { maxBytes });
      expect(await get('dir/file', 5)).toEqual({
        kind: 'refused',
        reason: 'it has 6 bytes, and the limit is 5',
      });
      expect(await get('link')).toEqual({ kind: 'refused', reason: 'it is a link, not a regular file' });
      expect(await get('via/file')).toEqual({ kind: 'refused', reason: 'a folder on its path is a link' });
      expect(await get('fifo')).toEqual({
        kind: 'refused',
        reason: 'it is a special file, not a regular file',
      });
      expect(await get('dir')).toEqual({ kind: 'refused', reason: 'it is a folder, not a regular file' });
      expect(await get('none')).toEqual({ kind: 'missing' });
      expect(await get('dir/file/none')).toEqual({ kind: 'missing' });
    });

    it('are listed without links, up to a limit', async () => {
      const sandbox = await borrow(await environment());
      const { work } = sandbox.paths;
      await shell(sandbox, 'mkdir -p a/b; echo hi >a/b/c; touch -d @1000 a/b/c z; ln -s a link; mkfifo fifo');
      expect(await sandbox.list(work, 10)).toEqual([
        { path: 'a/b/c', bytes: 3, modifiedMs: 1_000_000 },
        { path: 'z', bytes: 0, modifiedMs: 1_000_000 },
      ]);
      expect(await sandbox.list(work, 1)).toHaveLength(1);
      expect(await sandbox.list(`${work}/link`, 10)).toEqual([]);
      expect(await sandbox.list(`${work}/none`, 10)).toEqual([]);
    });

    it('fail one at a time, and leave the sandbox usable', async () => {
      const sandbox = await borrow(await environment());
      const { work, inputs } = sandbox.paths;
      await expect(sandbox.put(`${inputs}/a`, Buffer.alloc(5_000_000))).rejects.toThrow('EROFS');
      await expect(sandbox.put(`${work}/a`, createReadStream('/no-such'))).rejects.toThrow('/no-such');
      await shell(sandbox, 'head -c 20000000 /dev/zero >big; mkfifo fifo');
      contentOf(await sandbox.get(`${work}/big`, { maxBytes: 20_000_000 })).destroy();
      await sandbox.put(`${work}/fifo`, 'replaced');
      expect(await shell(sandbox, 'cat fifo')).toBe('replaced');
    });
  });
}
