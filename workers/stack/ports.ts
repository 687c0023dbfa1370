import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { hasCode } from '../../shared/errors.ts';

/**
 * A loopback port that is free now: the first of `preferred` that can be had, else another. That one lies below
 * the range that outgoing connections take their ports from, so it stays free while its server starts or restarts.
 */
export async function freePort(...preferred: (number | undefined)[]): Promise<number> {
  const [port = randomInt(10_000, 32_000), ...others] = preferred.filter((one) => one !== undefined);
  return (await isTaken(port, '127.0.0.1')) || (await isTaken(port, '::1')) ? freePort(...others) : port;
}

/** No port is taken on an address that the host lacks. */
async function isTaken(port: number, address: string): Promise<boolean> {
  const server = createServer().listen(port, address);
  try {
    await once(server, 'listening');
  } catch (error) {
    return hasCode(error, 'EADDRINUSE', 'EACCES');
  }
  await once(server.close(), 'close');
  return false;
}
