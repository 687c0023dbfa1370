import { execa } from 'execa';
import { TestRepository } from '../support/git.ts';
import { THREE_CHECKS } from './peers.ts';

/** A packed repository of 500 folders with 100 different files of 1 kB each. */
export async function largeRepository() {
  const repository = TestRepository.bare(THREE_CHECKS);
  const files = Array.from({ length: 50_000 }, (_, index) => {
    const text = Array.from(
      { length: 40 },
      (__, line) => `value_${line} = ${(index * 7919 + line) ** 2}\n`,
    ).join('');
    return `M 644 inline source/${Math.floor(index / 100)}/${index}.txt\ndata ${text.length}\n${text}\n`;
  });
  const commit = `commit refs/heads/main\ncommitter Test <test@example.com> 0 +0000\ndata 5\nFiles\nfrom ${repository.head()}\n`;
  await execa('git', ['fast-import', '--quiet'], { cwd: repository.folder, input: commit + files.join('') });
  repository.git('gc', '--quiet');
  return repository;
}
