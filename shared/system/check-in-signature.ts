import { createHash, createPublicKey, sign, verify, type KeyObject } from 'node:crypto';
import type { CheckIn, HostReport } from '../schemas/hosts.ts';

export function publicHalf(hostKey: KeyObject): string {
  return createPublicKey(hostKey).export({ type: 'spki', format: 'der' }).toString('base64');
}

/** The signature also covers the runner key, so a check-in that was overheard is no use with another. */
export function signCheckIn(
  report: HostReport,
  hostKey: KeyObject,
  runnerKey: string,
  at: Date = new Date(),
): CheckIn {
  const signedAt = at.toISOString();
  const signature = sign(null, signedText(report, signedAt, keyHash(runnerKey)), hostKey).toString('base64');
  return { ...report, publicKey: publicHalf(hostKey), signedAt, signature };
}

/** `runnerKeyHash` is the key's SHA-256 in hex, as the store has it. */
export function isSigned(checkIn: CheckIn, runnerKeyHash: string): boolean {
  const key = { key: Buffer.from(checkIn.publicKey, 'base64'), type: 'spki', format: 'der' } as const;
  try {
    return verify(
      null,
      signedText(checkIn, checkIn.signedAt, runnerKeyHash),
      key,
      Buffer.from(checkIn.signature, 'base64'),
    );
  } catch {
    return false;
  }
}

function signedText(report: HostReport, signedAt: string, runnerKeyHash: string): Buffer {
  const { name, protocol, slots, freeSlots, draining, blocked, lowDisk } = report;
  return Buffer.from(
    JSON.stringify([name, protocol, slots, freeSlots, draining, blocked, lowDisk, signedAt, runnerKeyHash]),
  );
}

function keyHash(secret: string): string {
  return createHash('sha256').update(secret).digest('hex');
}
