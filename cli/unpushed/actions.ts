import { readFileSync, writeFileSync } from 'node:fs';
import type { CheckoutPlace, SavedWork } from '../../shared/claims/unpushed.ts';
import { counted } from '../../shared/text.ts';
import { changesIn } from './changes.ts';
import { makeCheckpoint } from './checkpoint.ts';
import { fetchPushedHead, pushBranch } from './push.ts';
import { Repository } from './repository.ts';
import { restore } from './restore.ts';

export type Action = 'baseline' | 'restore' | 'push' | 'save' | 'fetch-and-save';

/** Runs a subcommand of `outerlayer unpushed` in the working folder, and returns what to print. */
export function runAction(name: Action, place: CheckoutPlace & SavedWork): string {
  const repository = new Repository(process.cwd());
  switch (name) {
    case 'baseline':
      writeFileSync(
        place.baselineFile,
        JSON.stringify(changesIn(repository).map(({ path, stamp }) => [path, stamp])),
      );
      return '';
    case 'restore':
      return restore(repository, place.branch, place);
    case 'push': {
      const count = pushBranch(repository, place);
      return count > 0 ? `pushed ${counted(count, 'commit')} that the command did not push.` : '';
    }
    case 'fetch-and-save':
      fetchPushedHead(repository, place);
      return runAction('save', place);
    case 'save':
      return JSON.stringify(makeCheckpoint(repository, place, readBaseline(place)));
  }
}

/** The changes that set-up made. There is no such file when set-up left the checkout clean. */
function readBaseline({ baselineFile }: CheckoutPlace): Map<string, string> {
  try {
    return new Map(JSON.parse(readFileSync(baselineFile, 'utf8')) as [string, string][]);
  } catch {
    return new Map();
  }
}
