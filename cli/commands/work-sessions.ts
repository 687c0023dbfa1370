import type { Command } from 'commander';
import { CONFLICTING_BRANCH } from '../../shared/claims/unpushed.ts';
import { UsageError } from '../../shared/errors.ts';
import { counted } from '../../shared/text.ts';
import type { Connect } from '../connection/connect.ts';
import { lazy } from '../lazy.ts';
import { itemCommand, type ItemOptions } from '../options.ts';
import { print, tell } from '../output.ts';

const NOT_PUSHED = `Warning: this clone has work that is not pushed, which no agent gets. The next one starts from the last agent's. Commit, push, delete the branch ${CONFLICTING_BRANCH} if there is one, and sync again.`;

export function addSync(work: Command, connect: Connect): void {
  itemCommand(
    work,
    'sync',
    "upload an agent's session to the item, without its secrets, and hand back a `work checkout`",
  )
    .argument('[session]', "a transcript file or a session id (default: this folder's newest session)")
    .action(async (session: string | undefined, { item, ...options }: ItemOptions) => {
      const { findTranscripts, handBack, isTakenOver, syncTranscripts } = await lazy.transcripts();
      let found: ReturnType<typeof findTranscripts> | undefined;
      try {
        found = findTranscripts(session);
      } catch (error) {
        // A person may finish the work with no agent.
        if (!(error instanceof UsageError) || session !== undefined || !isTakenOver(item)) throw error;
      }
      const { sessions, handed } = await connect(async (api) => ({
        sessions: found ? await syncTranscripts(api, item, found) : [],
        handed: await handBack(api, item),
      }));
      const lines = sessions.map(
        ({ traceId, turns }) => `Synced ${traceId} (${counted(turns, 'turn')}) to item ${item}.`,
      );
      if (handed === 'settled') lines.push('The next agent starts from the branch as you pushed it.');
      print(options, { sessions }, lines.join('\n') || 'The session has nothing new.');
      if (handed === 'not pushed') tell(NOT_PUSHED);
    });
}
