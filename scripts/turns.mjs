// Lets one set-up at a time change the checkout. Node has no file locks, and no package is installed yet. So each
// set-up leaves a file with its process id, and has the turn when it then finds that of no other living process.
import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { readIfThere, root, say } from './shell.mjs';

const folder = join(root, '.tools', 'turns');
const own = join(folder, String(process.pid));

/** @type {Promise<void> | undefined} */
let turn;

/**
 * Where there is work, waits for the turn, and answers whether there still is. The turn lasts until `endTurn`, or
 * the end of this process.
 * @param {() => boolean} hasWork
 */
export async function takeTurnIf(hasWork) {
  if (!hasWork()) return false;
  await (turn ??= waitForTurn());
  return hasWork();
}

export function endTurn() {
  if (turn) rmSync(own, { force: true });
}

async function waitForTurn() {
  mkdirSync(folder, { recursive: true });
  process.on('exit', endTurn);
  for (let tries = 1; ; tries++) {
    writeFileSync(own, startOf(String(process.pid)));
    const other = readdirSync(folder).find((pid) => Number(pid) !== process.pid && isAlive(pid));
    if (other === undefined) return;
    rmSync(own);
    if (tries === 5) say(`Waiting for the set-up in process ${other}…`);
    await sleep(50 + 200 * Math.random());
  }
}

/** @param {string} pid */
function isAlive(pid) {
  try {
    process.kill(Number(pid), 0);
  } catch (error) {
    if (/** @type {NodeJS.ErrnoException} */ (error).code !== 'EPERM') return false;
  }
  return readIfThere(join(folder, pid)) === startOf(pid);
}

/**
 * On Linux, tells a process from a later one with its id.
 * @param {string} pid
 */
function startOf(pid) {
  return readIfThere(`/proc/${pid}/stat`)?.split(') ').at(-1)?.split(' ')[19] ?? '';
}
