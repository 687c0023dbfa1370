import { MAX_LOG_CHUNK_BYTES, type runnerRoutes } from '../../../shared/api/runner-routes.ts';
import { headsOf } from '../../../shared/claims/candidate.ts';
import { excerpt } from '../../../shared/documents/problem.ts';
import { Refusal } from '../../../shared/errors.ts';
import { CHECKS_CHANGED } from '../../../shared/evidence/acceptance.ts';
import { MAX_HELD_MS, MAX_PROOFS_CAUSE_LENGTH } from '../../../shared/limits.ts';
import { qualified } from '../../../shared/qualified-name.ts';
import { Plan } from '../../../shared/schemas/claims.ts';
import type { Overrides } from '../../../shared/schemas/settings.ts';
import { permissionsOf } from '../../accounts/permissions.ts';
import { askToWait, checkAccess } from '../../claims/access.ts';
import { auditAccess } from '../../claims/audit.ts';
import { assess } from '../../evidence/assess.ts';
import { offerForAcceptance } from '../../evidence/checks-changed.ts';
import { outlinePolicy } from '../../evidence/policy-outline.ts';
import { fromMirror, governingCommit } from '../../evidence/sources.ts';
import { itemView } from '../../evidence/views.ts';
import { readContextFiles } from '../../repositories/governed-context.ts';
import { acceptancesOfItem } from '../../store/acceptances.ts';
import { plannedDefinition } from '../../stages/plans.ts';
import { choicesOf } from '../../store/choices.ts';
import {
  claimRequestOf,
  hasItemsAhead,
  isLive,
  planOf,
  readClaim,
  repositoriesOfClaim,
  updateClaim,
  type StoredPlan,
} from '../../store/claims.ts';
import type { Tx } from '../../store/database.ts';
import { saveClaimResult, type Report } from '../../store/evidence.ts';
import { findGoverning } from '../../store/governing.ts';
import { revisionForHost } from '../../store/items.ts';
import { groupReports, saveGroupReport } from '../../store/judgements.ts';
import { insertKey, revokeKeys } from '../../store/keys.ts';
import { linkedRepositories, readRepository } from '../../store/repositories.ts';
import { saveStage } from '../../store/stages.ts';
import type { ClaimRow, ItemRow } from '../../store/tables.ts';
import { now } from '../../store/values.ts';
import { appendLog } from '../../uploads/logs.ts';
import { claimEnded, notFound } from '../authorize.ts';
import { wholeBody } from '../bounded-body.ts';
import { costOfClaim } from '../../evidence/cost.ts';
import { costColumns } from '../../store/budget.ts';
import type { Handlers } from '../handler.ts';

