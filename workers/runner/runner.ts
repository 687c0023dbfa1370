import { chmodSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { Client as TemporalClient } from '@temporalio/client';
import { NativeConnection, Worker } from '@temporalio/worker';
import type { Logger } from 'pino';
import { Attachments } from '../../activities/host/attachments.ts';
import { createHostActivities } from '../../activities/host/index.ts';
import { RunnerFolder } from '../../activities/host/job/runner-folder.ts';
import { Slots } from '../../activities/host/slots.ts';
import { Client, type Endpoint, type Reply } from '../../shared/client/client.ts';
import { UsageError } from '../../shared/errors.ts';
import type { RunnerSettings } from '../../shared/schemas/settings.ts';
import { tryLock } from '../../shared/system/lock.ts';
import type { ClaimRef } from '../../shared/temporal/contracts.ts';
import { RUNNER_PROTOCOL } from '../../shared/temporal/names.ts';
import { repeat } from '../repeat.ts';
import { installTemporalRuntime } from '../temporal-runtime.ts';
import { loadHostKey } from './host-key.ts';
import { finishOrphans } from './housekeeping.ts';
import { takeClaims } from './take-claims.ts';

export interface RunnerOptions {
  home: string;
  endpoint: Endpoint;
  settings: RunnerSettings;
  /** True only beside the embedded stack, where whoever asks for a build owns this host anyway. */
  honoursOverrides: boolean;
  log: Logger;
}

export interface Runner {
  name: string;
  /** Rejects when the runner breaks down. */
  running: Promise<unknown>;
  /** Stops taking work, and returns the claims that it holds. */
  drain(): Promise<ClaimRef[]>;
  /** Stops taking work and detaches. Every build goes on in its supervisor. */
  stop(): Promise<void>;
}

const CHECK_IN_MS = 20_000;
const HOUSEKEEPING_MS = 5000;
const MAX_STEPS_PER_CLAIM = 100;

export async function startRunner({
  home,
  endpoint,
  settings,
  honoursOverrides,
  log,
}: RunnerOptions): Promise<Runner> {
  if (process.platform !== 'linux') {
    throw new UsageError(
      'A runner needs Linux. Run it under WSL or in a Linux VM; the other commands work here.',
    );
  }
  const folder = new RunnerFolder(join(home, 'runner'));
  const lock = tryLock(join(folder.path, 'runner.lock'));
  if (!lock)
    throw new UsageError(`A runner is running in ${home} already. Stop it, or set another OUTERLAYER_HOME.`);
  chmodSync(folder.path, 0o700);
  folder.setEndpoint(endpoint);

  const owner = loadHostKey(folder.path).fingerprint;
  const name = settings.name ?? `${hostname()}-${owner.slice(0, 6)}`;
  const slots = new Slots(folder, settings.slots);
  const attachments = new Attachments(folder.subfolder('attachments'));
  const api = new Client(endpoint);
  const stopping = new AbortController();
  const { signal } = stopping;
  const checkIn = (): Promise<Reply<'POST /v1/hosts/check-in'>> =>
    api.call('POST /v1/hosts/check-in', {
      body: { name, protocol: RUNNER_PROTOCOL, slots: slots.total, freeSlots: slots.free() },
      signal,
    });

  const { factoryQueue, hostQueue, temporal } = await checkIn();
  installTemporalRuntime(log);
  const connection = await NativeConnection.connect({ address: temporal.address });
  await attachments.failLeftovers(new TemporalClient({ connection, namespace: temporal.namespace }).activity);
  const common = { connection, namespace: temporal.namespace, identity: name };
  const jobDefaults = { runnerFolder: folder.path, owner, settings, honoursOverrides };
  const worker = await Worker.create({
    ...common,
    taskQueue: hostQueue,
    activities: createHostActivities({ folder, slots, attachments, jobDefaults, log }),
    maxConcurrentActivityTaskExecutions: MAX_STEPS_PER_CLAIM * settings.slots,
    maxHeartbeatThrottleInterval: '1 second',
  });
  const assignment = {
    host: name,
    hostQueue,
    protocol: RUNNER_PROTOCOL,
    judgeConcurrency: settings.judge.concurrency,
    commandMs: Math.ceil(settings.timeLimitMinutes * 60_000),
  };
  const draining = new AbortController();
  const taking = takeClaims({
    worker: { ...common, taskQueue: factoryQueue },
    slots,
    assignment,
    signal: draining.signal,
  });
  const running = Promise.all([
    worker.run(),
    taking,
    repeat({ name: 'Check-in', everyMs: CHECK_IN_MS, run: checkIn }, signal, log),
    repeat(
      { name: 'Housekeeping', everyMs: HOUSEKEEPING_MS, run: () => finishOrphans(slots.liveJobs(), api) },
      signal,
      log,
    ),
  ]);

  return {
    name,
    running,
    drain: async () => {
      draining.abort();
      await taking;
      return slots.liveJobs().flatMap((job) => job.spec.read()?.ref ?? []);
    },
    stop: async () => {
      draining.abort();
      stopping.abort();
      if (worker.getState() === 'RUNNING') worker.shutdown();
      await running;
      await connection.close();
      lock.release();
    },
  };
}
