import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { homedir } from 'node:os';
import type Docker from 'dockerode';
import { messageOf, UsageError } from '../../../../shared/errors.ts';
import { packageFile } from '../../../../shared/system/package-files.ts';
import { oneLine } from '../../../../shared/text.ts';

const pingLimitMs = 5000;

/** A client of the engine that `DOCKER_HOST` names. The build's copy of dockerode loads several times faster. */
export function openEngine(options?: Docker.DockerOptions): Docker {
  const Client = createRequire(import.meta.url)(packageFile('dist', 'dockerode.cjs')) as typeof Docker;
  return new Client(options);
}

/** False when there is no socket, which spares a host without Docker the time to load the client. */
export function mayHaveEngine(): boolean {
  const host = process.env.DOCKER_HOST;
  if (host) return !host.startsWith('unix:///') || existsSync(host.slice('unix://'.length));
  return ['/var/run/docker.sock', `${homedir()}/.docker/run/docker.sock`].some((path) => existsSync(path));
}

export async function checkEngine(): Promise<void> {
  try {
    await openEngine({ timeout: pingLimitMs }).ping();
  } catch (error) {
    throw new UsageError(
      `No Docker engine answers (${oneLine(messageOf(error))}). Start one, set DOCKER_HOST, or use the isolation bubblewrap.`,
    );
  }
}

/** Pulls the image unless the engine has it. */
export async function obtainImage(image: string): Promise<Docker.ImageInspectInfo> {
  // The name becomes part of a URL.
  if (!/^\w[\w.:@/-]*$/.test(image) || image.includes('..')) {
    throw new UsageError(`${JSON.stringify(image)} is no image name. Give one such as "node:22".`);
  }
  const present = await findImage(image);
  if (present) return present;
  const engine = openEngine();
  try {
    await pull(engine, image);
    return await engine.getImage(image).inspect();
  } catch (error) {
    throw new UsageError(
      `The image ${image} is not on this host and cannot be pulled (${oneLine(messageOf(error))}). Check its name, or build or pull it yourself.`,
    );
  }
}

export async function findImage(image: string): Promise<Docker.ImageInspectInfo | undefined> {
  try {
    return await openEngine().getImage(image).inspect();
  } catch (error) {
    if (!hasStatus(error, 400, 404)) throw error;
    return undefined;
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof Error && 'statusCode' in error && statuses.includes(Number(error.statusCode));
}

async function pull(engine: Docker, image: string): Promise<void> {
  const progress = await engine.pull(image);
  const events = await new Promise<{ error?: string }[]>((resolve, reject) => {
    engine.modem.followProgress(progress, (error, all) => (error ? reject(error) : resolve(all)));
  });
  const failure = events.find((event) => event.error)?.error;
  if (failure) throw new Error(failure);
}
