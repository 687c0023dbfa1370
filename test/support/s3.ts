import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DeleteObjectCommand, ListObjectsV2Command, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { execa, type ResultPromise } from 'execa';
import { vi } from 'vitest';
import { findProgram } from '../../shared/system/package-files.ts';
import { freePort } from '../../workers/stack/ports.ts';
import { hasCondaProgram } from './conda-programs.ts';
import { temporaryFolder } from './git.ts';

export const hasS3 = () => hasCondaProgram('weed', 'seaweedfs');

const KEYS = { accessKeyId: 'dummy-access-key', secretAccessKey: 'dummy-secret-key' };
const BUCKET = 'outerlayer';

/** A real SeaweedFS on loopback, with one bucket. It stops should the test run be killed. */
export async function startTestS3() {
  const folder = temporaryFolder();
  const ports: Record<string, number> = {};
  for (const part of ['master', 'volume', 'filer', 's3'])
    for (const name of [`${part}.port`, `${part}.port.grpc`]) ports[name] = await freePort();
  const weed = (args: string[], input = '') =>
    execa('setpriv', ['--pdeathsig', 'KILL', findProgram('weed')!, ...args], {
      cwd: folder,
      env: {
        PATH: process.env.PATH,
        HOME: folder,
        TMPDIR: folder,
        AWS_ACCESS_KEY_ID: KEYS.accessKeyId,
        AWS_SECRET_ACCESS_KEY: KEYS.secretAccessKey,
      },
      extendEnv: false,
      input,
      stdout: 'ignore',
      stderr: 'ignore',
      reject: false,
    });
  const flags = [
    [
      'server',
      '-s3',
      `-dir=${folder}`,
      '-ip=127.0.0.1',
      '-ip.bind=127.0.0.1',
      '-s3.ip.bind=127.0.0.1',
      '-master.telemetry=false',
    ],
    [
      '-master.volumeSizeLimitMB=512',
      '-volume.max=0',
      '-s3.port.iceberg=0',
      '-master.raftHashicorp',
      '-master.electionTimeout=1s',
    ],
    [`-filer.localSocket=${folder}/filer.sock`, `-s3.localSocket=${folder}/s3.sock`],
    Object.entries(ports).map(([name, port]) => `-${name}=${port}`),
  ].flat();
  const endpoint = `http://127.0.0.1:${ports['s3.port']}`;
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
  const client = new S3Client({
    endpoint,
    forcePathStyle: true,
    region: 'us-east-1',
    credentials: KEYS,
    defaultsMode: 'standard',
  });
  const objects = async (prefix = '') =>
    ((await client.send(new ListObjectsV2Command({ Bucket: BUCKET, Prefix: prefix }))).Contents ?? []).map(
      ({ Key }) => Key!,
    );

  let server: ResultPromise;
  async function listen() {
    server = weed(flags);
    await vi.waitFor(() => fetch(endpoint), { timeout: 120_000, interval: 200 });
  }
  /** After a restart, SeaweedFS listens for about 18 s before it stores anything. */
  async function start() {
    await listen();
    const probe = { Bucket: BUCKET, Key: 'probe' };
    const put = () => client.send(new PutObjectCommand({ ...probe, Body: Buffer.alloc(4096) }));
    await vi.waitFor(put, { timeout: 120_000, interval: 200 });
    await client.send(new DeleteObjectCommand(probe));
  }
  async function kill() {
    server.kill('SIGKILL');
    await server;
  }
  await listen();
  const master = `-master=127.0.0.1:${ports['master.port']}.${ports['master.port.grpc']}`;
  await vi.waitFor(
    () => weed(['shell', master], `s3.bucket.create -name ${BUCKET}\n`).then(() => objects()),
    { timeout: 120_000 },
  );

  // As an editor on Windows saves it.
  const credentialFile = join(folder, 'credentials');
  writeFileSync(
    credentialFile,
    `\uFEFF[default]\r\naws_access_key_id = ${KEYS.accessKeyId}\r\naws_secret_access_key = ${KEYS.secretAccessKey}\r\n`,
  );
  return {
    /** For `control.blobs`. */
    settings: { bucket: BUCKET, endpoint, region: 'us-east-1', credentialFile },
    objects,
    start,
    kill,
    signal: (name: NodeJS.Signals) => void server.kill(name),
    stop: () => (client.destroy(), kill()),
  };
}
