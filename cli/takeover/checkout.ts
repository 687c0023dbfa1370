/** `work checkout`: an item's branch, unpushed work and session, in a person's clone. */
import { createWriteStream, existsSync, readdirSync, realpathSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { execa } from 'execa';
import { hasEnded } from '../../shared/claims/status.ts';
import type { Restored } from '../../shared/claims/unpushed.ts';
import type { Client, Reply } from '../../shared/client/client.ts';
import { Failure, UsageError } from '../../shared/errors.ts';
import { localPathOf, urlSimilarity } from '../../shared/git/repository-url.ts';
import type { Patch } from '../../shared/schemas/items.ts';
import { readable, Repository } from '../unpushed/repository.ts';
import { restore } from '../unpushed/restore.ts';
import { noteTakenWork } from './hand-back.ts';
import { placeSession, type PlacedSession } from './session.ts';

type Source = Reply<'GET /v1/items/:item/branch'>;

export interface CheckedOut {
  folder: string;
  branch: string;
  work?: (Patch & { restored: Restored }) | undefined;
  session?: PlacedSession | undefined;
  /** Whether a claim is under way, or the automations could start one. */
  mayBeBuilt: 'now' | 'later' | false;
}

/** It changes no file of the person's: it refuses a clone where it would have to. */
export async function checkOutItem(
  api: Client,
  number: number,
  given: string,
  name?: string,
): Promise<CheckedOut> {
  const params = { item: number };
  const item = await api.call('GET /v1/items/:item', { params });
  const source = await api.call('GET /v1/items/:item/branch', { params, query: { repository: name } });
  if (!existsSync(given) || readdirSync(given).length === 0)
    await runAsPerson('.', ['clone', '--quiet', '--', source.url, given]);
  const top = new Repository(given).attempt(['rev-parse', '--show-toplevel']);
  if (!top) throw notAClone(given, source);
  const clone = new Repository(realpathSync(readable(top)));
  await switchToBranch(clone, source);
  const patch = item.patches?.find(({ current, repository }) => current && repository === source.repository);
  const work = patch && { ...patch, restored: await restoreWork(api, number, clone, source.branch, patch) };
  noteTakenWork(
    clone,
    source.branch,
    work && { item: number, claim: work.claim, repository: work.repository, commit: work.checkpoint?.commit },
  );
  const session =
    source.repository === item.repository ? await placeSession(api, item, clone.folder) : undefined;
  const mayBeBuilt = item.claims.every(hasEnded) ? !item.paused && 'later' : 'now';
  return { folder: clone.folder, branch: source.branch, work, session, mayBeBuilt };
}

async function switchToBranch(clone: Repository, source: Source): Promise<void> {
  const { url, branch, defaultBranch, isPushed } = source;
  const remotes = clone.line('remote').match(/.+/g) ?? [];
  const remote = remotes.find(
    (one) => urlSimilarity(readable(clone.line('config', `remote.${one}.url`)), url) > 0,
  );
  if (!remote || localPathOf(url) === clone.folder) throw notAClone(clone.folder, source);
  if (clone.line('status', '--porcelain', '--untracked-files=no') !== '')
    throw new UsageError(
      `${clone.folder} has changes that are not committed. Commit or stash them, or give a new folder.`,
    );
  await runAsPerson(clone.folder, [
    'fetch',
    '--quiet',
    remote,
    `+refs/heads/${defaultBranch}:refs/remotes/${remote}/${defaultBranch}`,
  ]);

  if (isPushed)
    await runAsPerson(clone.folder, [
      'fetch',
      '--quiet',
      remote,
      `+refs/heads/${branch}:refs/remotes/${remote}/${branch}`,
    ]);
  const start = `refs/remotes/${remote}/${isPushed ? branch : defaultBranch}`;
  const own = clone.commitOf(`refs/heads/${branch}`);
  if (own && !clone.isAncestor(own, start))
    throw new UsageError(
      `The branch ${branch} in ${clone.folder} has commits that are not pushed. Push them, or give a new folder.`,
    );
  clone.run(['checkout', '--quiet', '--no-overwrite-ignore', '--no-track', '-B', branch, start]);
  clone.run(['config', `branch.${branch}.remote`, remote]);
  clone.run(['config', `branch.${branch}.merge`, `refs/heads/${branch}`]);
}

async function restoreWork(
  api: Client,
  item: number,
  clone: Repository,
  branch: string,
  patch: Patch,
): Promise<Restored> {
  const { claim, repository, checkpoint } = patch;
  const params = { item, claim };
  if (checkpoint) {
    const input = await api.call('GET /v1/items/:item/claims/:claim/checkpoint', {
      params,
      query: { repository, commit: checkpoint.commit },
    });
    await runAsPerson(clone.folder, ['index-pack', '--stdin', '--strict'], input);
    return restore(clone, branch, checkpoint, { isPersons: true });
  }
  const folder = await mkdtemp(join(tmpdir(), 'outerlayer-patch-'));
  try {
    const patchFile = join(folder, 'unpushed.patch');
    await pipeline(
      await api.call('GET /v1/items/:item/claims/:claim/patch', { params, query: { repository } }),
      createWriteStream(patchFile),
    );
    return restore(clone, branch, { patchFile }, { isPersons: true });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** With the person's own settings and terminal, since the origin may ask for a login. */
async function runAsPerson(cwd: string, args: string[], input?: Readable): Promise<void> {
  const { failed, stderr, shortMessage } = await execa('git', args, {
    cwd,
    reject: false,
    ...(input && { input }),
  });
  if (failed) throw new Failure(`git ${args[0]} failed: ${stderr || shortMessage}`);
}

function notAClone(folder: string, { repository, url }: Source): UsageError {
  return new UsageError(
    `${folder} is not a clone of ${repository} (${url}). Give one, or a new folder to clone into.`,
  );
}
