import { hasEnded } from '../../shared/claims/status.ts';
import type { Row } from '../../shared/schemas/evidence.ts';
import { counted } from '../../shared/text.ts';
import type { ItemRecords } from './item-records.ts';

export const BUILD_REQUESTS = 'build:requests';

/** The row that shows the comments and requests on open work, until an agent has finished with them. */
export function requestRows({ item, claims, pulls, requests }: ItemRecords): Row[] {
  if (requests.length === 0 || item.state !== 'open' || !pulls.some(({ state }) => state === 'open'))
    return [];
  const isAgentDue =
    claims.some((claim) => claim.runsAgent === 1 && !hasEnded(claim)) ||
    requests.some(
      ({ kind, starts }) =>
        starts === 1 && (kind === 'member' || (kind === 'comment' && item.automations === 1)),
    );
  const lead = `No agent has dealt with ${counted(requests.length, 'request')}`;
  return [
    {
      id: BUILD_REQUESTS,
      level: 'warn',
      text: 'An agent has dealt with each comment and request',
      state: isAgentDue ? 'waiting' : 'not_checkable',
      reason: isAgentDue ? `${lead} yet.` : `${lead}. Ask for a build, and its agent gets all.`,
    },
  ];
}
