/** What a sandbox holds in place of the item key. It opens nothing: the gateway sends the real key. */
export const PLACEHOLDER_KEY = 'olitem_placeholder';

export const API_PREFIX = '/v1/';
export const GIT_PREFIX = '/git/';
export const MODEL_PREFIX = '/model';

/** The path of a repository's remote on the gateway. */
export function gitRemotePath(name: string): string {
  return `${GIT_PREFIX}${name}.git`;
}
