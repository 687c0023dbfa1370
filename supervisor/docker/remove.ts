import type Docker from 'dockerode';
import { hasStatus, openEngine } from './engine.ts';

/** A container's owner: the id of a runner home, and one of its claims. */
interface Ownership {
  owner: string;
  claim: string;
}

export function containerNameOf({ owner, name }: { owner: string; name: string }): string {
  return `outerlayer-${owner}-${name}`.replace(/[^\w.-]/g, '-');
}

export function labelsOf({ owner, claim }: Ownership): Record<string, string> {
  return { 'outerlayer.owner': owner, 'outerlayer.claim': claim };
}

/** Removes a claim's containers, and the volumes that its services shared. */
export async function removeContainers(ownership: Ownership): Promise<void> {
  const engine = openEngine();
  const label = Object.entries(labelsOf(ownership)).map(([name, value]) => `${name}=${value}`);
  const found = await engine.listContainers({ all: true, filters: { label } });
  for (const group of servicesFirst(found))
    await Promise.all(group.map(({ Id }) => removeContainer(engine.getContainer(Id))));
  for (const { Name } of await listVolumes(label)) await removeVolume(Name);
}

/** Removes the owner's containers and volumes, except those of the claims that `liveClaims` gives. */
export async function removeStrayContainers(owner: string, liveClaims: () => string[]): Promise<void> {
  const engine = openEngine();
  const label = [`outerlayer.owner=${owner}`];
  const found = await engine.listContainers({ all: true, filters: { label } });
  const volumes = await listVolumes(label);
  // Asked after the listing, since a claim is live before it has a container.
  const live = new Set(liveClaims());
  for (const { Id, Labels } of servicesFirst(found).flat()) {
    // A container that a person starts from one of our images inherits the owner, and has no claim.
    const claim = Labels['outerlayer.claim'];
    if (claim !== undefined && !live.has(claim)) await removeContainer(engine.getContainer(Id));
  }
  for (const { Name, Labels } of volumes) {
    if (!live.has(Labels['outerlayer.claim'] ?? '')) await removeVolume(Name);
  }
}

/** Podman refuses to remove a container whose network another shares. */
function servicesFirst(found: Docker.ContainerInfo[]): Docker.ContainerInfo[][] {
  const isService = ({ Labels }: Docker.ContainerInfo): boolean => 'outerlayer.service' in Labels;
  return [found.filter(isService), found.filter((one) => !isService(one))];
}

async function listVolumes(label: string[]): Promise<Docker.VolumeInspectInfo[]> {
  return (await openEngine().listVolumes({ filters: { label } })).Volumes ?? [];
}

export async function removeVolume(name: string): Promise<void> {
  await openEngine().getVolume(name).remove().catch(unlessGone);
}

/** False when a container still needs the image. Layers that another image shares stay. */
export async function removeImage(name: string): Promise<boolean> {
  try {
    await openEngine().getImage(name).remove();
    return true;
  } catch (error) {
    if (!hasStatus(error, 404, 409)) throw error;
    return hasStatus(error, 404);
  }
}

export async function killContainer(container: Docker.Container): Promise<void> {
  await container.kill().catch(unlessGone);
}

/** Resolves when it has stopped, also if it had already. */
export async function stopContainer(container: Docker.Container): Promise<void> {
  await container.stop({ t: 0 }).catch((error: unknown) => hasStatus(error, 304) || unlessGone(error));
}

export async function removeContainer(container: Docker.Container): Promise<void> {
  try {
    await container.remove({ force: true, v: true });
  } catch (error) {
    unlessGone(error);
    // The engine is removing it already.
    if (hasStatus(error, 409)) await container.wait({ condition: 'removed' }).catch(unlessGone);
  }
}

function unlessGone(error: unknown): void {
  if (!hasStatus(error, 404, 409)) throw error;
}
