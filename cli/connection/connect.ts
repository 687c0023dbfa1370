import type { Client, Endpoint } from '../../shared/client/client.ts';
import { UsageError } from '../../shared/errors.ts';

/**
 * What a command needs of the control plane. With `build`, it waits through outages, and a temporary stack includes a runner.
 * With `editor`, it has that runner too, but an agent that waits for an answer is soon told of an outage.
 */
export type ConnectionPurpose = 'records' | 'build' | 'editor' | 'server administration';

/** Runs `use` with a client, and stops whatever had to be started for it. */
export type Connect = <Result>(
  use: (api: Client) => Promise<Result>,
  need?: ConnectionPurpose,
) => Promise<Result>;

/** The control plane that the environment names, as it does inside a build and in CI. */
export function endpointFromEnvironment(): Endpoint | undefined {
  const { OUTERLAYER_URL: url, OUTERLAYER_API_KEY: key } = process.env;
  if (!url && !key) return undefined;
  if (!url || !key) throw new UsageError('Set both OUTERLAYER_URL and OUTERLAYER_API_KEY, or neither.');
  return checkedEndpoint(url, key);
}

export function checkedEndpoint(url: string, key: string): Endpoint {
  if (!/^https?:\/\//.test(url) || !URL.canParse(url)) {
    throw new UsageError(
      `Expected the control plane's URL to start with http:// or https://, and got "${url}".`,
    );
  }
  if (!/^[\x21-\x7e]+$/.test(key.trim())) throw new UsageError('Expected a key of one word. Copy it again.');
  return { url, key: key.trim() };
}

/** Whether this command runs inside a build. */
export function hasItemKey(): boolean {
  return process.env.OUTERLAYER_API_KEY?.startsWith('olitem_') ?? false;
}
