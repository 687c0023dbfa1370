export const PRIORITIES = ['urgent', 'normal', 'low'] as const;
export type Priority = (typeof PRIORITIES)[number];

/** That of a normal build, which is also what Temporal gives a task that has none. */
export const DEFAULT_PRIORITY_KEY = 3;

/** Temporal serves the lowest key first. Unless it is urgent, work that has begun goes before new work. */
export function priorityKeyOf(priority: Priority, isNewWork: boolean): number {
  if (priority === 'urgent') return 1;
  return (priority === 'normal' ? 2 : 4) + Number(isNewWork);
}
