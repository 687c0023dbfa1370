/** What the forms that make or edit work send, as the API's requests or as a problem for each field. */
import { z } from 'zod';
import { readCriteria } from '../../../shared/documents/criteria/read-criteria.ts';
import type { Problem } from '../../../shared/documents/problem.ts';
import { RepositoryName } from '../../../shared/schemas/accounts.ts';
import { CommonOrder, RepositoryGlob } from '../../../shared/schemas/item-order.ts';
import { cut } from '../../../shared/text.ts';
import { readDollars } from '../fields.ts';
import { describeIssues } from '../plain-words.ts';

/** A browser sends each line break as CRLF. */
const Text = z
  .string()
  .transform((text) => text.replaceAll('\r\n', '\n'))
  .default('');
/** Present when its box is ticked. */
const Box = z.string().optional();

export const OrderForm = z.object({
  repository: Text,
  each: Text,
  title: Text,
  body: Text,
  criteria: Text,
  refactor: Box,
  priority: Text,
  after: Text,
  autoMerge: Box,
  build: Box,
  agent: Text,
  model: Text,
  maxUsd: Text,
  name: Text,
  cron: Text,
  timeZone: Text,
});
export type OrderForm = z.infer<typeof OrderForm>;
export type Problems = Partial<Record<keyof OrderForm, string>>;

type Read<Value> = { problems: Problems } | { value: Value };

/** A problem begins with the criterion's index in the list, which its line makes needless. */
const INDEX = /^\[\d+\](?:\.|: )/;

export function readOrder(typed: OrderForm): Read<CommonOrder> {
  const problems: Problems = {};
  const criteria = readCriteria(typed.criteria, 'form');
  if ('problems' in criteria) problems.criteria = criteriaProblem(criteria.problems);
  const after = typed.after
    .normalize('NFKC')
    .split(/[\s,;]+/)
    .filter(Boolean);
  const odd = after.find((word) => !/^#?[1-9]\d{0,8}$/.test(word));
  if (odd) problems.after = `"${cut(odd, 40)}" is not an item's number. Type numbers such as 12, 15.`;
  const limit = readDollars(typed.maxUsd);
  if (limit.problem !== undefined) problems.maxUsd = limit.problem;
  const choices = {
    agent: typed.agent || undefined,
    model: typed.model.trim() || undefined,
    maxUsd: limit.usd ?? undefined,
  };
  if (typed.build === undefined && Object.values(choices).some((value) => value !== undefined))
    problems.build = 'An agent, a model and a limit belong to a build. Tick this box, or clear them.';

  const order = CommonOrder.safeParse({
    title: typed.title,
    body: typed.body,
    criteria: 'value' in criteria ? criteria.value : [],
    refactor: typed.refactor !== undefined,
    priority: typed.priority || undefined,
    after: after.map((word) => Number(word.replace('#', ''))),
    autoMerge: typed.autoMerge !== undefined,
    build: typed.build !== undefined,
    choices,
  });
  for (const issue of order.error?.issues ?? [])
    problems[issue.path[issue.path[0] === 'choices' ? 1 : 0] as keyof OrderForm] ??= describeIssues(
      [issue],
      typed,
    );
  return order.success && Object.keys(problems).length === 0 ? { value: order.data } : { problems };
}

/** The order with its place: one repository, or each that matches. */
export function readPlacedOrder(
  typed: OrderForm,
): Read<CommonOrder & ({ repository: string } | { each: string })> {
  const order = readOrder(typed);
  const isBatch = typed.each.trim() !== '';
  const place = isBatch
    ? z.object({ each: RepositoryGlob }).safeParse(typed)
    : z.object({ repository: RepositoryName }).safeParse(typed);
  if ('value' in order && place.success) return { value: { ...order.value, ...place.data } };
  const own = isBatch
    ? { each: describeIssues(place.error?.issues ?? [], typed) }
    : { repository: 'Choose a repository, or type a pattern.' };
  return { problems: { ...('problems' in order && order.problems), ...(!place.success && own) } };
}

export function criteriaProblem(problems: Problem[]): string {
  return problems.map(({ line, message }) => `Line ${line}: ${message.replace(INDEX, '')}.`).join(' ');
}
