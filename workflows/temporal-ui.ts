/** What a workflow shows of itself in the Temporal UI. */
import { defineSearchAttributeKey, type SearchAttributePair } from '@temporalio/common';
import { setCurrentDetails, upsertSearchAttributes, workflowInfo } from '@temporalio/workflow';
import { AWAITING_ANSWER } from '../shared/claims/reason.ts';
import { queueStateText } from '../shared/evidence/merge-queue.ts';
import type { ClaimInput, ItemRef, QueueOutline, QueueRef } from '../shared/temporal/contracts.ts';
import { SEARCH_ATTRIBUTES, type SearchAttributeValues } from '../shared/temporal/search-attributes.ts';

/** The SDK spells the types differently from the server. */
const SDK_TYPES = { Keyword: 'KEYWORD', Int: 'INT', KeywordList: 'KEYWORD_LIST' } as const;

export function itemAttributes({ factory, item }: ItemRef): SearchAttributePair[] {
  return pairsOf({ Factory: factory, Item: item });
}

export function claimAttributes(input: ClaimInput): SearchAttributePair[] {
  return [...itemAttributes(input), ...pairsOf({ Repository: input.repositories, Stage: 'assign' })];
}

export function setAttributes(values: SearchAttributeValues): void {
  upsertSearchAttributes(pairsOf(values));
}

function pairsOf(values: SearchAttributeValues): SearchAttributePair[] {
  return Object.entries(values).map(([name, value]) => {
    const type = SDK_TYPES[SEARCH_ATTRIBUTES[name as keyof SearchAttributeValues]];
    return { key: defineSearchAttributeKey(name, type), value } as SearchAttributePair;
  });
}

/** The details are Markdown, and cost no history. Names go in code spans, where they stay text. */
export function showClaim(
  { item, itemUrl, queue, repositories, requestedBy }: ClaimInput,
  {
    stage,
    host,
    outcome,
    heldFor,
  }: { stage: string } & Record<'host' | 'outcome' | 'heldFor', string | undefined>,
  snapshots: ReadonlyMap<string, string>,
): void {
  const noHost = ['assign', 'held'].includes(stage) ? 'none yet' : 'none, since no runner took it';
  setCurrentDetails(
    [
      `- This ${queue} is of [item ${item}](${itemUrl}) in ${repositories.map(code).join(', ')}, for ${code(requestedBy)}`,
      `- Stage: ${code(stage)}`,
      ...(heldFor === undefined ? [] : [`- Waits for: ${code(heldFor)}`]),
      ...(outcome === undefined ? [] : [`- Outcome: ${code(outcome)}`]),
      `- Host: ${host === undefined ? noHost : code(host)}`,
      ...Array.from(snapshots, ([kind, text]) => `- Snapshot (${kind}): ${code(text)}`),
    ].join('\n'),
  );
}

/** `itemUrl` is given while the item's agent waits for an answer. Its `Stage` then says so, and it has none otherwise. */
export function showWaitForAnswer({ item }: ItemRef, itemUrl: string | undefined): void {
  const key = defineSearchAttributeKey('Stage', 'KEYWORD');
  const value = itemUrl === undefined ? null : AWAITING_ANSWER;
  if ((workflowInfo().typedSearchAttributes.get(key) ?? null) !== value)
    upsertSearchAttributes([{ key, value }]);
  setCurrentDetails(
    itemUrl ? `The agent of [item ${item}](${itemUrl}) waits for a member to answer its question.` : '',
  );
}

export function showQueue({ repository, branch }: QueueRef, { length, front }: QueueOutline): void {
  const more = length - front.length;
  setCurrentDetails(
    [
      `The merge queue of ${code(branch)} in ${code(repository)}${length > 0 ? ':' : ' is empty.'}\n`,
      ...front.map((one, at) => `${at + 1}. [Item ${one.item}](${one.url}): ${queueStateText(one)}`),
      ...(more > 0 ? [`\n${more} more wait behind these.`] : []),
    ].join('\n'),
  );
}

function code(text: string): string {
  return `\`${text.replaceAll('`', "'")}\``;
}
