import type { patchRoutes } from '../../../shared/api/patch-routes.ts';
import { hasEnded } from '../../../shared/claims/status.ts';
import { Refusal } from '../../../shared/errors.ts';
import { MAX_CHECKPOINT_BYTES, MAX_PATCH_BYTES } from '../../../shared/limits.ts';
import { readAsPack, readAsPatch, type Source } from '../../checkpoints/read.ts';
import { saveCheckpoint } from '../../checkpoints/save.ts';
import { notInClaim } from '../../claims/access.ts';
import { noteNewFacts } from '../../evidence/recording.ts';
import { observeToClaim } from '../../items/observe.ts';
import { refuseUnreadable } from '../../repositories/unreadable.ts';
import { repositoriesOfClaim, updateClaim } from '../../store/claims.ts';
import type { Db } from '../../store/database.ts';
import { headsOfItem } from '../../store/heads.ts';
import { checkpointOf, findPatch, patchesOfItem, savePatch } from '../../store/patches.ts';
import { readRepository } from '../../store/repositories.ts';
import { updateRows } from '../../store/rows.ts';
import type { ClaimRow, PatchRow } from '../../store/tables.ts';
import { commitUploadOrThrow } from '../../store/uploads.ts';
import { removeDiscardedBlobs, storeUpload } from '../../uploads/files.ts';
import { notFound } from '../authorize.ts';
import { boundedBody } from '../bounded-body.ts';
import type { Handlers } from '../handler.ts';

export const patchHandlers: Handlers<keyof typeof patchRoutes> = {
  'PUT /v1/claims/:claim/checkpoint': async ({ services, item: known, claim: { id }, query, body }) => {
    const repository = await heldRepository(services.db, id, query.repository ?? known.repository);
    if (query.commit && !query.from) throw new Refusal(400, 'bad_request', 'Expected "from" with "commit".');
    if (!query.after) await removeDiscardedBlobs(services);
    const pack = await storeUpload(services, boundedBody(body, MAX_CHECKPOINT_BYTES, 'A checkpoint'));
    return async (tx, { item, claim }) => {
      await saveCheckpoint(tx, { ...query, claim: id, repository }, pack);
      // A live claim's release evaluates the item anyway.
      if (hasEnded(claim)) await noteNewFacts(tx, item);
    };
  },

  'PUT /v1/claims/:claim/kept-folder':
    ({ body }) =>
    async (tx, { item, claim }) => {
      await updateClaim(tx, claim.id, { keptFolder: body.path });
      if (hasEnded(claim)) await noteNewFacts(tx, item);
    },

  'PUT /v1/claims/:claim/patch': async ({ services, item, claim: { id: claim }, query, body }) => {
    const repository = await heldRepository(services.db, claim, query.repository ?? item.repository);
    const upload = await storeUpload(services, boundedBody(body, MAX_PATCH_BYTES, 'A patch'));
    return async (tx) => {
      await commitUploadOrThrow(tx, upload.id);
      await savePatch(tx, {
        ...upload,
        claim,
        repository,
        leftOut: query.leftOut,
        checkpoint: null,
        settled: null,
      });
    };
  },

  'GET /v1/items/:item/branch': async ({ services, item, query }) => {
    const wanted = query.repository ?? item.repository;
    const { branches } = await observeToClaim(services, item).catch(refuseUnreadable);
    const observed = branches.find(
      ({ repository }) => repository.name.toLowerCase() === wanted.toLowerCase(),
    );
    if (!observed) throw notFound(`branch of item ${item.number} in ${wanted}`);
    const {
      repository: { name, url },
      branch,
      remote,
      found,
    } = observed;
    return {
      repository: name,
      url,
      branch,
      defaultBranch: remote.defaultBranch,
      isPushed: found.state === 'ahead',
    };
  },

  'GET /v1/items/:item/claims/:claim/patch': async ({ services, factory, item, claim, query }) => {
    const { db, blobs } = services;
    const patch = await readPatch(db, claim, query.repository ?? item.repository);
    const source = await sourceOf(db, factory, patch);
    if (!source) return blobs.read(patch.id, { start: 0, end: patch.bytes });
    const isSame = ({ repository }: { repository: string }): boolean => repository === patch.repository;
    const isCurrent = (await patchesOfItem(db, item.id)).some(
      (one) => one.current && one.claim === claim.id && isSame(one),
    );
    const head = isCurrent ? (await headsOfItem(db, item.id)).find(isSame)?.head : undefined;
    return readAsPatch(services, source, head).catch(refuseUnreadable);
  },

  'GET /v1/items/:item/claims/:claim/checkpoint': async ({ services, factory, item, claim, query }) => {
    const patch = await readPatch(services.db, claim, query.repository ?? item.repository);
    const source = await sourceOf(services.db, factory, patch);
    if (source?.checkpoint.commit !== query.commit)
      throw new Refusal(409, 'checkpoint_replaced', 'The build has saved newer work since. Try again.');
    return readAsPack(services, source).catch(refuseUnreadable);
  },

  'POST /v1/items/:item/claims/:claim/patch/settle':
    ({ body }) =>
    async (tx, { item, claim }) => {
      const patch = await readPatch(tx, claim, body.repository ?? item.repository);
      if (checkpointOf(patch)?.commit !== body.commit) return;
      await updateRows(tx, 'patches', { id: patch.id }, { settled: 1 });
      await noteNewFacts(tx, item);
    },
};

async function heldRepository(db: Db, claim: string, repository: string): Promise<string> {
  const held = await repositoriesOfClaim(db, claim);
  if (!held.some(({ name }) => name === repository)) throw notInClaim(repository, held);
  return repository;
}

async function readPatch(db: Db, claim: ClaimRow, repository: string): Promise<PatchRow> {
  const patch = await findPatch(db, claim.id, repository);
  if (!patch) throw notFound(`unpushed work in ${repository} from this claim`);
  return patch;
}

/** Undefined for an older version's patch, and where nothing was left. */
async function sourceOf(db: Db, factory: string, patch: PatchRow): Promise<Source | undefined> {
  const checkpoint = checkpointOf(patch);
  if (!checkpoint?.commit) return undefined;
  const repository = await readRepository(db, factory, patch.repository);
  return { repository, checkpoint: checkpoint as Source['checkpoint'] };
}
