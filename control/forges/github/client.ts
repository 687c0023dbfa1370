import { setTimeout as sleep } from 'node:timers/promises';
import { Octokit, type OctokitOptions } from '@octokit/core';
import { paginateRest } from '@octokit/plugin-paginate-rest';
import { retry } from '@octokit/plugin-retry';
import { throttling } from '@octokit/plugin-throttling';
import { LRUCache } from 'lru-cache';
import { ForgeOutage, isRefusedWith } from '../errors.ts';
import { dateOf, refusalOf } from './errors.ts';

const Plugged = Octokit.plugin(paginateRest, retry, throttling);
export type GitHubClient = InstanceType<typeof Plugged>;
type Answer = Awaited<ReturnType<GitHubClient['request']>>;

const REQUEST_MS = 30_000;
const DEFAULT_PAGE_SIZE = 30;
/** The longest rate-limit wait to sit out here. A longer one is left to the caller's retries. */
const MAX_WAIT_SECONDS = 10;
/** For this long, a server of GitHub's that has not learnt of a token yet can answer 401, 403 or 404. */
const TOKEN_LAG_MS = 5000;

interface InstallationToken {
  issuedAt: number;
  /** The id of the one repository that it covers. */
  repository: number | undefined;
}

/**
 * Responses by URL, for conditional requests. GitHub checks the caller's rights before it answers 304, so
 * clients can share them.
 */
const answers = new LRUCache<string, Answer>({
  maxSize: 32 * 2 ** 20,
  sizeCalculation: (answer) => JSON.stringify(answer).length,
});

/** A client whose every failure is a `ForgeRefusal`. */
export function createClient(
  baseUrl: string,
  auth: Pick<OctokitOptions, 'auth' | 'authStrategy'>,
  { issuedAt, repository }: InstallationToken = { issuedAt: 0, repository: undefined },
): GitHubClient {
  let limitedUntil = 0;
  const onLimit = (seconds: number, _request: unknown, _client: unknown, retries: number): boolean => {
    const waits = seconds <= MAX_WAIT_SECONDS && retries === 0;
    if (!waits) limitedUntil = Date.now() + seconds * 1000;
    return waits;
  };
  const client = new Plugged({
    ...auth,
    baseUrl,
    userAgent: 'outerlayer',
    request: { fetch: repository === undefined ? fetchInTime : fetchById(baseUrl, repository) },
    retry: { retries: 1, doNotRetry: [400, 401, 403, 404, 405, 409, 410, 422, 429, 451] },
    throttle: { id: baseUrl, onRateLimit: onLimit, onSecondaryRateLimit: onLimit },
  });
  client.hook.wrap('request', async (send, options) => {
    const { method, url } = client.request.endpoint.parse(options);
    // GitHub may ban an App that keeps calling while it is limited.
    if (Date.now() < limitedUntil) {
      const until = new Date(limitedUntil).toISOString();
      throw new ForgeOutage(429, `GitHub's rate limit holds until ${until}. Try again then.`);
    }
    // An answer of 304 does not count against the rate limit, which makes an idle poll free.
    const cached = method === 'GET' ? answers.get(url) : undefined;
    if (cached) options.headers['if-none-match'] = cached.headers.etag;
    try {
      const answer = await send(options);
      if (method === 'GET' && answer.headers.etag && !isFullLastPage(url, answer))
        answers.set(url, structuredClone(answer));
      return answer;
    } catch (error) {
      const refusal = refusalOf(error, `${method} ${new URL(url).pathname}`);
      if (!cached || !isRefusedWith(refusal, 304)) throw refusal;
      return structuredClone({ ...cached, headers: { ...cached.headers, date: dateOf(error) } });
    }
  });
  client.hook.wrap('request', async (send, options) => {
    for (let pauseMs = 1000; Date.now() < issuedAt + TOKEN_LAG_MS; pauseMs += 1000) {
      try {
        return await send(options);
      } catch (error) {
        if (!isRefusedWith(error, 401, 403, 404)) throw error;
        await sleep(pauseMs);
      }
    }
    return send(options);
  });
  return client;
}

/** Another repository may have taken the name. GitHub serves each route under the id too, as its redirects show. */
export function fetchById(baseUrl: string, repository: number): typeof fetchInTime {
  const named = `${baseUrl}/repos/`;
  const byId = (url: string): string =>
    `${baseUrl}/repositories/${repository}${url.slice(named.length).replace(/^[^/]+\/[^/?]+/, '')}`;
  return (url, init) => fetchInTime(url.startsWith(named) ? byId(url) : url, init);
}

/**
 * An ETag covers a page's entries, and not its link to the next page. So when the list grows, a full last page still
 * gets 304, and its kept copy would end the paging.
 */
function isFullLastPage(url: string, { data, headers }: Answer): boolean {
  const size = Number(new URL(url).searchParams.get('per_page') ?? DEFAULT_PAGE_SIZE);
  return Array.isArray(data) && data.length >= size && !headers.link?.includes('rel="next"');
}

function fetchInTime(url: string, init: RequestInit): Promise<Response> {
  return fetch(url, { ...init, signal: AbortSignal.timeout(REQUEST_MS) });
}
