import type { sessionRoutes } from '../../../shared/api/session-routes.ts';
import { hasEnded } from '../../../shared/claims/status.ts';
import { Refusal } from '../../../shared/errors.ts';
import { MAX_TRANSCRIPT_PIECE_BYTES } from '../../../shared/limits.ts';
import type { Recorder } from '../../../shared/schemas/evidence.ts';
import { recorderOf } from '../../accounts/identity.ts';
import { noteNewFacts } from '../../evidence/recording.ts';
import { claimsOfItem } from '../../store/claims.ts';
import type { Db, Tx } from '../../store/database.ts';
import { findSession, readDigest, saveSession } from '../../store/sessions.ts';
import type { ClaimRow, ItemRow, SessionRow } from '../../store/tables.ts';
import { claimEnded, notFound } from '../authorize.ts';
import { wholeBody } from '../bounded-body.ts';
import { rangeIn } from '../byte-range.ts';
import type { Call, Handlers } from '../handler.ts';
import { appendTranscript, transcriptKey } from '../../uploads/transcripts.ts';

export const sessionHandlers: Handlers<keyof typeof sessionRoutes> = {
  'PUT /v1/items/:item/sessions/:id':
    ({ key, params: { id }, body }) =>
    (tx, { item }) =>
      link(tx, item, { ...body, traceId: id, recorder: recorderOf(key) }),

  'PUT /v1/claims/:claim/sessions/:id':
    ({ params: { id }, body }) =>
    async (tx, { item, claim }) => {
      await refuseIfSuperseded(tx, claim);
      await link(tx, item, { ...body, traceId: id, recorder: 'item' });
      if (hasEnded(claim)) await noteNewFacts(tx, item);
    },

  'GET /v1/items/:item/sessions/:id': async ({ services: { db }, item, params }) =>
    readDigest(db, await readSession(db, item, params.id)),

  'PUT /v1/items/:item/sessions/:id/transcript': (call) => append(call, recorderOf(call.key)),

  'PUT /v1/claims/:claim/sessions/:id/transcript': async (call) => {
    await refuseIfSuperseded(call.services.db, call.claim);
    return append(call, 'item');
  },

  'GET /v1/items/:item/sessions/:id/transcript': async ({ services: { db, blobs }, item, params, query }) => {
    const session = await readSession(db, item, params.id);
    return blobs.read(transcriptKey(session), rangeIn(session.bytes, query));
  },
};

async function link(tx: Tx, item: ItemRow, session: Parameters<typeof saveSession>[2]): Promise<void> {
  requireRightToChange(await findSession(tx, item.id, session.traceId), session.recorder);
  await saveSession(tx, item, session);
  // A build uploads for hours, and a signal for each upload would fill the workflow's history. Its release
  // evaluates the item anyway.
  if (session.recorder !== 'item') await noteNewFacts(tx, item);
}

async function append(
  {
    services,
    item,
    params,
    query,
    body,
  }: Call<'PUT /v1/items/:item/sessions/:id/transcript' | 'PUT /v1/claims/:claim/sessions/:id/transcript'>,
  recorder: Recorder,
): Promise<(tx: Tx) => Promise<void>> {
  const data = await wholeBody(body, MAX_TRANSCRIPT_PIECE_BYTES, 'A piece of a transcript');
  const readWritable = async (db: Db): Promise<SessionRow> => {
    const session = await readSession(db, item, params.id);
    requireRightToChange(session, recorder);
    return session;
  };
  const commit = await appendTranscript(services, await readWritable(services.db), { ...query, data });
  return async (tx) => commit(tx, await readWritable(tx));
}

/** A later agent has gone on with the session as it was then. */
async function refuseIfSuperseded(db: Db, claim: ClaimRow): Promise<void> {
  if (!hasEnded(claim)) return;
  const later = (await claimsOfItem(db, claim.item)).filter(({ ordinal }) => ordinal > claim.ordinal);
  if (later.some(({ runsAgent, host }) => runsAgent === 1 && host !== null)) throw claimEnded(409);
}

async function readSession(db: Db, item: ItemRow, traceId: string): Promise<SessionRow> {
  const session = await findSession(db, item.id, traceId);
  if (!session) throw notFound(`session ${traceId} of item ${item.number}`);
  return session;
}

function requireRightToChange(session: SessionRow | undefined, recorder: Recorder): void {
  if (session?.recorder !== 'person' || recorder === 'person') return;
  throw new Refusal(
    403,
    'session_of_member',
    `A member synced the session ${session.traceId}, and a build cannot change it. Start a new session.`,
  );
}
