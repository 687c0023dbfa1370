import { headsOf } from '../../shared/claims/candidate.ts';
import { countAccepted } from '../../shared/evidence/acceptance.ts';
import { headline } from '../../shared/evidence/headline.ts';
import type { Claim } from '../../shared/schemas/claims.ts';
import type { Artifact, Item } from '../../shared/schemas/items.ts';
import { attachmentsOfItem } from '../store/attachments.ts';
import { blockersOf } from '../store/blockers.ts';
import { choicesOf } from '../store/choices.ts';
import { claimRequestOf, traceOf } from '../store/claims.ts';
import type { Db } from '../store/database.ts';
import { findingsOfItem } from '../store/evidence.ts';
import { readFactory } from '../store/factories.ts';
import { forgeProblemsOf } from '../store/forge-problems.ts';
import { onlineHosts } from '../store/hosts.ts';
import { criteriaOf, isMerged, issueOf, itemSummary, questionOf } from '../store/items.ts';
import { mergesOfItem, mergeView } from '../store/merges.ts';
import { patchesOfItem } from '../store/patches.ts';
import { pullRequestView } from '../store/pull-requests.ts';
import { queueStatusOf } from '../store/queue-places.ts';
import { stagesOfClaim } from '../store/stages.ts';
import type { ArtifactRow, ClaimRow, ItemRow } from '../store/tables.ts';
import type { Assessment } from './assess.ts';
import { costOfClaim, modelUseOf, readSpending } from './cost.ts';
import { isAtHeads, isOfCurrentBuild } from './facts.ts';
import { allClaims, type ItemRecords } from './item-records.ts';

export async function itemView(
  db: Db,
  { records, evidence, url }: Omit<Assessment, 'sources'>,
): Promise<Item> {
  const { item, claims, pulls, artifacts } = records;
  const patches = await patchesOfItem(db, item.id);
  const attachments = await attachmentsOfItem(db, item.id);
  const after = await blockersOf(db, item.id);
  const hasMerged = pulls.some(({ state }) => state === 'merged');
  const merges = hasMerged ? await mergesOfItem(db, item.id) : [];
  const problems = (await forgeProblemsOf(db, item.factory)).filter(({ repository }) =>
    [item, ...pulls].some((one) => one.repository === repository),
  );
  return {
    ...itemSummary(item, hasMerged && (await isMerged(db, item.id))),
    ...evidence,
    closed: item.state === 'closed' || undefined,
    accepted: countAccepted(evidence.rows) || undefined,
    after: after.length > 0 ? after : undefined,
    headline: headline(evidence),
    factory: (await readFactory(db, item.factory)).name,
    url,
    body: item.body,
    issue: issueOf(item),
    criteria: criteriaOf(item),
    criteriaByAgent: item.criteriaByAgent === 1,
    refactor: item.refactor === 1 || undefined,
    heads: headsOf(records.candidate),
    pullRequests: pulls.map(pullRequestView),
    merges: merges.length > 0 ? merges.map(mergeView) : undefined,
    ...(await queueStatusOf(db, item.id, pulls)),
    forgeProblems: problems.length > 0 ? problems : undefined,
    claims: await Promise.all(allClaims(records).map((claim) => claimView(db, item, claim))),
    ...(await readSpending(db, item.id, claims)),
    artifacts: artifacts.map((artifact) => artifactView(artifact, records)),
    attachments: attachments.length > 0 ? attachments : undefined,
    patches: patches.length > 0 ? patches : undefined,
    findings: await findingsOfItem(db, item.id),
  };
}

export async function claimView(db: Db, item: ItemRow, claim: ClaimRow): Promise<Claim> {
  const { id, queue, status, requestedBy, workflowId, createdAt } = claim;
  const stages = await stagesOfClaim(db, id);
  const choices = choicesOf(claim);
  const { fresh, only } = claimRequestOf(claim);
  const question = questionOf(item);
  const modelMs = modelUseOf(claim).build?.ms;
  return {
    id,
    item: item.number,
    queue,
    status,
    code: claim.code ?? undefined,
    reason: claim.reason ?? undefined,
    ranAgent: stages.some(({ name }) => name === 'command'),
    agent: claim.agent ?? undefined,
    fresh,
    reruns: only,
    question: question?.claim === id ? question : undefined,
    cancelledBy: claim.cancelledBy ?? undefined,
    keptFolder: claim.keptFolder ?? undefined,
    choices,
    cost: costOfClaim(claim),
    waitingFor:
      status === 'waiting'
        ? (claim.waitingFor ?? (await missingRunner(db, item, choices?.agent)))
        : (status === 'running' && (claim.waitingFor ?? modelUseOf(claim).waitingFor)) || undefined,
    requestedBy,
    host: claim.host ?? undefined,
    isolation: claim.isolation ?? undefined,
    workflowId,
    traceId: traceOf(claim)?.own.split('-')[1],
    modelSeconds: modelMs && modelMs / 1000,
    createdAt,
    endedAt: claim.endedAt ?? undefined,
    stages,
  };
}

/** Says what a claim that chose an agent waits for, when no runner that is online has that agent. */
async function missingRunner(db: Db, { factory }: ItemRow, agent?: string): Promise<string | undefined> {
  if (!agent || (await onlineHosts(db, factory)).some(({ agents }) => agents?.includes(agent)))
    return undefined;
  return `A runner that has ${agent}. None is online: set runner.${agent}.credentialFile on one, or cancel the claim.`;
}

export function artifactView(
  artifact: ArtifactRow,
  records: Pick<ItemRecords, 'item' | 'claims' | 'heads'>,
): Artifact {
  const { id, name, kind, mediaType, bytes, recorder, commitId } = artifact;
  const isProof = (): boolean =>
    criteriaOf(records.item).some((one) => one.id === artifact.criterion && one.proof === kind);
  return {
    id,
    name,
    kind,
    mediaType,
    bytes,
    for: artifact.criterion ?? undefined,
    caption: artifact.caption ?? undefined,
    commit: commitId ?? undefined,
    recorder,
    current:
      !artifact.outdated &&
      (isAtHeads(commitId, records.heads) || (isOfCurrentBuild(artifact, records) && !isProof())),
  };
}
