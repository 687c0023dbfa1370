import { join } from 'node:path';
import { JsonFile } from '../../shared/system/json-file.ts';
import type { Sandbox } from '../sandboxes/sandbox.ts';
import { reopenSandbox, type SandboxRecord } from '../sandboxes/start.ts';
import type { JobFolder } from './job-folder.ts';

/**
 * Starts the build's sandbox again on the files that it left. It has no gateway, secrets or services. Undefined
 * when the job had none or its files are gone.
 */
export async function reopenBuildSandbox(folder: JobFolder): Promise<Sandbox | undefined> {
  const [environment, record] = [folder.environment.read(), buildRecord(folder).read()];
  return environment && record && reopenSandbox(environment, record);
}

/** Written once the build's sandbox has started, and before any step runs in it. */
export function buildRecord(folder: JobFolder): JsonFile<SandboxRecord> {
  return new JsonFile(join(folder.transient, 'build-sandbox.json'));
}
