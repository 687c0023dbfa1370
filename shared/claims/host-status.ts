import type { Host, HostReport } from '../schemas/hosts.ts';
import { RUNNER_PROTOCOL } from '../temporal/names.ts';

export const OFFLINE_MS = 90_000;

const CAUSES: Partial<Record<Host['status'], string>> = {
  stopped: 'It was shut down. Run "outerlayer runner start" on its host.',
  offline: 'It no longer checks in. Check that it runs, and can reach the control plane.',
  outdated: 'It is too old for the control plane. Update it.',
  'low on disk': 'Its folder has less than runner.minFreeDiskMb free. Free some space.',
  draining: 'It takes no new work until "outerlayer runner resume" is run on its host.',
};

export function hostOf(report: HostReport, seenAt: string, nowMs: number): Host {
  return { ...report, status: statusOf(report, nowMs - Date.parse(seenAt)), seenAt };
}

/** The first that applies. A runner is `ready` only while it takes work. */
export function statusOf(report: HostReport, silentMs: number = 0): Host['status'] {
  if (report.stopped) return 'stopped';
  if (silentMs >= OFFLINE_MS) return 'offline';
  if (report.protocol < RUNNER_PROTOCOL) return 'outdated';
  if (report.blocked !== null) return 'blocked';
  if (report.lowDisk) return 'low on disk';
  if (report.draining) return 'draining';
  return report.freeSlots > 0 ? 'ready' : 'busy';
}

export function isOnline({ status }: Host): boolean {
  return status !== 'stopped' && status !== 'offline';
}

/** Why it takes no work, and what to do. Undefined while it takes work, or will once a slot is free. */
export function causeOf({ status, blocked, draining }: Host): string | undefined {
  const first = status === 'blocked' && blocked !== null ? blocked : CAUSES[status];
  // It stays drained when the first cause is gone.
  return draining && status !== 'draining' ? `${first} It is also drained. ${CAUSES.draining}` : first;
}
