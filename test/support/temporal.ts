import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { NativeConnection } from '@temporalio/worker';
import { freePort } from '../../workers/stack/ports.ts';
import { EMBEDDED_NAMESPACE, startTemporalServer } from '../../workers/stack/temporal-server.ts';

/** A real Temporal server of the test's own, with a client. */
export async function startTestTemporal() {
  const folder = mkdtempSync(join(tmpdir(), 'outerlayer-temporal-'));
  const server = await startTemporalServer({ folder, port: await freePort() });
  const connection = await Connection.connect({ address: server.address });
  return {
    address: server.address,
    namespace: EMBEDDED_NAMESPACE,
    client: new Client({ connection, namespace: EMBEDDED_NAMESPACE }),
    async stop() {
      await connection.close();
      await server.stop();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

/** The same with a control plane's kind of connection, whose errors differ from those of the other kind. */
export async function startTemporalOfPlane() {
  const server = await startTestTemporal();
  const connection = await NativeConnection.connect({ address: server.address });
  const client = new Client({ connection, namespace: server.namespace });
  return { ...server, client, stop: () => connection.close().finally(() => server.stop()) };
}
