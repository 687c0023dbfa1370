/**
 * A session that goes on is stored in parts, one for each claim or person. A part holds only the lines that are new in
 * it, so that no turn counts twice, and nobody's upload can replace another's.
 */
import { hash } from 'node:crypto';
import type { Client } from '../../shared/client/client.ts';
import type { Item, Session } from '../../shared/schemas/items.ts';
import type { AgentName } from '../../shared/schemas/settings.ts';
import { linesOf } from '../../shared/sessions/lines.ts';

const PART_SUFFIX = /_part-\w+$/;

export interface Part {
  traceId: string;
  /** The ids of the parts before it, oldest first. */
  earlier: string[];
}

/** The lines of a session's earlier parts. It holds only their hashes. */
export class KnownLines {
  readonly #hashes = new Set<string>();

  add(line: string): void {
    this.#hashes.add(hash('sha1', line, 'base64'));
  }

  has(line: string): boolean {
    return this.#hashes.has(hash('sha1', line, 'base64'));
  }
}

/** The id by which the agent knows the session of this part. */
export function sessionIdOf({ traceId }: Pick<Session, 'traceId'>): string {
  return traceId.replace(PART_SUFFIX, '');
}

/** The newest part of the session that a builder goes on with. No session from before a fresh start is. */
export function lastPart(
  { sessions, claims }: Pick<Item, 'sessions' | 'claims'>,
  agent?: AgentName,
): Session | undefined {
  const fresh = claims.findLastIndex((claim) => claim.fresh && claim.host !== undefined);
  const isSinceFreshStart = ({ claim, savedAt = '' }: Session): boolean =>
    claim === undefined
      ? savedAt >= (claims[fresh]?.createdAt ?? '')
      : claims.findIndex(({ id }) => id === claim) >= fresh;
  // A new session that the model never answered would hide the one before it.
  return sessions
    .filter(({ bytes, turns, continues }) => bytes > 0 && (turns > 0 || continues))
    .filter((one) => one.agent && one.agent === (agent ?? one.agent) && isSinceFreshStart(one))
    .sort((one, other) => (one.savedAt ?? '').localeCompare(other.savedAt ?? ''))
    .at(-1);
}

/** The ids of a part and those before it, oldest first. */
export function partsUpTo(sessions: Session[], last: string | undefined): string[] {
  const ids: string[] = [];
  for (
    let id = last;
    id !== undefined && !ids.includes(id);
    id = sessions.find(({ traceId }) => traceId === id)?.continues
  )
    ids.unshift(id);
  return ids;
}

/** The part that follows `last`. `author` tells it from one that somebody else begins at the same time. */
export function nextPart(sessions: Session[], last: Session, author: string): Part {
  return { traceId: `${sessionIdOf(last)}_part-${author}`, earlier: partsUpTo(sessions, last.traceId) };
}

/** The transcript that these parts make up. Each line is added to `known`. */
export async function* readParts(
  api: Client,
  item: number,
  ids: string[],
  known: KnownLines,
): AsyncGenerator<string> {
  for (const id of ids) {
    const bytes = await api.call('GET /v1/items/:item/sessions/:id/transcript', {
      params: { item, id },
      query: {},
    });
    for await (const raw of linesOf(bytes)) {
      const line = raw.toString().trim();
      known.add(line);
      yield `${line}\n`;
    }
  }
}

export async function linesOfParts(api: Client, item: number, ids: string[]): Promise<KnownLines> {
  const known = new KnownLines();
  for await (const _line of readParts(api, item, ids, known));
  return known;
}
