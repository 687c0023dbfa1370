/** One detached process per claim. It holds the sandboxes and their gateways, and outlives the runner. */
import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { text as readText } from 'node:stream/consumers';
import { z } from 'zod';
import { SUCCEEDED } from '../../shared/claims/failed.ts';
import { isOriginAway, messageOf } from '../../shared/errors.ts';
import type { GroupOutcome } from '../../shared/temporal/contracts.ts';
import { startTracing, tracer } from '../../shared/tracing/tracing.ts';
import { ClaimJob } from '../../supervisor/claim/claim-job.ts';
import { JobFolder } from '../../supervisor/job/job-folder.ts';
import {
  SUPERVISOR_SOCKET,
  SupervisorInput,
  type SupervisorReply,
  SupervisorRequest,
} from '../../supervisor/job/protocol.ts';
import { readOwnFiles } from '../../supervisor/own-files.ts';
import { Steps } from '../../supervisor/stages/steps.ts';
import { keepParserLibraries } from '../../supervisor/syntax/libraries.ts';

main().catch((error: unknown) => {
  console.error(error);
  process.exit(1);
});

async function main(): Promise<void> {
  // What a sandbox is given to read must be readable by its user. The job folder's own mode keeps others out.
  process.umask(0o022);

  readOwnFiles();
  startTracing('outerlayer-supervisor', console.error);

  const input = await readText(process.stdin);
  // The runner went away before it had a job for this process.
  if (input === '') process.exit(0);
  const secrets = SupervisorInput.parse(JSON.parse(input));

  const folder = new JobFolder(process.argv[2] ?? '.');
  keepParserLibraries(folder);
  const spec = folder.spec.read();
  if (!spec) throw new Error(`${folder.spec.path} is missing.`);

  // The path is relative to the job folder, where this process starts, since a socket's path must be short.
  const server = createServer({ allowHalfOpen: true }).listen(SUPERVISOR_SOCKET);
  await once(server, 'listening');

  const job = new ClaimJob(folder, spec, secrets);
  const steps = new Steps(job);
  server.on('connection', (socket) => void serve(socket, job, steps).catch(() => socket.destroy()));
  process.stdout.on('error', () => undefined).write('listening\n');
  // One stray promise must not cost a build that may have run for hours.
  process.on('unhandledRejection', (error) => console.error(error));

  await steps.tearDown(await job.watch.untilEnded(job.api, spec.ref.claim));
  await exit();
}

async function exit(): Promise<never> {
  await tracer.flush();
  process.exit(0);
}

async function serve(socket: Socket, job: ClaimJob, steps: Steps): Promise<void> {
  let text = '';
  socket.setEncoding('utf8').on('data', (chunk: string) => (text += chunk));
  socket.on('error', () => socket.destroy());
  await once(socket, 'end');
  const request = SupervisorRequest.safeParse(JSON.parse(text));
  const reply = await perform(request, job, steps).then(
    (outcome): SupervisorReply => ({ outcome }),
    (error: unknown): SupervisorReply => ({
      error: job.redactor.text(messageOf(error)),
      isOriginAway: isOriginAway(error),
    }),
  );
  socket.end(JSON.stringify(reply), () => {
    if (request.data?.step === 'tear-down' && 'outcome' in reply) void exit();
  });
}

async function perform(
  { data: request, error }: z.ZodSafeParseResult<SupervisorRequest>,
  job: ClaimJob,
  steps: Steps,
): Promise<GroupOutcome> {
  if (error) throw new Error(`The supervisor does not know this request. ${z.prettifyError(error)}`);
  switch (request.step) {
    case 'ping':
      return SUCCEEDED;
    case 'stop-command':
      job.commandTime.abort();
      return steps.run({ step: 'command' });
    case 'tear-down':
      return steps.tearDown(request.outcome).then(() => SUCCEEDED);
    default:
      return steps.run(request);
  }
}
