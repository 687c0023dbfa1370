import { createWriteStream, existsSync, mkdirSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Client } from '../../shared/client/client.ts';
import type { Item } from '../../shared/schemas/items.ts';
import type { AgentName } from '../../shared/schemas/settings.ts';
import { AGENTS } from '../../supervisor/agents/registry.ts';
import { KnownLines, lastPart, partsUpTo, readParts, sessionIdOf } from '../../supervisor/sessions/parts.ts';

export interface PlacedSession {
  id: string;
  agent: AgentName;
  file: string;
  /** The shell line that goes on with it, in the clone. */
  command: string;
  /** Where the file that was there before has been moved. */
  earlierFile?: string | undefined;
}

/** Puts the item's last session where the person's own agent finds it when started in `folder`. */
export async function placeSession(
  api: Client,
  item: Item,
  folder: string,
): Promise<PlacedSession | undefined> {
  const last = lastPart(item);
  if (!last?.agent) return undefined;
  const { transcripts } = AGENTS[last.agent];
  const id = sessionIdOf(last);
  const file = join(transcripts.localFolder(), transcripts.pathOf(id, folder));
  const draft = `${file}.download`;
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  const lines = readParts(api, item.item, partsUpTo(item.sessions, last.traceId), new KnownLines());
  await pipeline(lines, createWriteStream(draft, { mode: 0o600 }));
  // It may hold turns that were never synced.
  const earlierFile = existsSync(file) ? `${file}.${Date.now()}.bak` : undefined;
  if (earlierFile) renameSync(file, earlierFile);
  renameSync(draft, file);
  return { id, agent: last.agent, file, command: transcripts.resumeCommand(id), earlierFile };
}
