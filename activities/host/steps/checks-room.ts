import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { Failure } from '../../../shared/errors.ts';
import { mountsInputs, type Sandbox } from '../sandbox/sandbox.ts';
import { checkOut, type Checkout } from './checkout.ts';
import { timeLimit } from './run-limited.ts';
import { isLarge } from './seed.ts';
import type { Site } from './site.ts';

export const ENVIRONMENT_LOG = 'checks/environment.log';

/** The checks' sandbox before its set-up. Nothing but our own git commands has run in it. */
export interface ChecksRoom {
  sandbox: Sandbox;
  /** The host's folder that the sandbox reads as its input. */
  input: string;
  /** The names of the repositories that it has checked out already. */
  cloned: string[];
}

export function newInput({ job }: Site): string {
  const input = join(job.folder.transient, `check-input-${crypto.randomUUID()}`);
  mkdirSync(input, { recursive: true });
  return input;
}

export async function openChecksRoom(site: Site, input: string): Promise<ChecksRoom> {
  const { sandbox } = await site.rooms.open({
    purpose: 'checks',
    serves: { git: site.gitRemote('fetch') },
    inputs: [{ source: input, name: 'input' }],
  });
  return { sandbox, input, cloned: [] };
}

/**
 * Starts the sandbox and clones the large repositories while the build runs. Resolves to nothing when that
 * fails, or when it would not see the input that comes later.
 */
export async function openChecksRoomEarly(site: Site): Promise<ChecksRoom | undefined> {
  if (!mountsInputs(site.environment)) return undefined;
  try {
    const [room, large] = await Promise.all([openChecksRoom(site, newInput(site)), largeCheckouts(site)]);
    if (large.length === 0) return room;
    const limit = timeLimit(site.settings.build.setupMinutes, 'build.setupMinutes');
    const outcome = await checkOut(room.sandbox, large, limit, site.job.logs.open(ENVIRONMENT_LOG));
    if (outcome.status === 'failed') throw new Failure(outcome.reason);
    return { ...room, cloned: large.map(({ repository }) => repository.name) };
  } catch (error) {
    if (!site.job.stopping.aborted)
      site.job.logs.note(`the checks' sandbox could not be started early: ${String(error)}`);
    return undefined;
  }
}

async function largeCheckouts({ sources }: Site): Promise<Checkout[]> {
  const checkouts = await Promise.all(
    sources.map(async (source) =>
      (await isLarge(source.mirror)) ? [{ ...source, commit: source.repository.start, isEarly: true }] : [],
    ),
  );
  return checkouts.flat();
}
