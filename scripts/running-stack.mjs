import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { readIfThere, root } from './shell.mjs';

/** A stack, a runner and a control plane each load the native code of one of these. */
const LOADED = ['better-sqlite3', '@temporalio/core-bridge'].map((name) =>
  join(root, 'node_modules', name, '/'),
);

/** The id of another process that runs on this checkout, however it was started. Only Linux can tell. */
export function findRunningStack() {
  return (existsSync('/proc') ? readdirSync('/proc') : [])
    .filter((pid) => /^\d+$/.test(pid) && Number(pid) !== process.pid)
    .find((pid) => {
      const maps = readIfThere(`/proc/${pid}/maps`);
      return LOADED.some((folder) => maps?.includes(folder));
    });
}
