/** What the form for a new item sends, as the API's requests or as a problem for each field. */
import { z } from 'zod';
import { itemRoutes } from '../../shared/api/item-routes.ts';
import { readCriteria } from '../../shared/documents/criteria/read-criteria.ts';
import { AgentChoices } from '../../shared/schemas/settings.ts';
import { readDollars } from './fields.ts';
import { describeIssues } from './plain-words.ts';

/** A browser sends each line break as CRLF. */
const Text = z
  .string()
  .transform((text) => text.replaceAll('\r\n', '\n'))
  .default('');

export const NewItemForm = z.object({
  repository: Text,
  title: Text,
  body: Text,
  criteria: Text,
  /** Present when its box is ticked. */
  build: z.string().optional(),
  refactor: z.string().optional(),
  agent: Text,
  model: Text,
  maxUsd: Text,
});
export type NewItemForm = z.infer<typeof NewItemForm>;
export type Problems = Partial<Record<keyof NewItemForm, string>>;

const NewItem = itemRoutes['POST /v1/items'].body;
/** A problem begins with the criterion's index in the list, which its line makes needless. */
const INDEX = /^\[\d+\](?:\.|: )/;

export function readNewItem(
  typed: NewItemForm,
): { problems: Problems } | { item: object; choices: AgentChoices } {
  const problems: Problems = {};
  const criteria = readCriteria(typed.criteria, 'form');
  if ('problems' in criteria)
    problems.criteria = criteria.problems
      .map(({ line, message }) => `Line ${line}: ${message.replace(INDEX, '')}.`)
      .join(' ');
  const { repository, title, body } = typed;
  const item = NewItem.safeParse({
    repository,
    title,
    body,
    criteria: 'value' in criteria ? criteria.value : [],
    refactor: typed.refactor !== undefined,
  });

  const limit = readDollars(typed.maxUsd);
  if (limit.problem !== undefined) problems.maxUsd = limit.problem;
  const chosen = {
    agent: typed.agent || undefined,
    model: typed.model.trim() || undefined,
    maxUsd: limit.usd ?? undefined,
  };
  const choices = AgentChoices.safeParse(chosen);
  if (typed.build === undefined && Object.values(chosen).some((value) => value !== undefined))
    problems.build = 'An agent, a model and a limit belong to a build. Tick this box, or clear them.';

  for (const issue of [item, choices].flatMap(({ error }) => error?.issues ?? []))
    problems[issue.path[0] as keyof NewItemForm] ??= describeIssues([issue], typed);
  return item.success && choices.success && Object.keys(problems).length === 0
    ? { item: item.data, choices: choices.data }
    : { problems };
}
