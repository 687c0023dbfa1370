import { z } from 'zod';
import { messageOf } from '../../../shared/errors.ts';
import { cut, oneLine, parseJson } from '../../../shared/text.ts';
import { ForgeOutage, ForgeRefusal } from '../errors.ts';

type Query = Record<string, string>;
export type Method = 'GET' | 'POST' | 'PATCH' | 'DELETE';

interface Answer<Data> {
  data: Data;
  headers: Headers;
}

const REQUEST_MS = 30_000;
/** Gitea's default for `[api] MAX_RESPONSE_ITEMS`. A server with a lower one sends shorter pages. */
const PAGE_SIZE = '50';
const MAX_QUOTED_LENGTH = 300;

const ADVICE: Record<number, string> = {
  401: 'Save a valid token in the file that control.gitea.tokenFile names, and restart the control plane.',
  403: 'Give the token the scopes, and its account the access, that docs/gitea.md lists.',
  404: "Check the name, and that the token's account has access to the repository.",
};

/** Calls the API under one path with one token. Every failure is a `ForgeRefusal` that does not quote the token. */
export class GiteaClient {
  readonly #site: string;
  readonly #token: string;
  readonly #path: string;

  constructor(site: string, token: string, path: string = '') {
    this.#site = site;
    this.#token = token;
    this.#path = path;
  }

  under(path: string): GiteaClient {
    return new GiteaClient(this.#site, this.#token, this.#path + path);
  }

  async get<Data>(path: string, schema: z.ZodType<Data>): Promise<Data> {
    return (await this.#request('GET', path, schema)).data;
  }

  async send<Data>(method: Method, path: string, body: object, schema: z.ZodType<Data>): Promise<Data> {
    return (await this.#request(method, path, schema, body)).data;
  }

  /**
   * Reads every page, and gives the headers of the first. Pages are asked for by number, since the Link header
   * names the server's public address, which may not be ours for it. A short page proves nothing, because Gitea
   * drops entries after it has cut a page. So the list ends with its total, or with a page that has nothing new.
   */
  async list<Entry extends { id: number }>(
    path: string,
    schema: z.ZodType<Entry[]>,
    { query = {}, hasTotal = true }: { query?: Query; hasTotal?: boolean } = {},
  ): Promise<Answer<Entry[]>> {
    const entries = new Map<number, Entry>();
    let first: Headers | undefined;
    for (let page = 1; ; page++) {
      const search = new URLSearchParams({ ...query, limit: PAGE_SIZE, page: String(page) });
      const { data, headers } = await this.#request('GET', `${path}?${search.toString()}`, schema);
      first ??= headers;
      const before = entries.size;
      for (const entry of data) entries.set(entry.id, entry);
      const total = hasTotal ? Number(headers.get('x-total-count') ?? Infinity) : Infinity;
      if (entries.size === before || entries.size >= total)
        return { data: [...entries.values()], headers: first };
    }
  }

  async #request<Data>(
    method: Method,
    path: string,
    schema: z.ZodType<Data>,
    body?: object,
  ): Promise<Answer<Data>> {
    const url = new URL(`${this.#site}/api/v1${this.#path}${path}`);
    const request = `${method} ${url.pathname}`;
    const { status, headers, text } = await this.#exchange(method, url, body).catch((error: unknown) => {
      throw new ForgeOutage(
        0,
        `Gitea at ${this.#site} did not answer ${request} (${this.#quote(causeOf(error))}). Check that it runs.`,
      );
    });
    const json = parseJson(text);
    if (status >= 300) {
      const said = z.object({ message: z.string().min(1) }).safeParse(json).data?.message;
      throw refusalOf(request, status, this.#quote(said ?? headers.get('location') ?? 'no reason given'));
    }
    const read = schema.safeParse(json);
    if (read.success) return { data: read.data, headers };
    const field = read.error.issues[0]?.path.join('.');
    throw new ForgeRefusal(
      status,
      `Expected Gitea's JSON for ${request}, and got something else${field ? ` at ${field}` : ''}. Check control.gitea.url.`,
    );
  }

  /**
   * A renamed repository answers 301, on which `fetch` would turn a write into a read. So one redirect inside the
   * site is followed here, and none that would take the token elsewhere.
   */
  async #exchange(
    method: Method,
    url: URL,
    body: object | undefined,
  ): Promise<{ status: number; headers: Headers; text: string }> {
    const init: RequestInit = {
      method,
      headers: { authorization: `token ${this.#token}`, 'content-type': 'application/json' },
      body: body ? JSON.stringify(body) : null,
      redirect: 'manual',
      signal: AbortSignal.timeout(REQUEST_MS),
    };
    let response = await fetch(url, init);
    const location = response.status >= 300 && response.headers.get('location');
    const moved = location && URL.parse(location, url.href)?.href;
    if (moved && moved.startsWith(`${this.#site}/api/v1/`)) {
      await response.body?.cancel();
      response = await fetch(moved, init);
    }
    return { status: response.status, headers: response.headers, text: await response.text() };
  }

  #quote(text: string): string {
    return cut(oneLine(text.replaceAll(this.#token, '***')), MAX_QUOTED_LENGTH);
  }
}

function refusalOf(request: string, status: number, said: string): ForgeRefusal {
  if (status >= 500 || status === 429)
    return new ForgeOutage(
      status,
      `Gitea cannot serve ${request} now (${status}: ${said}). Try again later.`,
    );
  const advice = status < 400 ? 'Set control.gitea.url to the address that it redirects to.' : ADVICE[status];
  return new ForgeRefusal(status, `Gitea refused ${request} with ${status}: ${said}. ${advice ?? ''}`.trim());
}

/** `fetch` says only "fetch failed", and keeps the reason in `cause`. */
function causeOf(error: unknown): string {
  if (error instanceof Error && error.name === 'TimeoutError') return `no reply in ${REQUEST_MS / 1000} s`;
  return messageOf((error instanceof Error && error.cause) || error) || messageOf(error);
}
