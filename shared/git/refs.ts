import type { Access } from '../schemas/claims.ts';
import { git } from './run.ts';

/** Object ids by full ref name. */
export type Refs = Map<string, string>;

export const BRANCH_PREFIX = 'refs/heads/';

const LISTING_SILENCE_MS = 60_000;

/** The origin's branches and tags, and the branch that its HEAD names. */
export async function originRefs(
  folder: string,
  access: Access,
  signal: AbortSignal | undefined,
): Promise<{ refs: Refs; defaultBranch: string | undefined }> {
  const args = ['ls-remote', '--symref', '--', access.url, 'HEAD', 'refs/heads/*', 'refs/tags/*'];
  const listing = (await git(folder, args, { access, signal, silenceMs: LISTING_SILENCE_MS })).toString();
  return { refs: parseRefs(listing), defaultBranch: /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listing)?.[1] };
}

export async function localRefs(folder: string): Promise<Refs> {
  return parseRefs((await git(folder, ['for-each-ref', '--format=%(objectname)%09%(refname)'])).toString());
}

function parseRefs(listing: string): Refs {
  const lines = listing.matchAll(/^([0-9a-f]+)\t(refs\/(?:heads|tags)\/[^^\n]+)$/gm);
  return new Map(Array.from(lines, ([, id = '', name = '']) => [name, id]));
}
