import { createHash, randomBytes } from 'node:crypto';
import type { Flag, Time } from './tables.ts';

export function newId(): string {
  return randomBytes(8).toString('hex');
}

export function now(offsetMs: number = 0): Time {
  return new Date(Date.now() + offsetMs).toISOString();
}

export function flag(value: boolean): Flag {
  return value ? 1 : 0;
}

export function sha256(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}
