import { createCipheriv, createDecipheriv, createHmac, randomBytes } from 'node:crypto';
import { Refusal } from '../../shared/errors.ts';
import type { Db, Tx } from './database.ts';
import type { Time } from './tables.ts';
import { now, sha256 } from './values.ts';

const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/**
 * The stored reply to a write with an idempotency key. A repeated request gets this reply and has no second
 * effect. A reply can hold a new API key, so it is encrypted under the caller's own secret, which the store does
 * not have.
 */
export class IdempotentReply {
  readonly #id: string;
  readonly #key: Buffer;
  readonly #fingerprint: string;

  /** `request` is any text that differs between different requests. */
  constructor(secret: string, idempotencyKey: string, request: string) {
    this.#key = createHmac('sha256', secret).update(idempotencyKey).digest();
    this.#id = sha256(this.#key.toString('hex'));
    this.#fingerprint = sha256(request);
  }

  async find(db: Db): Promise<unknown> {
    const kept = await db.selectFrom('replies').selectAll().where('id', '=', this.#id).executeTakeFirst();
    if (!kept?.sealed) return undefined;
    if (kept.fingerprint === this.#fingerprint) return this.#unseal(kept.sealed);
    throw new Refusal(
      422,
      'idempotency_key_reused',
      'That idempotency-key was used for another request. Send a new one.',
    );
  }

  /** Fails if a duplicate has stored its reply, which undoes the transaction. */
  async store(tx: Tx, reply: unknown): Promise<void> {
    const row = { id: this.#id, fingerprint: this.#fingerprint, createdAt: now(), sealed: this.#seal(reply) };
    await tx.insertInto('replies').values(row).execute();
  }

  #seal(reply: unknown): Buffer {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, this.#key, nonce);
    return Buffer.concat([nonce, cipher.update(JSON.stringify(reply)), cipher.final(), cipher.getAuthTag()]);
  }

  #unseal(sealed: Buffer): unknown {
    const cipher = createDecipheriv(CIPHER, this.#key, sealed.subarray(0, NONCE_BYTES));
    cipher.setAuthTag(sealed.subarray(-TAG_BYTES));
    return JSON.parse(
      Buffer.concat([cipher.update(sealed.subarray(NONCE_BYTES, -TAG_BYTES)), cipher.final()]).toString(),
    );
  }
}

export async function pruneReplies(db: Db, before: Time): Promise<void> {
  await db.deleteFrom('replies').where('createdAt', '<', before).execute();
}
