import type { Priority } from '../../shared/priority.ts';
import type { Criterion } from '../../shared/schemas/evidence.ts';
import type { Issue } from '../../shared/schemas/items.ts';
import type { AgentChoices, Overrides } from '../../shared/schemas/settings.ts';
import { SIGNALS } from '../../shared/temporal/messages.ts';
import { claimWorkflowId } from '../../shared/temporal/names.ts';
import { tracer } from '../../shared/tracing/tracing.ts';
import { findBlockers, insertBlockers } from './blockers.ts';
import { choicesColumn, overDefaults } from './choices.ts';
import { newTrace, requestColumns } from './claims.ts';
import type { Tx } from './database.ts';
import { storeSearchText } from './item-search.ts';
import { itemId } from './items.ts';
import { storeListState } from './list-state.ts';
import type { Authority } from './members.ts';
import { queueFirstSignals } from './outbox.ts';
import { allRepositories } from './repositories.ts';
import type { ItemRow } from './tables.ts';
import { holdOf } from './turns.ts';
import { flag, newId, now } from './values.ts';

export interface NewItem {
  repository: string;
  title: string;
  body: string;
  criteria: Criterion[];
  issue?: Issue;
  automations: boolean;
  unattended?: boolean;
  refactor?: boolean;
  alone: boolean;
  also?: string[];
  overrides: Overrides;
  priority?: Priority | undefined;
  after?: number[];
  autoMerge?: Authority | undefined;
  batch?: string;
  schedule?: string | undefined;
}

/** `priority: urgent`, or the like with `/` or `-`, or the word alone. */
const PRIORITY_LABEL = /^(?:priority\W{1,3})?(urgent|low)(?:\Wpriority)?$/i;

/** Few enough for the databases' limits on parameters. */
const ROWS_AT_ONCE = 100;

export async function insertItem(tx: Tx, factory: string, item: NewItem): Promise<ItemRow> {
  const [row] = await insertItems(tx, factory, item, [item.repository]);
  return row as ItemRow;
}

/** The same item in each of these repositories, numbered in their order. */
export async function insertItems(
  tx: Tx,
  factory: string,
  { after = [], ...item }: Omit<NewItem, 'repository'>,
  repositories: string[],
): Promise<ItemRow[]> {
  const blockers = await findBlockers(tx, factory, after);
  const { lastItem } = await tx
    .updateTable('factories')
    .set((row) => ({ lastItem: row('lastItem', '+', repositories.length) }))
    .where('slug', '=', factory)
    .returning('lastItem')
    .executeTakeFirstOrThrow();
  const first = lastItem - repositories.length + 1;
  const rows = repositories.map((repository, at) => rowOf(factory, first + at, { ...item, repository }));
  for (const part of inParts(rows)) {
    await tx.insertInto('items').values(part).execute();
    await storeSearchText(tx, part);
  }
  for (const { id } of rows) await insertBlockers(tx, id, blockers);
  return rows;
}

/** Asks for the build of each of the items that one `insertItems` has made. It takes a few statements for a hundred. */
export async function insertFirstBuilds(
  tx: Tx,
  items: ItemRow[],
  maker: Authority,
  asked: AgentChoices,
): Promise<void> {
  const [first] = items;
  if (!first) return;
  const request = requestColumns({
    queue: 'build',
    runsAgent: true,
    automations: [],
    requestedBy: maker.by,
    requester: maker.member,
  });
  const common = {
    ...request,
    ordinal: 1,
    status: 'waiting',
    waitingFor: await holdOf(tx, first, request),
    createdAt: now(),
  } as const;
  const linked = new Map((await allRepositories(tx, first.factory)).map((one) => [one.name, one]));
  for (const part of inParts(items)) {
    const claims = part.map(({ id, factory, number, repository }) => ({
      ...common,
      id: newId(),
      item: id,
      trace: newTrace(),
      workflowId: claimWorkflowId({ factory, item: number }, 1),
      choices: choicesColumn(overDefaults(linked.get(repository), asked)),
    }));
    await tx.insertInto('claims').values(claims).execute();
    await storeListState(tx, ...part.map(({ id }) => id));
    await queueFirstSignals(tx, part, { name: SIGNALS.buildRequested });
  }
}

export function priorityOfLabels(labels: string[]): Priority {
  const named = labels.map((label) => PRIORITY_LABEL.exec(label)?.[1]?.toLowerCase());
  return named.includes('urgent') ? 'urgent' : named.includes('low') ? 'low' : 'normal';
}

function inParts(rows: ItemRow[]): ItemRow[][] {
  return Array.from({ length: Math.ceil(rows.length / ROWS_AT_ONCE) }, (_, at) =>
    rows.slice(at * ROWS_AT_ONCE, (at + 1) * ROWS_AT_ONCE),
  );
}

function rowOf(
  factory: string,
  number: number,
  { alone, also = [], ...item }: Omit<NewItem, 'after'>,
): ItemRow {
  const labelPriority = item.issue ? priorityOfLabels(item.issue.labels) : null;
  return {
    ...item,
    id: itemId({ factory, item: number }),
    factory,
    number,
    criteria: JSON.stringify(item.criteria),
    issue: item.issue ? JSON.stringify(item.issue) : null,
    criteriaByAgent: 0,
    automations: flag(item.automations),
    paused: null,
    unattended: flag(item.unattended ?? false),
    refactor: flag(
      item.refactor === true || (item.issue?.labels.some((label) => /^refactor$/i.test(label)) ?? false),
    ),
    priority: item.priority ?? labelPriority,
    labelPriority,
    autoMerge: item.autoMerge ? JSON.stringify(item.autoMerge) : null,
    batch: item.batch ?? null,
    schedule: item.schedule ?? null,
    unchanged: null,
    edition: null,
    question: null,
    answer: null,
    ignoresClaimScope: flag(alone || also.length > 0),
    otherRepositories: JSON.stringify(also),
    overrides: JSON.stringify(item.overrides),
    state: 'open',
    listState: 'not-built',
    revision: 0,
    hostWrites: null,
    verdict: 'waiting',
    accepted: null,
    cause: null,
    verdictRevision: 0,
    firstVerdict: null,
    mergedAt: null,
    askedAfter: 0,
    trace: tracer.current() ?? null,
    readAt: '',
    createdAt: now(),
  };
}
