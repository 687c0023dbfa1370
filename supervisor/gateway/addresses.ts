/** What a sandbox holds in place of the item key. It opens nothing: the gateway sends the real key. */
export const PLACEHOLDER_KEY = 'olitem_placeholder';

export const API_PREFIX = '/v1/';
export const GIT_PREFIX = '/git/';
export const MODEL_PREFIX = '/model';
/** A fetch with this header is shown the default branch and the claim's, and no other ref. */
export const FEW_REFS_HEADER = 'outerlayer-few-refs';
/** Where a remote's Git LFS API is, below the remote's own path. */
export const LFS_PATH = '/info/lfs/';
export const LFS_TYPE = 'application/vnd.git-lfs+json';

/** The path of a repository's remote on the gateway. */
export function gitRemotePath(name: string): string {
  return `${GIT_PREFIX}${name}.git`;
}

/** The path of a repository's read-only remote. No repository's name holds a `~`. */
export function submoduleRemotePath(name: string): string {
  return `${GIT_PREFIX}~submodules/${name}.git`;
}

/** What a sandbox holds in place of a model's credential. */
export const MODEL_PLACEHOLDER = 'olmodel_placeholder';

/** The address on a build's commits, which tells them from a person's. */
export const BUILD_EMAIL = 'build@outerlayer.invalid';
