import type Docker from 'dockerode';
import type { SandboxSpec } from '../sandbox.ts';
import { hasStatus, openEngine } from './engine.ts';

type Ownership = Pick<SandboxSpec, 'owner' | 'claim'>;

export function labelsOf({ owner, claim }: Ownership): Record<string, string> {
  return { 'outerlayer.owner': owner, 'outerlayer.claim': claim };
}

export async function removeContainers(ownership: Ownership): Promise<void> {
  const engine = openEngine();
  const label = Object.entries(labelsOf(ownership)).map(([name, value]) => `${name}=${value}`);
  const found = await engine.listContainers({ all: true, filters: { label } });
  await Promise.all(found.map(({ Id }) => removeContainer(engine.getContainer(Id))));
}

export async function removeContainer(container: Docker.Container): Promise<void> {
  try {
    await container.remove({ force: true, v: true });
  } catch (error) {
    // Someone else has removed it, or is doing so.
    if (!hasStatus(error, 404, 409)) throw error;
  }
}
