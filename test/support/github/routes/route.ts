import type { Token } from '../app.ts';
import type { Json } from '../description.ts';
import type { GitHub } from '../index.ts';
import type { GitHubRepository } from '../repository.ts';

export interface Call {
  github: GitHub;
  params: Json;
  query: Json;
  body: Json;
  /** The asked page of a list. It also sets the Link header. */
  page: <T>(all: T[]) => T[];
}

export interface RepositoryCall extends Call {
  repository: GitHubRepository;
  token: Token;
}

/**
 * By the operation's name in GitHub's description. `needs` is the App's JWT, any token, or permissions of which a
 * token must hold one. A POST answers 201 and the others 200.
 */
export type Routes = Record<
  string,
  | { needs: 'jwt' | 'any token'; answer: (call: Call) => unknown }
  | { needs: string[]; answer: (call: RepositoryCall) => unknown }
>;

export function asApp(answer: (call: Call) => unknown): Routes[string] {
  return { needs: 'jwt', answer };
}

export function withToken(needs: string[], answer: (call: RepositoryCall) => unknown): Routes[string] {
  return { needs, answer };
}

export class Refusal extends Error {
  readonly status: number;
  readonly errors: Json[] | undefined;

  constructor(status: number, message: string, errors?: Json[]) {
    super(message);
    this.status = status;
    this.errors = errors;
  }
}

export function found<T>(value: T | undefined): T {
  if (value === undefined) throw new Refusal(404, 'Not Found');
  return value;
}

export function invalid(resource: string, error: Json): Refusal {
  return new Refusal(422, 'Validation Failed', [{ resource, code: 'custom', ...error }]);
}

/** Applies `since`, `sort` and `direction`. */
export function listed<T extends { createdAt: string; updatedAt: string }>(all: T[], query: Json): T[] {
  const time = (entry: T) => Date.parse(query.sort === 'updated' ? entry.updatedAt : entry.createdAt);
  const recent = all.filter(
    ({ updatedAt }) => !query.since || Date.parse(updatedAt) >= Date.parse(query.since),
  );
  recent.sort((a, b) => time(a) - time(b));
  return query.direction === 'desc' ? recent.toReversed() : recent;
}
