import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import type { Command } from 'commander';
import type { CheckoutPlace, UnpushedReport } from '../../shared/claims/unpushed.ts';
import { MAX_PATCH_BYTES } from '../../shared/limits.ts';
import { counted } from '../../shared/text.ts';
import { changesIn } from '../unpushed/changes.ts';
import { collect } from '../unpushed/collect.ts';
import { fitPatch } from '../unpushed/fit.ts';
import { pushBranch, pushedHead } from '../unpushed/push.ts';
import { BYTES, Repository } from '../unpushed/repository.ts';
import { restore } from '../unpushed/restore.ts';

const MAX_NAMED = 20;

/** What the runner does in a checkout around the build's command. Users have no need of it. */
export function addUnpushed(program: Command): void {
  const unpushed = program.command('unpushed', { hidden: true });
  const add = (name: string, act: (repository: Repository, place: CheckoutPlace) => void): void => {
    unpushed
      .command(`${name} <place>`)
      .action((place: string) => act(new Repository(process.cwd()), JSON.parse(place) as CheckoutPlace));
  };
  add('baseline', (repository, { baselineFile }) => {
    writeFileSync(
      baselineFile,
      JSON.stringify(changesIn(repository).map(({ path, stamp }) => [path, stamp])),
    );
  });
  add('restore', (repository, { patchFile }) => restore(repository, patchFile));
  add('push', (repository, place) => {
    const count = pushBranch(repository, place);
    if (count > 0) process.stdout.write(`pushed ${counted(count, 'commit')} that the command did not push.`);
  });
  add('save', (repository, place) => process.stdout.write(JSON.stringify(report(repository, place))));
}

function report(repository: Repository, place: CheckoutPlace): UnpushedReport {
  // In memory, so that a full disk does not cost the work.
  const scratch = mkdtempSync('/dev/shm/unpushed-');
  try {
    const options = { scratch, baseline: readBaseline(place), maxFileBytes: 2 * MAX_PATCH_BYTES };
    const { patch, leftOut } = fitPatch(
      collect(repository, { pushed: pushedHead(repository, place), start: place.start, prefix: '' }, options),
      MAX_PATCH_BYTES,
    );
    return {
      patch: Buffer.from(patch, BYTES).toString('base64'),
      leftOut: leftOut.length,
      largest: leftOut.slice(-MAX_NAMED),
    };
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** There is none when set-up left the checkout clean. */
function readBaseline({ baselineFile }: CheckoutPlace): Map<string, string> {
  try {
    return new Map(JSON.parse(readFileSync(baselineFile, 'utf8')) as [string, string][]);
  } catch {
    return new Map();
  }
}
