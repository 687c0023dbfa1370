import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Mirror } from '../../shared/git/mirror.ts';
import type { Candidate, ClaimRepository, LinkedRepository } from '../../shared/schemas/claims.ts';
import type { Item } from '../../shared/schemas/items.ts';
import { writeDiff } from '../../supervisor/stages/checks/input.ts';
import type { CheckTarget } from '../../supervisor/stages/checks/sandboxes.ts';
import { NO_ACTIVITY } from '../../supervisor/stages/checks/sessions.ts';

/** What a local job checks out: a working tree, or an item's heads. */
export interface LocalChange {
  /** It holds a `/`, which no real factory's name does, so no claim ever finds this job's snapshots or mirrors. */
  factory: string;
  /** The primary comes first. Its `base` decides the environment. */
  repositories: [ClaimRepository, ...ClaimRepository[]];
  linked: LinkedRepository[];
  /** For a working tree, its `base` is where that left the default branch. */
  candidate: Candidate;
  /** The primary's mirror. */
  mirror: Mirror;
  item?: Item;
}

export function targetOf(change: LocalChange, commands: string[] = []): CheckTarget {
  return { candidate: change.candidate, commands, writeInput: (folder) => writeInput(change, folder) };
}

/** The input folder as a claim writes it, without the sessions. */
async function writeInput(
  { mirror, candidate, repositories, item }: LocalChange,
  folder: string,
): Promise<void> {
  await mkdir(join(folder, 'sessions'), { recursive: true });
  if (item) await writeFile(join(folder, 'work-item.json'), JSON.stringify(item));
  const activity = {
    schemaVersion: 1,
    sessions: [],
    sessionsUnavailable: 'A local run reads no sessions.',
    ...NO_ACTIVITY,
    workItem: item ? { status: 'written' } : { status: 'unavailable', reason: 'A working tree has no item.' },
    diff: await writeDiff({ mirror, repository: repositories[0] }, candidate, folder),
  };
  await writeFile(join(folder, 'activity.json'), JSON.stringify(activity));
}
