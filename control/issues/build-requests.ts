import type { Author } from '../forges/author.ts';
import type { ChangedIssue, IssueEvent } from '../forges/forge.ts';
import type { Time } from '../store/tables.ts';

/** At the very start of a comment, so that a quotation or an explanation of it starts nothing. */
const COMMAND = /^\s*\/outerlayer[^\S\n]+build(?=\s|$)/i;

/** A label or a comment that asks for a build. Its author may not be a member. */
export interface BuildRequest extends Author {
  id: string;
  /** What a comment says after the command. */
  note: string;
  /** By our clock. */
  at: Time;
  /** By the forge's. */
  forgeAt: Time;
}

export function isBuildCommand(text: string): boolean {
  return COMMAND.test(text);
}

/** The label counts while it is on the issue, and as the request of whoever set it last. */
export function buildRequestsIn(
  { labels }: ChangedIssue,
  events: IssueEvent[],
  buildLabel: string,
  clockLagMs: number,
): BuildRequest[] {
  const isBuildLabel = (name: string): boolean => name.toLowerCase() === buildLabel.toLowerCase();
  const labelling =
    labels.some(isBuildLabel) && events.findLast((event) => 'label' in event && isBuildLabel(event.label));
  return events
    .filter((event) => ('text' in event ? isBuildCommand(event.text) : event === labelling))
    .map((event) => ({
      id: event.id,
      login: event.login,
      account: event.account,
      note: 'text' in event ? event.text.replace(COMMAND, '').trim() : '',
      forgeAt: event.at,
      at: new Date(Date.parse(event.at) + clockLagMs).toISOString(),
    }));
}
