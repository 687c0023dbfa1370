import { createHash, createPublicKey, generateKeyPairSync } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export interface HostKey {
  /** Tells this runner home from every other, also on one machine. */
  fingerprint: string;
}

/** Reads `host-key.pem`, which is made at the first start. */
export function loadHostKey(runnerFolder: string): HostKey {
  const file = join(runnerFolder, 'host-key.pem');
  if (!existsSync(file)) {
    const pem = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' });
    writeFileSync(file, pem, { mode: 0o600, flush: true });
  }
  const publicKey = createPublicKey(readFileSync(file)).export({ type: 'spki', format: 'der' });
  return { fingerprint: createHash('sha256').update(publicKey).digest('hex').slice(0, 16) };
}
