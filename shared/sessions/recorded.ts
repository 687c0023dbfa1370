/** Whether commands and edits are known. A transcript without one readable turn shows neither. */
export function hasDetail(sessions: readonly { turns: number }[]): boolean {
  return sessions.some(({ turns }) => turns > 0);
}
