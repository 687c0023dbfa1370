/** Which failures a member can accept, and what an acceptance does to a row. */
import { unqualified } from '../qualified-name.ts';
import type { Candidate } from '../schemas/claims.ts';
import type { Row, RowItem } from '../schemas/evidence.ts';
import { BUILD_OUTCOME } from './build-outcome.ts';
import { isSameMessage } from './same-message.ts';
import { isTestRow, TESTS_FAILED } from './test-rows.ts';

export const CHECKS_CHANGED = 'checks:changed';

/** The rows that can be accepted by their id. In any other, a member names each test or criterion. */
const ACCEPTED_BY_ID = ['tests:kept', 'tests:new', 'tests:mutants', BUILD_OUTCOME, CHECKS_CHANGED];

/** One failing item of a row, or a row whose items do not explain why it fails. */
export interface RowFailure {
  row: string;
  /** The item's id, or the row's. */
  name: string;
  /** Tells apart tests that share a name. */
  title?: string | undefined;
  message?: string | undefined;
  fingerprint?: string | undefined;
}

export interface Acceptance extends RowFailure {
  by: string;
  reason: string;
  /** Where the member saw the failure. The acceptance holds wherever the failure is the same. */
  candidate?: Candidate;
}

/** The part of a row that says how it fails. */
type Failing = Pick<
  Row,
  'id' | 'state' | 'code' | 'reason' | 'items' | 'fingerprint' | 'acceptance' | 'failsOnBase'
>;

/** What `work accept <name>` covers in these rows, whether or not it is accepted already. */
export function failuresNamed(rows: Row[], name: string): RowFailure[] {
  return failuresByName(rows).get(name) ?? [];
}

export function failuresByName(rows: Row[]): Map<string, RowFailure[]> {
  const byName = new Map<string, RowFailure[]>();
  for (const failure of rows.flatMap(failuresOf)) {
    const { name, row } = failure;
    for (const key of new Set([name, ACCEPTED_BY_ID.includes(unqualified(row)) ? row : name])) {
      if (!byName.get(key)?.push(failure)) byName.set(key, [failure]);
    }
  }
  return byName;
}

/** A row is accepted once each of its failures is. */
export function withAcceptances<One extends Failing>(row: One, acceptances: Acceptance[]): One {
  if (row.state !== 'fail' || acceptances.length === 0) return row;
  const acceptanceFor = (failure: RowFailure | undefined): Row['acceptance'] => {
    const found = failure && acceptanceOf(failure, acceptances);
    return found && { by: found.by, reason: found.reason };
  };
  const isItemised = failsByItems(row);
  const whole = isItemised ? undefined : acceptanceFor(failuresOf(row)[0]);
  if (!isItemised && !whole) return row;
  const items = row.items?.map((item): RowItem => {
    if (item.result !== 'fail') return item;
    if (whole) return { ...item, result: 'accepted' };
    const acceptance = acceptanceFor(itemFailure(row, item));
    return acceptance ? { ...item, result: 'accepted', acceptance } : item;
  });
  const left = items?.filter(({ result }) => result === 'fail') ?? [];
  const state = left.length > 0 ? 'fail' : 'accepted';
  const failsOnBase =
    (left.length > 0 && left.every((item) => row.failsOnBase ?? item.failsOnBase)) || undefined;
  return { ...row, state, failsOnBase, ...(items && { items }), ...(whole && { acceptance: whole }) };
}

/** A fingerprint identifies a failure in any row. A message does so only in its own. */
export function acceptanceOf(failure: RowFailure, acceptances: Acceptance[]): Acceptance | undefined {
  const { row, name, title = '', message = '', fingerprint } = failure;
  return acceptances.find(
    (one) =>
      one.name === name &&
      one.fingerprint === fingerprint &&
      (fingerprint !== undefined ||
        (one.row === row &&
          isSameMessage(one.title ?? '', title) &&
          isSameMessage(one.message ?? '', message))),
  );
}

/** A test or a criterion that is accepted in several rows counts once. */
export function countAccepted(rows: Row[]): number {
  const accepted = rows.flatMap((row) => [row, ...(row.items ?? [])]).filter(({ acceptance }) => acceptance);
  return new Set(accepted.map(({ id }) => id)).size;
}

export function acceptanceText({ by, reason }: NonNullable<Row['acceptance']>): string {
  return `Accepted by ${by}: ${reason}`;
}

function failuresOf(row: Failing): RowFailure[] {
  const { id, state, code, reason: message, fingerprint } = row;
  if (state !== 'fail' && state !== 'accepted') return [];
  if (failsByItems(row)) return failingItems(row).map((item) => itemFailure(row, item));
  // A row of the tests with no code has no result at these heads. Of a build, only unfinished work can be kept.
  const isAcceptable =
    ACCEPTED_BY_ID.includes(unqualified(id)) && (fingerprint ?? (isTestRow(id) ? code : undefined));
  return isAcceptable ? [{ row: id, name: id, message, fingerprint }] : [];
}

/** Whether the failing items are the whole cause, and can each be accepted. Those of a host check's command cannot. */
function failsByItems(row: Failing): boolean {
  const failing = failingItems(row);
  if (failing.length === 0) return false;
  if (isTestRow(row.id)) return row.code === TESTS_FAILED;
  return row.id === CHECKS_CHANGED || failing.every(({ fingerprint }) => fingerprint !== undefined);
}

function failingItems({ items = [] }: Failing): RowItem[] {
  return items.filter(({ result }) => result !== 'pass');
}

function itemFailure(row: Failing, { id, title, reason, fingerprint }: RowItem): RowFailure {
  return { row: row.id, name: id, title, message: reason, fingerprint };
}
