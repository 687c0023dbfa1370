import type { Host, HostReport } from '../schemas/hosts.ts';
import { RUNNER_PROTOCOL } from '../temporal/names.ts';

const OFFLINE_MS = 90_000;

export function hostOf(report: HostReport, seenAt: string, nowMs: number): Host {
  return { ...report, status: statusOf(report, nowMs - Date.parse(seenAt)), state: stateOf(report), seenAt };
}

export function stateOf({ draining, blocked, lowDisk, freeSlots }: HostReport): Host['state'] {
  if (draining) return 'draining';
  if (blocked !== null) return 'blocked';
  if (lowDisk) return 'low on disk';
  return freeSlots > 0 ? 'taking work' : 'full';
}

function statusOf({ protocol, draining, freeSlots }: HostReport, silentMs: number): Host['status'] {
  if (silentMs >= OFFLINE_MS) return 'offline';
  if (protocol < RUNNER_PROTOCOL) return 'outdated';
  if (draining) return 'draining';
  return freeSlots > 0 ? 'ready' : 'busy';
}
