import { createHash } from 'node:crypto';
import { STATUS_CODES, type IncomingMessage, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { lagOf, permits, reaches } from './app.ts';
import { type Json, Operation } from './description.ts';
import type { GitHub } from './index.ts';
import { appRoutes } from './routes/apps.ts';
import { issueRoutes } from './routes/issues.ts';
import { pullRoutes } from './routes/pulls.ts';
import { repositoryRoutes } from './routes/repositories.ts';
import { type Call, found, Refusal, type Routes } from './routes/route.ts';

export interface Fault {
  /** Matched against the route's name, as in `POST /repos/{owner}/{repo}/pulls`. */
  route: RegExp;
  with: 500 | 502 | 503 | 'rate-limit' | 'secondary-rate-limit';
  times: number;
  /** The request takes effect, and only its answer is lost. */
  afterEffect?: boolean;
}

// The first route that fits is taken.
const routes = Object.entries({ ...appRoutes, ...repositoryRoutes, ...pullRoutes, ...issueRoutes }).map(
  ([name, route]) => ({
    name,
    route,
    operation: new Operation(name),
    pattern: new RegExp(`^${name.replace(' ', ' /api/v3').replaceAll(/\{(\w+)\}/g, '(?<$1>[^/]+)')}$`),
  }),
);

/** Answers one request to the REST API, and checks both it and the answer against GitHub's description. */
export async function serveApi(github: GitHub, request: IncomingMessage, response: ServerResponse) {
  const url = new URL(request.url!, github.url);
  const [, asked, rest] = /^\/api\/v3\/repos\/([^/]+\/[^/]+)(.*)/.exec(url.pathname) ?? [];
  const moved = asked && !github.find(asked) && github.findMoved(asked);
  if (moved) {
    const location = `${github.apiUrl}/repositories/${moved.id}${rest}${url.search}`;
    return void response.writeHead(request.method === 'GET' ? 301 : 307, { location }).end();
  }
  // Each route of a repository is also served under its id, to which GitHub's redirects and Link headers lead.
  const byName = (_path: string, id: string) =>
    `/api/v3/repos/${github.repositories.find((each) => each.id === Number(id))?.name ?? 'no/such'}`;
  const line = `${request.method} ${url.pathname.replace(/^\/api\/v3\/repositories\/(\d+)/, byName)}`;
  const match = routes.find(({ pattern }) => pattern.test(line));
  if (!match) throw new Error('the stand-in has no such route: add it in test/support/github/routes');
  const { name, route, operation, pattern } = match;
  const groups = Object.entries(pattern.exec(line)!.groups ?? {});
  const params = Object.fromEntries(groups.map(([key, value]) => [key, decodeURIComponent(value)]));
  const query = Object.fromEntries(url.searchParams);
  const sent = await text(request);
  const body: Json | undefined = sent === '' ? undefined : JSON.parse(sent);
  const problems = operation.requestProblems(params, query, body);
  if (!request.headers['user-agent']) problems.push('it has no User-Agent');
  if (problems.length > 0) throw new Error(problems.join('; '));

  const fault = github.faults.find((each) => each.times > 0 && each.route.test(name));
  let status = { POST: 201, DELETE: 204 }[request.method!] ?? 200;
  let reply: unknown;
  try {
    if (fault) fault.times -= 1;
    const page = <T>(all: T[]) => pageOf(all, url, github.pageSize, response);
    const call = { github, params, query, body: body ?? {}, page };
    if (!fault || fault.afterEffect) reply = answer(route, call, request.headers.authorization);
    if (fault) throw refusalOf(fault, response);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    status = error.status;
    reply = {
      message: error.message,
      errors: error.errors,
      documentation_url: 'https://docs.github.com/rest',
    };
  }
  const json = JSON.stringify(reply ?? null);
  const [problem] = operation.replyProblems(status, JSON.parse(json));
  if (problem) throw new Error(problem);
  // GitHub's ETag covers the body, and not the Link header. A client can know of no page size but the real one.
  if (request.method === 'GET' && status === 200 && github.pageSize === 100) {
    response.setHeader('etag', `W/"${createHash('sha256').update(json).digest('hex')}"`);
    if (request.headers['if-none-match'] === response.getHeader('etag')) {
      status = 304;
      response.removeHeader('link');
    }
  }
  github.requests.push({ route: name, params, query, body, status });
  response.writeHead(status, { 'content-type': 'application/json; charset=utf-8' }).end(json);
}

function answer(route: Routes[string], call: Call, authorization = ''): unknown {
  const { github, params } = call;
  const [, scheme, secret = ''] = /^(bearer|token) (.+)$/i.exec(authorization) ?? [];
  if (route.needs === 'jwt') {
    if (scheme?.toLowerCase() === 'bearer' && github.app.signed(secret)) return route.answer(call);
    throw new Refusal(401, 'A JSON web token could not be decoded');
  }
  const token = github.app.liveToken(secret);
  if (!token) throw new Refusal(401, 'Bad credentials');
  if (token.installation?.state === 'suspended')
    throw new Refusal(403, 'This installation has been suspended');
  const lag = lagOf(token, 'api');
  if (lag) throw new Refusal(lag, STATUS_CODES[lag]!);
  if (typeof route.needs === 'string') return route.answer(call);
  const repository = found(github.find(`${params.owner}/${params.repo}`));
  const isOpenToAll = repository.isPublic && route.needs.some((needed) => needed.endsWith(':read'));
  if (!reaches(token, repository) && !isOpenToAll) throw new Refusal(404, 'Not Found');
  if (!route.needs.some((needed) => permits(token.permissions, needed))) {
    throw new Refusal(403, 'Resource not accessible by integration');
  }
  repository.noticePushes();
  return route.answer({ ...call, repository, token });
}

function pageOf<T>(all: T[], url: URL, largest: number, response: ServerResponse): T[] {
  const size = Math.min(Number(url.searchParams.get('per_page') ?? 30), largest);
  const page = Number(url.searchParams.get('page') ?? 1);
  const link = (relation: string, number: number) => {
    const target = new URL(url);
    target.searchParams.set('page', String(number));
    return `<${target.href}>; rel="${relation}"`;
  };
  const last = Math.ceil(all.length / size);
  if (page < last) response.setHeader('link', `${link('next', page + 1)}, ${link('last', last)}`);
  return all.slice((page - 1) * size, page * size);
}

function refusalOf(fault: Fault, response: ServerResponse): Refusal {
  if (fault.with === 'rate-limit') {
    response.setHeader('x-ratelimit-remaining', 0);
    response.setHeader('x-ratelimit-reset', Math.ceil(Date.now() / 1000));
    return new Refusal(403, 'API rate limit exceeded for installation.');
  }
  if (fault.with === 'secondary-rate-limit') {
    response.setHeader('retry-after', 1);
    return new Refusal(429, 'You have exceeded a secondary rate limit.');
  }
  return new Refusal(fault.with, 'Server Error');
}
