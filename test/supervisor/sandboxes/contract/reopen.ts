import { randomUUID } from 'node:crypto';
import { existsSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { RunnerSettings } from '../../../../shared/schemas/settings.ts';
import { openEngine } from '../../../../supervisor/docker/engine.ts';
import { JobFolder } from '../../../../supervisor/job/job-folder.ts';
import { buildRecord, reopenBuildSandbox } from '../../../../supervisor/job/reopen-build.ts';
import { backEndOf } from '../../../../supervisor/sandboxes/registry.ts';
import { removeFolder } from '../../../../supervisor/sandboxes/remove-folder.ts';
import {
  type Environment,
  type Sandbox,
  SandboxLost,
  type SandboxSpec,
} from '../../../../supervisor/sandboxes/sandbox.ts';
import { recordOf, startSandbox } from '../../../../supervisor/sandboxes/start.ts';
import { defaultAgent, shell, SMALL, specOf, start, temporaryFolder, type BackEnd } from '../harness.ts';
import { installHolder, isRunning, killWhenReady, leaveProcess } from '../holding.ts';

const TRANSCRIPTS = defaultAgent.program.transcriptFolder;
const WRITE = `mkdir -p ~/${TRANSCRIPTS}; echo work >file; echo home >~/${TRANSCRIPTS}/file; echo scratch >$SCRATCH/file`;
const READ = `cat file ~/${TRANSCRIPTS}/file $SCRATCH/file`;
const WRITTEN = 'work\nhome\nscratch\n';

type Choose = BackEnd['environment'];

export function reopenContract({ environment, losesFiles = false }: BackEnd) {
  const parts = losesFiles ? [neverReopens] : [reopensFiles, reopensSnapshot];
  for (const part of parts) part(environment);
}

function neverReopens(choose: Choose) {
  it('says that it cannot be reopened', async () => {
    const { job, sandbox } = await startBuild(await choose(), { limits: SMALL });
    expect(await reopenBuildSandbox(job)).toBeUndefined();
    await sandbox.destroy();
  });
}

export function reopensFiles(choose: Choose) {
  it('is reopened on its files after its owner is killed, and again after the next owner is', async () => {
    const [environment, hold] = [await choose(), await installHolder(undefined, ['/usr/bin', '/bin'])];
    const { job, spec, marker } = addJob(environment);
    expect(await reopenBuildSandbox(job)).toBeUndefined();
    for (const line of [WRITE, 'echo again >>file']) {
      const request = {
        environment,
        spec,
        job: job.path,
        line: `${line}; ${leaveProcess(marker)} && echo left`,
      };
      expect(await killWhenReady(hold(request))).toEqual(['left']);
    }

    const reopened = await reopen(job);
    expect(isRunning(marker)).toBe(false);
    expect(await inFolders(reopened, READ)).toBe('work\nagain\nhome\nscratch\n');
    expect(await shell(reopened, `${reopened.paths.programs}/outerlayer --help`)).not.toBe('');
    await reopened.destroy();

    await job.finish({ status: 'cancelled' });
    expect(existsSync(job.sandboxes)).toBe(false);
    expect(await containersOf(environment, spec)).toEqual([]);
    expect(await reopenBuildSandbox(job)).toBeUndefined();
  });

  it.each(['KILL', 'STOP'])(
    'is reopened as it was, with no old process, after its launcher gets SIG%s',
    async (signal) => {
      const environment = await choose();
      const { job, spec, marker, sandbox } = await startBuild(environment);
      const identity = await inFolders(sandbox, `${WRITE}; ${leaveProcess(marker)}; id; cat ~/.profile`);
      expect(isRunning(marker)).toBe(true);
      const last = shell(sandbox, `kill -${signal} $PPID; exec sh -c 'sleep 1000; :' ${marker}-last`).catch(
        (error: unknown) => error,
      );
      await (signal === 'KILL' ? last : vi.waitUntil(() => isRunning(`\0${marker}-last\0`), 30_000));

      const reopened = await reopen(job);
      expect(isRunning(marker)).toBe(false);
      expect(await last).toBeInstanceOf(SandboxLost);
      expect(reopened.paths).toEqual(sandbox.paths);
      expect(await shell(reopened, 'id; cat ~/.profile')).toBe(identity);
      expect(await reopened.list(join(sandbox.paths.home, TRANSCRIPTS), 9)).toMatchObject([{ path: 'file' }]);
      await shell(reopened, leaveProcess(marker));
      await reopened.destroy();
      expect(isRunning(marker)).toBe(false);

      const again = await reopen(job);
      expect(await inFolders(again, READ)).toBe(WRITTEN);
      await again.destroy();
      await sandbox.destroy();
      expect(await containersOf(environment, spec)).toEqual([]);
      expect(await reopenBuildSandbox(job)).toBeUndefined();
    },
  );

  it('leaves nothing to reopen once it is destroyed', async () => {
    const environment = await choose();
    const { job, spec, marker, sandbox } = await startBuild(environment);
    await shell(sandbox, leaveProcess(marker));
    await sandbox.destroy();
    expect(isRunning(marker)).toBe(false);
    expect(await reopenBuildSandbox(job)).toBeUndefined();
    await expect.poll(() => containersOf(environment, spec)).toEqual([]);
  });
}

export function reopensWithoutServices(choose: Choose) {
  it('is reopened without its services, which go with the job', async () => {
    const command = ['node', '-e', 'net.createServer().listen(5432)'];
    const plain = await choose();
    const unused = {
      env: {},
      volumes: [],
      tmpfs: [],
      healthcheck: {},
      needs: [],
      runsOnce: false,
      restarts: false,
    };
    const db = { ...unused, name: 'db', image: plain.image!, command, ports: [5432] };
    const environment = { ...plain, services: { list: [db], names: ['db'], startMinutes: 2 } };
    const { job, spec, sandbox } = await startBuild(environment, { services: true });
    const reach = `node -e 'net.connect(5432, "db", process.exit).on("error", ({ code }) => console.log(code))'`;
    expect(await shell(sandbox, reach)).toBe('');

    const reopened = await reopen(job);
    expect(await shell(reopened, reach)).toBe('ECONNREFUSED\n');
    await reopened.destroy();
    await job.finish({ status: 'cancelled' });
    expect(await containersOf(environment, spec)).toEqual([]);
  });
}

export function reopensSnapshot(choose: Choose, kind: 'shared' | 'copied' = 'shared') {
  it(`is reopened with its changes to a ${kind} snapshot, but not while that is gone`, async () => {
    const environment = await choose();
    const snapshot = { id: randomUUID(), folder: temporaryFolder() };
    const maker = await start(environment);
    await shell(maker, 'for name in file kept removed; do echo saved >$name; done');
    await maker.saveAs(snapshot);
    if (kind === 'copied') writeFileSync(join(snapshot.folder, 'must-be-copied'), '');
    const { job, sandbox } = await startBuild(environment, { snapshot });
    await expect(inFolders(sandbox, `${WRITE}; rm removed; kill -9 $PPID; sleep 1000`)).rejects.toThrow(
      SandboxLost,
    );

    const away = join(temporaryFolder(), 'away');
    renameSync(snapshot.folder, away);
    await expect(reopenBuildSandbox(job)).rejects.toThrow('The snapshot that it started from is gone.');
    renameSync(away, snapshot.folder);

    const reopened = await reopen(job);
    expect(await inFolders(reopened, `${READ} kept; ls`)).toBe(`${WRITTEN}saved\nfile\nkept\n`);
    await reopened.destroy();
    await sandbox.destroy();
    expect(await backEndOf(environment).snapshots?.remove(snapshot)).toBe(true);
  });
}

function addJob(environment: Environment, changes: Partial<SandboxSpec> = {}) {
  const [job, trash] = [new JobFolder(temporaryFolder()), temporaryFolder()];
  const spec = specOf({ folder: join(job.sandboxes, 'build'), trash, reopenable: true, ...changes });
  job.environment.write(environment);
  job.spec.write({
    ref: { factory: 'test', item: 1, queue: 'build', claim: spec.claim },
    runnerFolder: job.path,
    owner: spec.owner,
    settings: RunnerSettings.parse({}),
    honoursOverrides: false,
  });
  onTestFinished(() => job.removeSandboxes(false).then(() => removeFolder(trash)));
  return { job, spec, marker: randomUUID() };
}

export async function startBuild(environment: Environment, changes: Partial<SandboxSpec> = {}) {
  const added = addJob(environment, changes);
  const sandbox = await startSandbox(environment, added.spec);
  onTestFinished(() => sandbox.destroy());
  buildRecord(added.job).write(recordOf(added.spec, sandbox));
  return { ...added, sandbox };
}

export async function reopen(job: JobFolder): Promise<Sandbox> {
  const sandbox = await reopenBuildSandbox(job);
  if (!sandbox) throw new Error('The build was not reopened.');
  onTestFinished(() => sandbox.destroy());
  return sandbox;
}

function inFolders(sandbox: Sandbox, line: string): Promise<string> {
  return shell(sandbox, line, { env: { SCRATCH: sandbox.paths.scratch } });
}

async function containersOf({ image }: Environment, { claim }: SandboxSpec): Promise<unknown[]> {
  if (image === undefined) return [];
  return openEngine().listContainers({ all: true, filters: { label: [`outerlayer.claim=${claim}`] } });
}
