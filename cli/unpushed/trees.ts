import { appendFileSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { BUILD_EMAIL } from '../../supervisor/gateway/addresses.ts';
import type { Change } from './changes.ts';
import { Repository } from './repository.ts';

/** Without it, a file that Git LFS tracks would be saved as a pointer to content that nobody has. */
const NO_LFS = ['clean=', 'process=', 'required=false'].flatMap((setting) => ['-c', `filter.lfs.${setting}`]);
/** Git would compress a larger file again each time, even when it has the object. */
const QUICKLY = ['core.safecrlf=false', 'core.bigFileThreshold=2g', 'core.compression=1'].flatMap((one) => [
  '-c',
  one,
]);

/** Makes git trees from other trees and from files. It uses an index of its own, and so changes no checkout. */
export class Trees {
  readonly git: Repository;
  readonly #variables: { GIT_INDEX_FILE: string; GIT_OBJECT_DIRECTORY?: string };

  /** With `objects`, new objects go into that folder, and not into the repository. */
  constructor(repository: Repository, objects?: string) {
    const index = objects ? join(objects, 'index') : repository.gitPath('outerlayer-index');
    this.#variables = { GIT_INDEX_FILE: index, ...(objects && { GIT_OBJECT_DIRECTORY: objects }) };
    this.git = new Repository(repository.folder, this.#variables);
    if (objects) addAlternate(objects, repository.gitPath('objects'));
  }

  of(revision: string): string {
    return this.git.line('rev-parse', '--verify', `${revision}^{tree}`);
  }

  empty(): string {
    return this.git.line('mktree');
  }

  /** The tree of a working tree's `head` with these files as they are on disk. */
  withChanges(workingTree: Repository, head: string, changes: Change[]): string {
    if (changes.length === 0) return this.of(head);
    const git = new Repository(workingTree.folder, this.#variables);
    const update = (flags: string[], some: Change[]): void => {
      const input = some.map(({ path }) => `${path}\0`).join('');
      if (input) git.run([...NO_LFS, ...QUICKLY, 'update-index', ...flags, '-z', '--stdin'], { input });
    };
    return this.#edit([head], () => {
      update(
        ['--force-remove'],
        changes.filter(({ kind }) => kind === 'missing'),
      );
      // A running agent may have deleted a file since it was listed.
      update(
        ['--add', '--remove', '--replace'],
        changes.filter(({ kind }) => kind !== 'missing'),
      );
    });
  }

  /** Each entry is `<mode> <id>\t<path>`. */
  withEntries(tree: string, entries: string[]): string {
    const input = entries.map((entry) => `${entry}\0`).join('');
    return this.#edit([tree], () =>
      this.git.run(['update-index', '--replace', '-z', '--index-info'], { input }),
    );
  }

  /** `tree`, with the files that differ between `from` and `to` as `to` has them. */
  overwritten(tree: string, from: string, to: string): string {
    const paths = this.git.run(['diff-tree', '-r', '-z', '--name-only', from, to]);
    return this.#edit([tree], () => this.#take(to, paths));
  }

  /** `tree` with the change from `from` to `to`. Undefined if they conflict. */
  merged(tree: string, from: string, to: string): string | undefined {
    if (this.of(from) === tree) return this.of(to);
    let paths = '';
    const rest = this.#edit(['-i', '-m', '--aggressive', from, tree, to], () => {
      paths = this.git.run(['ls-files', '--unmerged', '-z']).replace(/(?<=^|\0)[^\t]*\t/g, '');
      this.#take(tree, paths);
    });
    if (paths === '') return rest;
    // Both sides changed these, so their lines are merged.
    const input = this.patch(
      from,
      this.#edit([from], () => this.#take(to, paths)),
    );
    let isClean = true;
    const whole = this.#edit([rest], () => {
      const apply = (...flags: string[]): boolean =>
        this.git.attempt(['apply', '--cached', '--whitespace=nowarn', ...flags], { input }) !== undefined;
      // Before version 2.32, git has no three-way merge without a working tree.
      isClean = apply('--3way') || (this.git.run(['read-tree', rest]), apply());
    });
    return isClean ? whole : undefined;
  }

  /** Undefined if the patch does not apply. */
  patched(tree: string, file: string): string | undefined {
    let applies = false;
    const patched = this.#edit([tree], () => {
      applies = this.git.attempt(['apply', '--cached', '--whitespace=nowarn', file]) !== undefined;
    });
    return applies ? patched : undefined;
  }

  patch(from: string, to: string, { binary = true } = {}): string {
    return this.git.run([
      'diff-tree',
      '-r',
      '--patch',
      '--full-index',
      ...(binary ? ['--binary'] : []),
      from,
      to,
    ]);
  }

  /** The binary files that `to` adds or changes. */
  binaryFiles(from: string, to: string): { id: string; name: string }[] {
    const counts = this.git.list('diff-tree', '-r', '-z', '--numstat', '--diff-filter=d', from, to);
    const names = new Set(counts.flatMap((entry) => (entry.startsWith('-\t-\t') ? entry.slice(4) : [])));
    const changes = this.git.run(['diff-tree', '-r', '-z', from, to]).matchAll(/ (\w+) \w+\0([^\0]+)\0/g);
    return Array.from(changes, ([, id = '', name = '']) => ({ id, name })).filter(({ name }) =>
      names.has(name),
    );
  }

  /** The same tree and parents always give the same commit. */
  commit(tree: string, parents: string[]): string {
    const header = [`tree ${tree}`, ...parents.map((parent) => `parent ${parent}`)];
    const by = ['author', 'committer'].map((role) => `${role} OuterLayer build <${BUILD_EMAIL}> 0 +0000`);
    return this.write('commit', [...header, ...by, '', 'Edits that were not committed', ''].join('\n'));
  }

  write(type: 'blob' | 'commit', input: string): string {
    return this.git.run(['hash-object', '-w', '-t', type, '--stdin'], { input }).trim();
  }

  #take(source: string, paths: string): void {
    if (paths === '') return;
    this.git.run(['reset', '--quiet', source, '--pathspec-from-file=-', '--pathspec-file-nul'], {
      input: paths,
    });
  }

  #edit(readTreeArguments: string[], change: () => void): string {
    const index = this.#variables.GIT_INDEX_FILE;
    try {
      this.git.run(['read-tree', ...readTreeArguments]);
      change();
      return this.git.line('write-tree');
    } finally {
      rmSync(index, { force: true });
    }
  }
}

function addAlternate(objects: string, other: string): void {
  const file = join(objects, 'info/alternates');
  mkdirSync(join(objects, 'info'), { recursive: true });
  if (!readFileSync(file, { encoding: 'utf8', flag: 'a+' }).includes(`${other}\n`))
    appendFileSync(file, `${other}\n`);
}
