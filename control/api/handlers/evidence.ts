import type { RouteName } from '../../../shared/api/routes.ts';
import { Refusal } from '../../../shared/errors.ts';
import { RESERVED_EMIT_NAMES } from '../../../shared/policy/validator-file.ts';
import { MAX_ARTIFACT_BYTES } from '../../../shared/limits.ts';
import { repositoryOf } from '../../../shared/qualified-name.ts';
import { authorityOf, nameOf, recorderOf } from '../../accounts/identity.ts';
import { notePersonsResult } from '../../automations/requests.ts';
import { editItem } from '../../backlog/edit.ts';
import { artifactKindOf, mediaTypeOfUpload } from '../../evidence/artifact-kind.ts';
import { headsFor, isAtHeads } from '../../evidence/facts.ts';
import { commitToRecordAt, noteNewFacts } from '../../evidence/recording.ts';
import { artifactView } from '../../evidence/views.ts';
import { claimsOfItem } from '../../store/claims.ts';
import { findArtifact, insertArtifact, insertFindings, saveResult } from '../../store/evidence.ts';
import { headsOfItem } from '../../store/heads.ts';
import { criteriaOf, saveCriteria } from '../../store/items.ts';
import { notFound } from '../authorize.ts';
import { boundedBody } from '../bounded-body.ts';
import { rangeIn } from '../byte-range.ts';
import type { Handlers } from '../handler.ts';
import { storeUpload } from '../../uploads/files.ts';

export const evidenceHandlers: Handlers<
  Extract<
    RouteName,
    `${string} /v1/items/:item/${'results' | 'criteria' | 'findings' | `artifacts${string}`}`
  >
> = {
  'POST /v1/items/:item/results': async ({ services, key, item: known, body }) => {
    const { name, commit, ...report } = body;
    if (RESERVED_EMIT_NAMES.includes(name)) {
      throw new Refusal(
        400,
        'reserved_name',
        `"${name}" is a subcommand of "outerlayer emit". Choose another name.`,
      );
    }
    const recorder = recorderOf(key);
    const subject = (await commitToRecordAt(services, known, recorder, commit, repositoryOf(name))) ?? '';
    return async (tx, { item }) => {
      const heads = headsFor(name, await headsOfItem(tx, item.id));
      const repository = heads.find(({ head }) => head === subject)?.repository;
      await saveResult(tx, item, {
        name,
        recorder,
        subject,
        definition: null,
        report: { ...report, by: nameOf(key), ...(repository !== item.repository && { repository }) },
      });
      if (recorder === 'person')
        await notePersonsResult(tx, item, { author: nameOf(key), member: key.member }, body);
      await noteNewFacts(tx, item);
      // No warning is due for a build, whose pushes are read when its command ends, or for a person's fail, which
      // applies to every commit.
      const counts = recorder === 'item' || (recorder === 'person' && body.result === 'fail');
      if (counts || isAtHeads(subject, heads)) return {};
      return {
        warning: `${subject.slice(0, 7)} is no head of item ${item.number}, so the result counts only if that commit becomes one.`,
      };
    };
  },

  'POST /v1/items/:item/artifacts': async ({ services, key, item: known, query, body }) => {
    const recorder = recorderOf(key);
    const commitId = await commitToRecordAt(services, known, recorder, query.commit);
    const upload = await storeUpload(services, boundedBody(body, MAX_ARTIFACT_BYTES, 'An artifact'));
    const mediaType = await mediaTypeOfUpload(query.name, () =>
      services.blobs.read(upload.id, { start: 0, end: upload.bytes }),
    );
    return async (tx, { item }) => {
      const artifact = await insertArtifact(tx, item, {
        ...upload,
        name: query.name,
        kind: query.kind ?? artifactKindOf(mediaType),
        mediaType,
        criterion: query.for ?? null,
        caption: query.caption ?? null,
        commitId,
        claim: key.claim,
        recorder,
      });
      await noteNewFacts(tx, item);
      return artifactView(artifact, {
        item,
        claims: await claimsOfItem(tx, item.id),
        heads: await headsOfItem(tx, item.id),
      });
    };
  },

  'GET /v1/items/:item/artifacts/:id': async ({ services: { db, blobs }, item, params, query }) => {
    const artifact = await findArtifact(db, item.id, params.id);
    if (!artifact) throw notFound(`artifact ${params.id} of item ${item.number}`);
    if (artifact.removedAt !== null)
      throw new Refusal(410, 'removed', 'The artifact was removed for its age (control.keepDays).');
    return blobs.read(artifact.id, rangeIn(artifact.bytes, query));
  },

  'PUT /v1/items/:item/criteria':
    ({ key, body }) =>
    async (tx, { item }) => {
      const byAgent = recorderOf(key) === 'item';
      // CI runs the branch's code, so an agent could get hold of a CI key too.
      if (recorderOf(key) !== 'person' && criteriaOf(item).length > 0) {
        throw new Refusal(
          403,
          'criteria_exist',
          'The item has criteria, and only a member can change them. Ask one to.',
        );
      }
      if (recorderOf(key) === 'person' && item.state === 'open')
        await editItem(tx, item, body, authorityOf(key));
      await saveCriteria(tx, item, body.criteria, byAgent);
      await noteNewFacts(tx, item);
    },

  'POST /v1/items/:item/findings':
    ({ key, body }) =>
    async (tx, { item }) => {
      await insertFindings(tx, item, body.findings, recorderOf(key));
      await noteNewFacts(tx, item);
    },
};
