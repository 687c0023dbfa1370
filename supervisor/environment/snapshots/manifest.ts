import { join } from 'node:path';
import type { RunnerSettings } from '../../../shared/schemas/settings.ts';
import { JsonFile } from '../../../shared/system/json-file.ts';
import type { SnapshotLocation } from '../../sandboxes/sandbox.ts';
import type { PrepareResult } from '../prepare-step.ts';
import type { Contents } from './contents.ts';

const HOUR_MS = 3_600_000;

/** `snapshot.json`. It is written last, so a folder without one is no snapshot. */
export interface Manifest extends Contents {
  factory: string;
  repository: string;
  /** The base commit that the step ran on. */
  commit: string;
  createdAt: string;
  /** The inputs that the step showed by running, and the digest of their content at `commit`. */
  found: { patterns: string[]; digest: string };
  /** Null when the sandbox had nothing to prepare, so that no files were kept. */
  result: PrepareResult | null;
}

export function manifestFile({ folder }: SnapshotLocation): JsonFile<Manifest> {
  return new JsonFile(join(folder, 'snapshot.json'));
}

/** Undefined for one that is missing or damaged. */
export function readManifest(snapshot: SnapshotLocation): Manifest | undefined {
  try {
    const manifest = manifestFile(snapshot).read();
    return Array.isArray(manifest?.sample) ? manifest : undefined;
  } catch {
    return undefined;
  }
}

export function isExpired({ createdAt }: Manifest, { maxAgeHours }: RunnerSettings['prepare']): boolean {
  return Date.now() - Date.parse(createdAt) > maxAgeHours * HOUR_MS;
}
