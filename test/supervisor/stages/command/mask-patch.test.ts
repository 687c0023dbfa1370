import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { Mirror } from '../../../../shared/git/mirror.ts';
import { Redactor } from '../../../../supervisor/secrets/redactor.ts';
import { maskPatch } from '../../../../supervisor/stages/command/mask-patch.ts';
import { temporaryFolder, TestRepository } from '../../../support/git.ts';

const SECRET = 'postgres://a-long-user-name:hunter2@db';
const NOISE = createHash('shake256', { outputLength: 20_000 }).update('').digest();
const binary = (text: string) => Buffer.concat([NOISE, Buffer.from(text), NOISE]);

test('a patch loses its secrets and the binary files that hold one, and the rest still applies', async () => {
  const work = TestRepository.create({
    'old.txt': `${SECRET}\n`,
    'edited.db': binary(SECRET.replace('hunter2', 'another')),
    'clean.db': binary('one'),
  });
  const copy = work.clone();
  const mirror = await Mirror.open(join(temporaryFolder(), 'mirror'));
  await mirror.fetch({ url: work.folder });
  const diff = () => execFileSync('git', ['diff', '--binary', '--full-index', 'HEAD^'], { cwd: work.folder });
  work.commit({ 'side.db': binary(SECRET) });
  const side = diff();
  work.git('reset', '--hard', 'HEAD^');
  work.commit({
    'old.txt': `${SECRET}\nadded\n`,
    'wrapped.txt': `${btoa(SECRET).replace(/.{16}/g, '$&\n')}\nend\n`,
    'edited.db': binary(SECRET),
    'clean.db': binary('two'),
    'clean.gz': gzipSync('clean'),
    'new.gz': gzipSync(SECRET),
    'side.patch': side,
  });
  expect(String(diff())).toContain('\ndelta ');

  const { patch, withheld } = await maskPatch(diff(), new Redactor([{ name: 'URL', value: SECRET }]), mirror);

  expect(withheld).toEqual(['edited.db', 'new.gz', 'side.patch'].map((file) => `${file}, which holds URL`));
  execFileSync('git', ['apply'], { cwd: copy.folder, input: patch });
  const read = (name: string) => readFileSync(join(copy.folder, name));
  expect(String(read('old.txt'))).toBe(`${SECRET}\nadded\n`);
  expect(String(read('wrapped.txt'))).toMatch(/^[*\n]+.{0,3}\nend\n$/);
  expect([read('clean.db'), read('clean.gz')]).toEqual([binary('two'), gzipSync('clean')]);
});
