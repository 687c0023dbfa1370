import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gitFolderOf } from '../../shared/git/local-origin.ts';
import { TestRepository, type Files } from './git.ts';
import { hasSystemProgram } from './system-programs.ts';

export const LFS_ATTRIBUTES = { '.gitattributes': '*.bin filter=lfs diff=lfs merge=lfs -text\n' };

export const hasLfs = () => hasSystemProgram('git-lfs', 'git-lfs');

export const oidOf = (content: string) => createHash('sha256').update(content).digest('hex');

export const pointerTo = (content: string) =>
  `version https://git-lfs.github.com/spec/v1\noid sha256:${oidOf(content)}\nsize ${content.length}\n`;

/** A checkout whose `*.bin` files are in Git LFS. */
export function lfsRepository(files: Files) {
  const repository = TestRepository.create(LFS_ATTRIBUTES);
  repository.git('lfs', 'install', '--local');
  repository.commit(files);
  return repository;
}

/** What a repository on this machine stores under the hash of `content`. */
export function storedIn({ folder }: TestRepository, content: string) {
  const oid = oidOf(content);
  const file = join(gitFolderOf(folder), 'lfs/objects', oid.slice(0, 2), oid.slice(2, 4), oid);
  return existsSync(file) ? readFileSync(file, 'utf8') : undefined;
}
