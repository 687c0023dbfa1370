import { readFile } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { endianness } from 'node:os';
import ipaddr from 'ipaddr.js';

/** The kernel's tables of sockets. A client with an IPv6 socket, as Java has, is in the second also over IPv4. */
const TABLES = ['/proc/net/tcp', '/proc/net/tcp6'];

/** A table is read a page at a time, and misses a row when others go meanwhile. */
const READINGS = 3;

/** Whether the other end of a loopback connection belongs to this account, or to root, who can become it. */
export async function isFromOwner(socket: Socket): Promise<boolean> {
  const { remoteAddress, remotePort, localAddress, localPort } = socket;
  if (!remoteAddress || !remotePort || !localAddress || !localPort) return false;
  // A socket that no process holds any more has the inode 0, and can show as root's.
  const ends = `${written(remoteAddress, remotePort)} ${written(localAddress, localPort)}`;
  const row = new RegExp(`: ${ends}(?: \\S+){4} +(\\d+) +\\d+ [1-9]`);
  for (let reading = 0; reading < READINGS; reading++) {
    for (const table of TABLES) {
      const uid = row.exec(await readFile(table, 'latin1').catch(() => ''))?.[1];
      if (uid !== undefined) return [process.geteuid?.(), 0].includes(Number(uid));
    }
  }
  return false;
}

/** A pattern for an address and port as either table has them. */
function written(address: string, port: number): string {
  const bytes = ipaddr.parse(address).toByteArray();
  const mapped = bytes.length === 4 ? `(?:${words([...Buffer.alloc(10), 255, 255])})?` : '';
  return `${mapped}${words(bytes)}:${port.toString(16).padStart(4, '0').toUpperCase()}`;
}

function words(bytes: number[]): string {
  const buffer = Buffer.from(bytes);
  return (endianness() === 'LE' ? buffer.swap32() : buffer).toString('hex').toUpperCase();
}
