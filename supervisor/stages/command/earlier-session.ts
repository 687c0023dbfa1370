import { Readable } from 'node:stream';
import { git } from '../../../shared/git/run.ts';
import type { Item } from '../../../shared/schemas/items.ts';
import type { BuildSandbox } from '../../build/build-sandbox.ts';
import type { Source } from '../../checkout/source.ts';
import type { ClaimContext } from '../../claim/context.ts';
import { BUILD_EMAIL } from '../../gateway/addresses.ts';
import { KnownLines, lastPart, nextPart, readParts, sessionIdOf, type Part } from '../../sessions/parts.ts';

const MAX_COMMITS = 20;

/** The session that the builder goes on with. */
export interface EarlierSession {
  id: string;
  /** The one that this claim adds. */
  part: Part;
  /** When the claim began that last worked in it, or a person last synced it. */
  since: string;
  wasPersons: boolean;
  /** A line for each of the branches' newest commits that no build made. */
  othersCommits: string[];
}

/** Puts the item's last session with this builder where the builder looks for it. A command of the team's own gets none. */
export async function placeEarlierSession(
  { job, settings, agents: { builder }, sources }: ClaimContext,
  build: BuildSandbox,
  item: Item,
): Promise<EarlierSession | undefined> {
  const last = settings.command === undefined && lastPart(item, settings.agent);
  if (!last) return undefined;
  const { sandbox, sessions } = build;
  const id = sessionIdOf(last);
  const part = nextPart(
    item.sessions,
    last,
    String(item.claims.findIndex((one) => one.id === job.params.claim) + 1),
  );
  const known = new KnownLines();
  const path = builder.transcripts.pathOf(id, build.stepContext().cwd ?? sandbox.paths.work);
  const transcript = Readable.from(readParts(job.api, item.item, part.earlier, known), { objectMode: false });
  await sandbox.put(`${sandbox.paths.home}/${builder.program.transcriptFolder}/${path}`, transcript);
  sessions.resume(id, part, known);
  return {
    id,
    part,
    since:
      item.claims.findLast((one) => one.ranAgent && one.createdAt <= (last.savedAt ?? ''))?.createdAt ?? '',
    wasPersons: last.recorder === 'person',
    othersCommits: (await Promise.all(sources.map(othersCommits))).flat(),
  };
}

async function othersCommits({ repository: { name, base, start }, mirror }: Source): Promise<string[]> {
  if (start === base) return [];
  const log = await git(mirror.folder, [
    'log',
    '--first-parent',
    '--format=%ce %h %an: %s',
    start,
    `^${base}`,
    '--',
  ]).catch(() => '');
  return (log.toString().match(/.+/g) ?? [])
    .filter((line) => !line.startsWith(`${BUILD_EMAIL} `))
    .slice(0, MAX_COMMITS)
    .map((line) => line.replace(/^\S*/, name));
}
