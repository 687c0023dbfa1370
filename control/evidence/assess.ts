import { Failure } from '../../shared/errors.ts';
import { evaluate } from '../../shared/policy/evaluate.ts';
import type { Evidence } from '../../shared/schemas/evidence.ts';
import type { Governance } from '../forges/governance.ts';
import { itemUrl } from '../items/url.ts';
import type { Services } from '../services.ts';
import { saveVerdict } from '../store/items.ts';
import { factsOf } from './facts.ts';
import { readSnapshot, type Snapshot } from './snapshot.ts';
import { readChangedPaths, readPolicy } from './sources.ts';

export interface Assessment {
  snapshot: Snapshot;
  sources: Sources;
  evidence: Evidence;
  url?: string | undefined;
}

/** What git adds to the records. Each is null while it cannot be read. */
export interface Sources {
  policy: Governance | null;
  changedPaths: string[] | null;
}

/** Evaluates the item at its stored heads, and keeps the verdict for the list. */
export async function assess(services: Services, id: string): Promise<Assessment> {
  const snapshot = await readSnapshot(services.db, id);
  const sources = await readSources(services, snapshot);
  const evidence = evidenceOf(snapshot, sources);
  if (evidence.verdict !== snapshot.item.verdict)
    await saveVerdict(services.db, snapshot.item, evidence.verdict);
  return { snapshot, sources, evidence, url: itemUrl(services, snapshot.item) };
}

export async function readSources(services: Services, snapshot: Snapshot): Promise<Sources> {
  const [policy, changedPaths] = await Promise.all([
    ifReadable(services, readPolicy(services, snapshot.item)),
    ifReadable(services, readChangedPaths(services, snapshot)),
  ]);
  return { policy, changedPaths };
}

export function evidenceOf(snapshot: Snapshot, { policy, changedPaths }: Sources): Evidence {
  return policy
    ? evaluate(policy, factsOf(snapshot, policy, changedPaths))
    : { verdict: 'waiting', rows: [] };
}

/** Null when the forge or the mirror fails. A fault of our own is still thrown. */
export async function ifReadable<Value>({ log }: Services, reading: Promise<Value>): Promise<Value | null> {
  try {
    return await reading;
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    log.warn({ error: error.message }, 'A repository cannot be read');
    return null;
  }
}
