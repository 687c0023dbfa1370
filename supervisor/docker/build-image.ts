import { createHash } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { addAbortSignal, type Readable } from 'node:stream';
import { pack, type Headers, type Pack } from 'tar-stream';
import { messageOf, UsageError } from '../../shared/errors.ts';
import type { RunnerSettings } from '../../shared/schemas/settings.ts';
import { oneLine, printable } from '../../shared/text.ts';
import { outOfTime, timeLimit } from '../time-limit.ts';
import { buildNetwork } from './build-network.ts';
import { findImage, openEngine } from './engine.ts';
import { isRefusal, loginsForBuild } from './registry-logins.ts';

/** The names under which the engine gets the Dockerfile, and is told to keep it out of `COPY .`. */
export const OWN_FILES = ['.outerlayer.Dockerfile', '.dockerignore'] as const;

/** What to build an image from. Its content decides the name of the image. */
export interface ImagePlan {
  kind: 'recipe' | 'features' | 'service' | 'universal';
  dockerfile: string;
  args?: Record<string, string>;
  target?: string | undefined;
  network: 'none' | 'default';
  context?: BuildContext;
  /** For a plan that is costly to complete, which happens only when the engine lacks its image. */
  complete?(build: (parts: PlanParts) => Promise<void>, signal: AbortSignal): Promise<void>;
}

/** The network can be that of a container, as `container:<name>`. */
export type PlanParts = Pick<ImagePlan, 'dockerfile' | 'args' | 'context'> & { network: string };

export interface BuildContext {
  /** Differs whenever a file does. */
  digest: string;
  files(): AsyncIterable<{ header: Headers; content?: Buffer }>;
}

export interface ImageBuildOptions {
  settings: Pick<RunnerSettings, 'build' | 'limits'>;
  /**
   * The id of the runner home. It is part of each image's name, so that one runner never removes another's
   * image.
   */
  owner: string;
  /** Holds an empty file for each image, whose modification time is the image's last use. */
  lastUseFolder: string;
  print?(text: string): void;
  stopping?: AbortSignal;
}

/** The same plan always gives the same name. */
export function imageNameOf(
  { kind, dockerfile, args, target, network, context }: ImagePlan,
  owner: string,
): string {
  const content = JSON.stringify([dockerfile, args, target, network, owner, context?.digest]);
  return `outerlayer-${kind}:${createHash('sha256').update(content).digest('hex').slice(0, 32)}`;
}

/** Builds the image unless the engine has it, and returns its name. Throws a `UsageError` when it cannot. */
export async function buildImage(plan: ImagePlan, options: ImageBuildOptions): Promise<string> {
  const name = imageNameOf(plan, options.owner);
  await writeFile(join(options.lastUseFolder, name), '');
  if (await findImage(name)) return name;
  const subject = `Building the ${plan.kind} image`;
  const limit = timeLimit(options.settings.build.setupMinutes, 'build.setupMinutes');
  const signal = options.stopping ? AbortSignal.any([limit.signal, options.stopping]) : limit.signal;
  options.print?.(`--- ${subject}\n`);
  try {
    const build = (parts: PlanParts): Promise<void> => runBuild(name, { ...plan, ...parts }, options, signal);
    await (plan.complete ? plan.complete(build, signal) : build(plan));
    return name;
  } catch (error) {
    options.stopping?.throwIfAborted();
    if (limit.signal.aborted) throw new UsageError(outOfTime(subject, limit).reason);
    const cause = oneLine(printable(messageOf(error)));
    // A claim's reason is cut short, so the fix comes first.
    const fix = isRefusal(cause)
      ? "A pull was refused. Log in as the runner's account with `docker login`, or check the image's name. "
      : '';
    throw new UsageError(`${fix}${subject} failed (${cause}).`);
  }
}

async function runBuild(
  name: string,
  plan: PlanParts & Pick<ImagePlan, 'kind' | 'target'>,
  options: ImageBuildOptions,
  signal: AbortSignal,
): Promise<void> {
  const archive = pack();
  fill(archive, plan).catch((error: unknown) => archive.destroy(new Error(messageOf(error))));
  const { memoryMb, cpus } = options.settings.limits;
  const memory = memoryMb * 1024 * 1024;
  const progress = (await openEngine().buildImage(archive, {
    t: name,
    dockerfile: OWN_FILES[0],
    buildargs: plan.args ?? {},
    target: plan.target ?? '',
    ...(await buildNetwork(plan.network, plan.dockerfile)),
    labels: { 'outerlayer.image': plan.kind, 'outerlayer.owner': options.owner },
    memory,
    memswap: memory,
    ...(cpus !== undefined && { cpuperiod: 100_000, cpuquota: Math.round(cpus * 100_000) }),
    forcerm: true,
    registryconfig: await loginsForBuild(),
    abortSignal: signal,
  })) as Readable;
  // The engine gives up a build whose connection closes.
  for await (const line of createInterface({ input: addAbortSignal(signal, progress) })) {
    const event = JSON.parse(line) as { stream?: string; error?: string };
    if (event.error !== undefined) throw new Error(event.error);
    if (event.stream !== undefined) options.print?.(event.stream);
  }
  signal.throwIfAborted();
}

async function fill(archive: Pack, { dockerfile, context }: PlanParts): Promise<void> {
  const add = (header: Headers, content: string | Buffer = ''): Promise<void> =>
    new Promise((resolve, reject) => {
      archive.entry({ mtime: new Date(0), ...header }, content, (error) =>
        error ? reject(error) : resolve(),
      );
    });
  for await (const { header, content } of context?.files() ?? []) await add(header, content);
  await add({ name: OWN_FILES[0] }, dockerfile);
  await add({ name: OWN_FILES[1] }, OWN_FILES.join('\n'));
  archive.finalize();
}
