/**
 * The server's half of a live page. A page that has a version asks for its own address again and again, and names
 * the version that it shows. It gets 204 while that is current, and otherwise the whole page. No state is held
 * between requests, so any control plane can answer. `browser/live.ts` is the other half.
 */
import { createHash } from 'node:crypto';
import type { FastifyRequest } from 'fastify';

const VERSION_HEADER = 'page-version';

/** `facts` is JSON that changes whenever the page would. */
export function versionOf(facts: unknown): string {
  return createHash('sha256').update(JSON.stringify(facts)).digest('base64url').slice(0, 22);
}

export function isShown(request: FastifyRequest, version: string): boolean {
  return pollOf(request)?.[0] === version;
}

/** A version that also carries what one open page must remember. `state` has no space. */
export function withPageState(version: string, state: string): string {
  return `${version} ${state}`;
}

/** Undefined when a person sent the request. */
export function pageStateIn(request: FastifyRequest): string | undefined {
  const poll = pollOf(request);
  return poll && (poll[1] ?? '');
}

/** Whether an open page sent the request, rather than a person. */
export function isPoll(request: FastifyRequest): boolean {
  return request.headers[VERSION_HEADER] !== undefined;
}

function pollOf({ headers }: FastifyRequest): string[] | undefined {
  return headers[VERSION_HEADER]?.toString().split(' ');
}
