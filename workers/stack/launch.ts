import { once } from 'node:events';
import { finished } from 'node:stream/promises';
import { execa, type Subprocess } from 'execa';
import { shellQuoted } from '../../shared/text.ts';
import type { LogFile } from './log-file.ts';

export interface TemporalServerOptions {
  /** Holds the database and the log. */
  folder: string;
  port: number;
  /** Without it there is no UI. */
  uiPort?: number | undefined;
}

export interface TemporalProcess {
  /** Undefined in a container. */
  pid?: number | undefined;
  exited: Promise<unknown>;
  /** Kills it, which is safe: all that it has acknowledged is on disk. A graceful stop would take seconds. */
  stop(): Promise<void>;
}

/** One way to run Temporal's command, so that it answers on the ports of `options`. */
export type Launch = (
  command: string[],
  options: TemporalServerOptions,
  log: LogFile,
) => Promise<TemporalProcess>;

/** On the host's own loopback, where every account can use it. */
export const launchOpenly: Launch = async (command, { folder }, log) =>
  startGroup(withLifeline(['/bin/sh', '-c', 'read -r _'], command), folder, log);

/**
 * Runs `lifeline` beside `command`, with the standard input, and kills their process group when it ends. So the
 * server cannot outlive a killed parent.
 */
export function withLifeline(lifeline: string[], command: string[]): string[] {
  const line = `exec 9<&0; (${lifeline.map(shellQuoted).join(' ')} <&9; kill -KILL 0) & exec "$@" 9<&- </dev/null`;
  return ['/bin/sh', '-c', line, 'temporal', ...command];
}

/** Without `USER`, Temporal does not start for an account that /etc/passwd lacks, such as one of LDAP. */
export function variablesIn(folder: string): Record<string, string> {
  return { HOME: folder, USER: 'temporal' };
}

/** Starts a process group that has a lifeline, with an IPC channel to it. */
export function startGroup(
  [program = '', ...args]: string[],
  folder: string,
  log: LogFile,
): TemporalProcess & Pick<Subprocess, 'send'> {
  const child = execa(program, args, {
    detached: true,
    cwd: folder,
    buffer: false,
    ipc: true,
    env: variablesIn(folder),
    extendEnv: false,
    reject: false,
  });
  for (const output of [child.stdout, child.stderr]) output.on('data', (text: Buffer) => log.write(text));
  const exited = once(child, 'exit');
  return {
    pid: child.pid,
    exited,
    send: child.send.bind(child),
    stop: async () => {
      child.stdin.destroy();
      // The output ends with the last process of the group.
      await Promise.allSettled([exited, finished(child.stderr)]);
    },
  };
}
