import { createHash, randomBytes } from 'node:crypto';
import type { Flag, Time } from './tables.ts';

export function newId(): string {
  return randomBytes(8).toString('hex');
}

export function now(offsetMs: number = 0): Time {
  return new Date(Date.now() + offsetMs).toISOString();
}

/** To the millionth of a dollar, so that sums show no error of floating point. */
export function roundedUsd(usd: number): number {
  return Math.round(usd * 1e6) / 1e6;
}

export function flag(value: boolean): Flag {
  return value ? 1 : 0;
}

export function sha256(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}
