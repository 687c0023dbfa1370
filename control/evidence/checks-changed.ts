import { LRUCache } from 'lru-cache';
import { changedParts, fingerprintOf } from '../../shared/check-changes/compare.ts';
import { CHECKS_CHANGED } from '../../shared/evidence/acceptance.ts';
import type { Policy } from '../../shared/policy/policy.ts';
import type { ChangedPart, Row } from '../../shared/schemas/evidence.ts';
import type { Facts } from '../../shared/schemas/facts.ts';
import { counted, cut } from '../../shared/text.ts';
import type { Services } from '../services.ts';
import { byRepository, subjectOf } from '../store/heads.ts';
import { readRepository } from '../store/repositories.ts';
import { checkingOf, SET_UP_ALONE, subjectOfChecking } from './checking.ts';
import { claimFact } from './facts.ts';
import type { ItemRecords } from './item-records.ts';
import { fromMirror } from './sources.ts';

const MAX_LISTED = 200;
const MAX_ID_LENGTH = 300;

/** By commits and commands, which decide the result. */
const traced = new LRUCache<string, ChangedPart[]>({ max: 2000 });

/** What the item's heads alter of how they are checked. A head with no pull request counts, since a claim continues it. */
export async function readCheckChanges(
  services: Services,
  { item, heads }: ItemRecords,
  policy: Policy,
  facts: Facts,
): Promise<ChangedPart[]> {
  const changes = heads.map(async ({ repository: name, base, head }) => {
    const isOwn = name === item.repository;
    const checking = isOwn ? checkingOf(policy, facts) : SET_UP_ALONE;
    const key = JSON.stringify([base, head, checking]);
    let parts = traced.get(key);
    if (!parts) {
      const repository = await readRepository(services.db, item.factory, name);
      const mirror = await services.mirrors.of(repository);
      const trace = (): Promise<ChangedPart[]> =>
        changedParts(mirror, base, head, subjectOfChecking(checking));
      parts = bounded(await fromMirror(services, repository, trace));
      traced.set(key, parts);
    }
    return isOwn ? parts : parts.map((part) => ({ ...part, id: `${name}: ${part.id}` }));
  });
  return (await Promise.all(changes)).flat();
}

/** The row that keeps a change from quietly altering its own checks. `changes` is null when they cannot be read. */
export function checksChangedRows(records: ItemRecords, changes: ChangedPart[] | null): Row[] {
  const row = {
    id: CHECKS_CHANGED,
    level: 'warn',
    text: 'The change leaves its own checks as they are',
  } as const;
  if (!changes) {
    const state = claimFact(records.claims) === 'live' ? 'waiting' : 'fail';
    const reason = 'A repository of the item does not answer, so what the change touches is unknown.';
    return [{ ...row, state, code: 'unreadable', reason }];
  }
  const byId = new Map([...withheldFor(records), ...changes].map((part) => [part.id, part]));
  if (byId.size === 0) return [];
  const reason = `It alters ${counted(byId.size, 'thing')} that its checks run through, so they may prove less than they did.`;
  const items = Array.from(byId.values(), (part) => ({ ...part, result: 'fail' as const }));
  return [{ ...row, state: 'fail', reason, items }];
}

/** The changes for which a runner kept `setupSecrets` from a set-up at these heads, which then failed. */
function withheldFor({ results, heads }: ItemRecords): ChangedPart[] {
  const subject = subjectOf(byRepository(heads));
  const result = results.find((one) => one.name === CHECKS_CHANGED && one.subject === subject);
  return result ? (JSON.parse(result.report) as { items: ChangedPart[] }).items : [];
}

/** The last entry of a long list stands for all the rest, so that an acceptance still covers each. */
function bounded(parts: ChangedPart[]): ChangedPart[] {
  const listed = parts.slice(0, MAX_LISTED).map((part) => ({ ...part, id: cut(part.id, MAX_ID_LENGTH) }));
  const rest = parts.slice(MAX_LISTED);
  if (rest.length === 0) return listed;
  const id = `${rest.length} more`;
  return [
    ...listed,
    { id, reason: 'Read them in the diff.', fingerprint: fingerprintOf(id, JSON.stringify(rest)) },
  ];
}