export const runnerHandlers: Handlers<keyof typeof runnerRoutes> = {
  'GET /v1/claims/:claim': async ({ services, factory, item, claim }) => {
    const repositories = await repositoriesOfClaim(services.db, claim.id);
    const [primary] = repositories;
    const hints =
      primary &&
      (await readRepository(services.db, factory, primary.name)
        .then((origin) => services.mirrors.setUpHints(origin, primary.base))
        // If our mirror cannot be read, the runner checks in its own.
        .catch(() => ({ mayHaveRecipe: true, mayPrepare: true })));
    return {
      claim: claim.id,
      factory,
      item: item.number,
      queue: claim.queue,
      runsAgent: claim.runsAgent === 1,
      repositories,
      mergedIn: Object.keys(claimRequestOf(claim).merge?.recipes ?? {}),
      hasItemsAhead: hasItemsAhead(claim),
      leftOut: JSON.parse(claim.leftOut ?? '[]') as string[],
      linked: await linkedRepositories(services.db, factory),
      isGoverned: (await findGoverning(services.db, factory))?.name === claim.governingRepository,
      mayHaveRecipe: false,
      mayPrepare: true,
      ...hints,
      unattended: item.unattended === 1 || undefined,
      overrides: services.embedded ? (JSON.parse(item.overrides) as Overrides) : {},
      choices: choicesOf(claim),
      keyExpiresAt: claim.keyExpiresAt ?? now(),
    };
  },

  'GET /v1/claims/:claim/revision': async ({ services, item, claim, query: { after } }) => ({
    revision:
      revisionForHost(item) > after
        ? revisionForHost(item)
        : await services.revisions.next(item.id, after, MAX_HELD_MS),
    keyExpiresAt: claim.keyExpiresAt ?? now(),
  }),

  'GET /v1/claims/:claim/item': async ({ services, item }) =>
    itemView(services.db, await assess(services, item.id)),

  'POST /v1/claims/:claim/key':
    ({ factory, claim }) =>
    async (tx) => {
      await revokeKeys(tx, { claim: claim.id });
      const name = `${claim.queue} ${claim.ordinal}`;
      const { secret } = await insertKey(tx, {
        kind: 'item',
        name,
        factory,
        claim: claim.id,
        permissions: permissionsOf('item'),
      });
      return { secret };
    },

  'POST /v1/claims/:claim/access': async ({ services: { db, forges }, key, factory, claim: known, body }) => {
    await checkAccess(db, factory, known, body);
    const repository = await readRepository(db, factory, body.repository);
    const access = await forges.of(repository).access(repository, body.kind).catch(askToWait);
    return async (tx, { claim }) => {
      await checkAccess(tx, factory, claim, body);
      await auditAccess(tx, { ...body, key, claim: claim.id });
      return access;
    };
  },

  'PUT /v1/claims/:claim/isolation':
    ({ body }) =>
    async (tx, { claim }) => {
      await updateClaim(tx, claim.id, body);
    },

  'POST /v1/claims/:claim/stages':
    ({ body }) =>
    (tx, { item, claim }) =>
      saveStage(tx, item, claim.id, body),

  'PUT /v1/claims/:claim/logs/:name': async ({ services, params, query, body }) => {
    const mayTakeLong = !body.complete;
    const data = await wholeBody(body, MAX_LOG_CHUNK_BYTES, 'A piece of a log');
    if (mayTakeLong && !isLive(await readClaim(services.db, params.claim))) throw claimEnded(409);
    const commit = await appendLog(services, { ...params, offset: query.offset, data });
    if (!commit) return {};
    return (tx, { item }) => commit(tx, item);
  },

  'GET /v1/claims/:claim/plan': async ({ claim }) => {
    const plan = Plan.parse(fixedPlan(claim));
    // A supervisor that was started before an upgrade may know only the heads.
    return { ...plan, heads: headsOf(plan.candidate) };
  },

  'PUT /v1/claims/:claim/proofs-cause':
    ({ body }) =>
    async (tx, { claim }) => {
      await updateClaim(tx, claim.id, { proofsCause: excerpt(body.cause, MAX_PROOFS_CAUSE_LENGTH) });
    },

  'PUT /v1/claims/:claim/set-up-failure':
    ({ body }) =>
    async (tx, { claim }) => {
      await updateClaim(tx, claim.id, { setUpFailure: JSON.stringify(body) });
    },

  'PUT /v1/claims/:claim/results/:name':
    ({ params: { name }, body }) =>
    (tx, { item, claim }) =>
      savePlannedResult(tx, item, claim, name, body),

  'PUT /v1/claims/:claim/model-use':
    ({ body }) =>
    async (tx, { claim }) => {
      const spending = JSON.stringify(body);
      const usd = costOfClaim({ ...claim, spending })?.usd ?? 0;
      await updateClaim(tx, claim.id, { spending, ...costColumns(claim, usd) });
    },

  'PUT /v1/claims/:claim/tests':
    ({ body: { repository, rows, passedFiles } }) =>
    async (tx, { item, claim }) => {
      for (const [id, result] of Object.entries(rows)) {
        const report = { ...result, ...(id === 'tests:pass' && { passedFiles }) };
        await savePlannedResult(tx, item, claim, qualified(repository, id), report);
      }
    },

  'GET /v1/claims/:claim/policy': ({ services, item, claim }) => outlinePolicy(services, item, claim),

  'GET /v1/claims/:claim/context': async ({ services, item, claim }) => {
    const { repository, commit } = await governingCommit(services.db, item, claim);
    const mirror = await services.mirrors.of(repository);
    const files = await fromMirror(services, repository, () => readContextFiles(mirror, commit));
    return { repository: repository.name, commit, files };
  },

  'POST /v1/claims/:claim/judges/:name/groups':
    ({ params: { name }, body }) =>
    async (tx, { claim }) => {
      if (!planOf(claim)?.judges.some((judge) => judge.name === name))
        throw notFound(`judge ${name} in the claim's plan`);
      await saveGroupReport(tx, claim.id, name, body);
      const [waitingFor = null] = (await groupReports(tx, claim.id, name)).flatMap(({ outcome }) =>
        outcome.status === 'waiting' ? `Model quota for ${name}. ${outcome.reason}` : [],
      );
      await updateClaim(tx, claim.id, { waitingFor });
    },

  'GET /v1/claims/:claim/accepted-changes': async ({ services, item }) => ({
    fingerprints: (await acceptancesOfItem(services.db, item.id)).flatMap(({ row, fingerprint }) =>
      row === CHECKS_CHANGED ? (fingerprint ?? []) : [],
    ),
  }),

  'POST /v1/claims/:claim/changes-to-accept':
    ({ body }) =>
    async (tx, { item, claim }) => {
      // The changes may be those of an item ahead in the merge queue.
      if (!hasItemsAhead(claim)) await offerForAcceptance(tx, item, body.changes);
    },
};

function savePlannedResult(
  tx: Tx,
  item: ItemRow,
  claim: ClaimRow,
  name: string,
  report: Report,
): Promise<void> {
  const plan = fixedPlan(claim);
  const definition = plannedDefinition(plan, name);
  if (definition === undefined)
    throw new Refusal(
      409,
      'check_not_planned',
      `The claim's plan has no check "${name}". Read the plan again.`,
    );
  return saveClaimResult(tx, item, claim, { name, candidate: plan.candidate, definition, report });
}

function fixedPlan(claim: ClaimRow): StoredPlan {
  const plan = planOf(claim);
  if (plan) return plan;
  throw new Refusal(
    409,
    'heads_not_fixed',
    'The claim has no plan until its command has ended. Ask again then.',
  );
}
