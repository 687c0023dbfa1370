import type { Endpoints } from '@octokit/types';
import { checkOf, commitChecks, statusOf, type CommitChecks, type VerdictStatus } from '../statuses.ts';
import type { Session } from './app.ts';

const COMBINED_STATUS = 'GET /repos/{owner}/{repo}/commits/{ref}/status';
type CombinedStatus = Endpoints[typeof COMBINED_STATUS]['response']['data'];

export async function writeStatus(
  { client, at }: Session,
  sha: string,
  status: VerdictStatus,
): Promise<void> {
  await client.request('POST /repos/{owner}/{repo}/statuses/{sha}', { ...at, sha, ...statusOf(status) });
}

export async function showsStatus(session: Session, sha: string, status: VerdictStatus): Promise<boolean> {
  const { status: shown } = commitChecks(await readStatuses(session, sha));
  const { state, description } = statusOf(status);
  return shown?.state === state && shown.description === description;
}

export async function readChecks(session: Session, ref: string): Promise<CommitChecks> {
  const { client, at } = session;
  const [runs, statuses] = await Promise.all([
    client.paginate('GET /repos/{owner}/{repo}/commits/{ref}/check-runs', { ...at, ref, per_page: 100 }),
    readStatuses(session, ref),
  ]);
  const checks = runs.map(({ name, conclusion }) => checkOf(name, conclusion ?? 'pending'));
  return commitChecks(statuses, checks);
}

/** The newest status of each context. Octokit does not unwrap this list, so it gives one entry for each page. */
async function readStatuses({ client, at }: Session, ref: string): Promise<CombinedStatus['statuses']> {
  const route: string = COMBINED_STATUS;
  const pages = await client.paginate<CombinedStatus>(route, { ...at, ref, per_page: 100 });
  return pages.flatMap(({ statuses }) => statuses);
}
