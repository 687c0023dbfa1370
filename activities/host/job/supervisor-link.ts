import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, openSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { hasCode } from '../../../shared/errors.ts';
import type { Secrets } from '../../../shared/secrets/sources.ts';
import { packageFile } from '../../../shared/system/package-files.ts';
import type { GroupOutcome } from '../../../shared/temporal/contracts.ts';
import type { JobFolder } from './job-folder.ts';
import { SUPERVISOR_SOCKET, type SupervisorReply, type SupervisorRequest } from './protocol.ts';

/**
 * Starts the job's supervisor, detached, unless it has ever had one. The socket is the mark of that and
 * also the lock: of two that start at once, the second cannot bind it and exits.
 */
export async function startSupervisor(job: JobFolder, secrets: Secrets): Promise<void> {
  const socket = join(job.path, SUPERVISOR_SOCKET);
  if (existsSync(socket)) return;
  const logFile = join(job.path, 'supervisor.log');
  const log = openSync(logFile, 'a', 0o600);
  const child = spawn(process.execPath, [packageFile('dist', 'supervisor.js'), job.path], {
    cwd: job.path,
    detached: true,
    stdio: ['pipe', 'pipe', log],
  });
  closeSync(log);
  // Through a pipe, so that they are in no file. A supervisor that dies early is noticed below.
  child.stdin?.on('error', () => undefined).end(JSON.stringify(secrets));
  await Promise.race([once(child, 'exit'), child.stdout && once(child.stdout, 'data')]);
  child.stdout?.destroy();
  child.unref();
  if (!existsSync(socket)) throw new Error(`The supervisor did not start. Its log is ${logFile}.`);
}

/** Resolves to undefined when the supervisor is gone. Aborting detaches, and the step goes on. */
export async function askSupervisor(
  job: JobFolder,
  request: SupervisorRequest,
  signal?: AbortSignal,
): Promise<GroupOutcome | undefined> {
  // Node cuts a socket's path at 108 bytes, and a job folder's path is often longer.
  const folder = openSync(job.path, 'r');
  try {
    const socket = connect({ path: `/proc/self/fd/${folder}/${SUPERVISOR_SOCKET}`, signal });
    socket.end(JSON.stringify(request));
    const answer = await text(socket);
    if (answer === '') return undefined;
    const reply = JSON.parse(answer) as SupervisorReply;
    if ('error' in reply) throw new Error(reply.error);
    return reply.outcome;
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ECONNREFUSED', 'ECONNRESET', 'EPIPE')) return undefined;
    throw error;
  } finally {
    closeSync(folder);
  }
}
