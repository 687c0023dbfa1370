import { AsyncLocalStorage } from 'node:async_hooks';
import { generateKeyPairSync } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { NativeConnection, Worker } from '@temporalio/worker';
import { createHostActivities } from '../../activities/host.ts';
import { Client, type Endpoint } from '../../shared/client/client.ts';
import { signCheckIn } from '../../shared/system/check-in-signature.ts';
import { agentQueue, RUNNER_PROTOCOL } from '../../shared/temporal/names.ts';
import { RunnerFolder } from '../../supervisor/job/runner-folder.ts';
import { HOST_WORKER, takeClaims } from '../../workers/runner/take-claims.ts';
import { HOST_REPORT } from '../support/control-plane.ts';
import { temporaryFolder } from '../support/git.ts';
import { simulateClaim, type Work } from './simulated-claim.ts';

const CHECK_IN_MS = 20_000;
/** Node 20 visits every such storage at each promise, so one for each connection would slow this process with their square. */
const callContextStorage = new AsyncLocalStorage();

/** A runner with one slot, its own key and its own connection to Temporal. It takes claims with the product's own code. */
export async function startSimulatedRunner(name: string, endpoint: Endpoint, work: Work) {
  const folder = new RunnerFolder(temporaryFolder());
  folder.setEndpoint(endpoint);
  const api = new Client(endpoint, { patienceMs: 60_000 });
  const { privateKey } = generateKeyPairSync('ed25519');
  const stopping = new AbortController();
  const { signal } = stopping;
  let isBusy = false;
  let claim: ReturnType<typeof simulateClaim> | undefined;
  const checkIn = () =>
    api.call('POST /v1/hosts/check-in', {
      body: signCheckIn({ ...HOST_REPORT, name, freeSlots: Number(!isBusy) }, privateKey, endpoint.key),
    });

  const { factoryQueue, hostQueue, temporal } = await checkIn();
  const connection = await NativeConnection.connect({ address: temporal.address });
  Object.assign(connection, { callContextStorage });
  const common = { connection, namespace: temporal.namespace, identity: name };
  const jobs = {
    step: (ref, request) => (claim ??= simulateClaim(folder, ref, work)).step(request),
    async tearDown() {
      await claim?.tearDown();
      [claim, isBusy] = [undefined, false];
      await checkIn();
    },
  };
  const activities = createHostActivities(jobs as never, { during: (_token, run) => run() });
  const worker = await Worker.create({
    ...common,
    taskQueue: hostQueue,
    activities,
    ...HOST_WORKER,
  });
  const assignment = {
    host: name,
    hostQueue,
    protocol: RUNNER_PROTOCOL,
    commandMs: 3_600_000,
    judgeConcurrency: 1,
    checkConcurrency: 1,
  };
  const reserve = () => void ((isBusy = true), checkIn());
  const running = Promise.all([
    worker.run(),
    takeClaims({
      worker: common,
      queues: () => [factoryQueue, agentQueue(factoryQueue, 'claude')],
      reserve,
      takesWork: () => !isBusy,
      assignment,
      signal,
    }),
    (async () => {
      while (await sleep(CHECK_IN_MS, true, { signal }).catch(() => false)) await checkIn();
    })(),
  ]);
  return async () => {
    stopping.abort();
    worker.shutdown();
    await running;
    await connection.close();
  };
}
