import type { Row } from '../schemas/evidence.ts';
import { counted } from '../text.ts';

export const BUILD_REQUESTS = 'build:requests';

/** The row that shows members' comments and requests until an agent has finished with them. */
export function openRequestRows(count: number, isAgentDue: boolean): Row[] {
  if (count === 0) return [];
  const lead = `No agent has dealt with ${counted(count, 'request')}`;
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
