import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { readTail, readTranscript } from '../../../../control/pages/item/transcript/read.ts';

const row = (type: string, block: object) => JSON.stringify({ type, message: { content: [block] } });

test('a long transcript comes in pages that lose nothing and keep each result with its call', async () => {
  const turns = Array.from({ length: 400 }, (_, at) => [
    row('assistant', { type: 'tool_use', id: `call-${at}`, name: 'Bash', input: {} }),
    '{"type":"a later kind"}',
    row('user', { type: 'tool_result', tool_use_id: `call-${at}`, content: [{ type: 'image' }] }),
  ]);
  const text = `\ufeff${[row('user', { type: 'text', text: 'Go' }), ...turns.flat(), '{"type":"assis'].join('\r\n')}`;
  const pages: string[] = [];
  for (let from: number | undefined = 0; from !== undefined;) {
    const { entries, next } = await readTranscript(Readable.from([Buffer.from(text).subarray(from)]), from);
    pages.push(entries.map(({ kind }) => `${kind} `).join(''));
    from = next;
  }
  expect(pages.map((page) => page.endsWith('call result '))).toEqual([true, true, true]);
  expect(pages.join('')).toBe(`user ${'call result '.repeat(400)}`);
});

test('a page of long messages ends early, so that it never holds a large transcript whole', async () => {
  const line = Buffer.from(`${row('user', { type: 'text', text: 'x'.repeat(1_500_000) })}\n`);

  const { entries, next } = await readTranscript(Readable.from(Array.from({ length: 100 }, () => line)), 0);

  expect([entries.length, next]).toEqual([3, 3 * line.length]);
});

test.each([
  ['short lines', 10, 256 * 1024],
  ['a last line that is longer than the first read', 300_000, 4.25 * 2 ** 20],
])('the end of a large transcript with %s costs a bounded read', async (_, length, bound) => {
  const line = (text: string) => `${row('assistant', { type: 'text', text })}\n`;
  const data = Buffer.from(line('x'.repeat(1000)).repeat(20_000) + line('y'.repeat(length)));
  let read = 0;

  const { entries, isWhole } = await readTail(data.length, async (offset) => {
    read += data.length - offset;
    return Readable.from([data.subarray(offset)]);
  });

  expect([entries.length, isWhole, read]).toEqual([60, false, bound]);
  expect(entries.at(-1)).toMatchObject({
    text: 'y'.repeat(length),
    key: `${20_000 * line('x'.repeat(1000)).length}-0`,
  });
});
