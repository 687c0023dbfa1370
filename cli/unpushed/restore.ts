import { rmSync } from 'node:fs';
import type { Repository } from './repository.ts';

/** Puts a patch into a new checkout's working tree. Where set-up has changed one of its files, the patch's version wins. */
export function restore(repository: Repository, file: string): void {
  const apply = ['apply', '--whitespace=nowarn'];
  if (repository.attempt([...apply, file]) !== undefined) return;
  repository.run([...apply, '--cached', file]);
  const staged = (filter: string): string[] =>
    repository.list('diff-index', '--cached', '--name-only', '-z', `--diff-filter=${filter}`, 'HEAD');
  for (const path of staged('D')) rmSync(repository.pathOf(path), { force: true, recursive: true });
  repository.run(['checkout-index', '--force', '-z', '--stdin'], {
    input: staged('d')
      .map((path) => `${path}\0`)
      .join(''),
  });
  repository.run(['reset', '--quiet']);
}
