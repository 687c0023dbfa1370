import { buffer } from 'node:stream/consumers';
import type { sessionRoutes } from '../../../shared/api/session-routes.ts';
import { Refusal } from '../../../shared/errors.ts';
import { MAX_TRANSCRIPT_PIECE_BYTES } from '../../../shared/limits.ts';
import type { Recorder } from '../../../shared/schemas/evidence.ts';
import { recorderOf } from '../../accounts/identity.ts';
import { noteNewFacts } from '../../evidence/recording.ts';
import { readChunks } from '../../store/chunks.ts';
import type { Db } from '../../store/database.ts';
import { appendTranscript, findSession, readDigest, saveSession } from '../../store/sessions.ts';
import type { ItemRow, SessionRow } from '../../store/tables.ts';
import { notFound } from '../authorize.ts';
import { boundedBody } from '../bounded-body.ts';
import type { Handlers } from '../handler.ts';

export const sessionHandlers: Handlers<keyof typeof sessionRoutes> = {
  'PUT /v1/items/:item/sessions/:id':
    ({ key, params: { id }, body }) =>
    async (tx, { item }) => {
      const recorder = recorderOf(key);
      needRightToChange(await findSession(tx, item.id, id), recorder);
      await saveSession(tx, item, { ...body, traceId: id, recorder });
      // A build uploads for hours, which would fill the item's history. Its release evaluates again.
      if (recorder !== 'item') await noteNewFacts(tx, item);
      return {};
    },

  'GET /v1/items/:item/sessions/:id': async ({ services: { db }, item, params }) =>
    readDigest(db, await readSession(db, item, params.id)),

  'PUT /v1/items/:item/sessions/:id/transcript': async ({ key, params, query, body }) => {
    const data = await buffer(boundedBody(body, MAX_TRANSCRIPT_PIECE_BYTES, 'A piece of a transcript'));
    return async (tx, { item }) => {
      const session = await readSession(tx, item, params.id);
      needRightToChange(session, recorderOf(key));
      await appendTranscript(tx, session, { ...query, data });
      return {};
    };
  },

  'GET /v1/items/:item/sessions/:id/transcript': async ({ services: { db }, item, params }) => {
    const { id, bytes } = await readSession(db, item, params.id);
    return readChunks(db, id, 0, bytes);
  },
};

async function readSession(db: Db, item: ItemRow, traceId: string): Promise<SessionRow> {
  const session = await findSession(db, item.id, traceId);
  if (!session) throw notFound(`session ${traceId} of item ${item.number}`);
  return session;
}

function needRightToChange(session: SessionRow | undefined, recorder: Recorder): void {
  if (session?.recorder !== 'person' || recorder === 'person') return;
  throw new Refusal(
    403,
    'session_of_member',
    `A member synced the session ${session.traceId}, and a build cannot change it. Start a new session.`,
  );
}
