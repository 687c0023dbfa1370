import type { Claim } from '../schemas/claims.ts';

export function hasEnded({ status }: Pick<Claim, 'status'>): boolean {
  return status !== 'waiting' && status !== 'running';
}
