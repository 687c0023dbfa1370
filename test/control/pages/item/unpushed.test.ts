import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { readPatch } from '../../../../control/pages/item/unpushed/read.ts';

const added = (name: string, lines: number, header = `@@ -0,0 +1,${lines} @@`) =>
  Buffer.from(
    `diff --git a/${name} b/${name}\n--- /dev/null\n+++ b/${name}\n${header}\n${'+a\n'.repeat(lines)}`,
  );

test('of a patch without end, a bounded part is read, and less is kept', async () => {
  function* endless() {
    for (let at = 0; ; at++) yield added(`f${at}`, 1000);
  }
  const { files, isWhole } = await readPatch(Readable.from(endless()));
  expect([files.length, files.filter(({ hunks }) => hunks).length, isWhole]).toEqual([300, 4, false]);
});

test('a malformed file is listed, and hides no other', async () => {
  const { files } = await readPatch(Readable.from([added('bad', 2, '@@ -0,0 +1,9 @@'), added('good', 2)]));
  expect(files).toMatchObject([
    { newFileName: 'b/bad', hunks: undefined },
    { newFileName: 'b/good', added: 2, hunks: [{ lines: ['+a', '+a'] }] },
  ]);
});
