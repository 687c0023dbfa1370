import { MAX_BODY_LENGTH } from '../../shared/schemas/item-order.ts';
import { Refusal } from '../../shared/errors.ts';
import type { Services } from '../services.ts';
import type { NewItem } from '../store/new-items.ts';
import { readRepository } from '../store/repositories.ts';
import { readCriteria } from '../../shared/documents/criteria/read-criteria.ts';
import type { Criterion } from '../../shared/schemas/evidence.ts';
import { readBeforeFirstItem } from './first-read.ts';

type Request = Pick<NewItem, 'repository' | 'body' | 'criteria' | 'also'> & {
  title?: string | undefined;
  issue?: number | undefined;
};

/** Checks a request for a new item. If it names an issue, that supplies the text and criteria that are not given. */
export async function draftItem<Given extends Request>(
  services: Services,
  factory: string,
  request: Given,
): Promise<Omit<Given, 'title' | 'issue'> & Pick<NewItem, 'title' | 'issue'>> {
  const { title, issue, ...rest } = request;
  const repository = await readRepository(services.db, factory, request.repository);
  await readBeforeFirstItem(services, factory, [repository]);
  const also = new Set<string>();
  for (const name of request.also ?? []) also.add((await readRepository(services.db, factory, name)).name);
  const common = { ...rest, repository: repository.name, also: [...also] };
  if (issue !== undefined) {
    const read = await services.forges.of(repository).readIssue(repository, issue);
    const { title: issueTitle, body, ...reference } = read;
    if (!request.body && body.length > MAX_BODY_LENGTH) {
      throw new Refusal(
        400,
        'issue_too_long',
        `Issue ${issue} has ${body.length} characters, and an item takes ${MAX_BODY_LENGTH}. Shorten it, or pass --body-file.`,
      );
    }
    return {
      ...common,
      title: title ?? issueTitle,
      body: request.body || body,
      criteria: request.criteria.length > 0 ? request.criteria : criteriaIn(body, issue),
      issue: reference,
    };
  }
  if (title === undefined) throw new Refusal(400, 'bad_request', 'Expected a title or an issue. Give one.');
  return { ...common, title };
}

function criteriaIn(body: string, number: number): Criterion[] {
  const read = readCriteria(body, 'issue');
  if ('value' in read) return read.value;
  const [first] = read.problems.map(({ line, message }) => `line ${line}: ${message}`);
  throw new Refusal(400, 'bad_criteria', `Issue ${number}, ${first}. Edit the issue, or pass --criteria.`);
}
