// What the host and the launcher agree on. The host is an HTTP/2 client, and the launcher its server.
import { join } from 'node:path';
import type { AgentProgram, FolderLink, SandboxPaths } from './sandbox.ts';

export const paths: SandboxPaths = {
  work: '/sandbox/work',
  home: '/sandbox/home',
  scratch: '/sandbox/scratch',
  inputs: '/outerlayer',
  programs: '/outerlayer/.tools/bin',
};

/** The path inside a sandbox of one of our tools. */
export function toolsPath(...parts: string[]): string {
  return join(paths.inputs, '.tools', ...parts);
}

/** Each request is a POST to `/<name>`, with these arguments as JSON in the query. */
export interface Requests {
  /**
   * The reply is the gateway's port, and on a second line the home, where that is not `paths.home`. When `reopens`,
   * no file is changed.
   */
  prepare: {
    paths: SandboxPaths;
    profile: string;
    port?: number | undefined;
    reopens: boolean;
    systemFiles?: Record<string, string> | undefined;
  } & Partial<ImageUse>;
  /** The reply never ends. It has one byte for each connection made to the gateway's port. */
  arrivals: Record<string, never>;
  /** Carries, both ways, the connection that has waited longest. */
  accept: Record<string, never>;
  /** The body is a `Command`. The reply is frames of output, and then a frame with the result. */
  run: { id: number };
  /** The body is the standard input of a running step. There is no reply. */
  input: { id: number };
  kill: { id: number };
  /** The body is the content. */
  put: { path: string };
  get: { path: string; maxBytes: number; offset: number };
  list: { folder: string; limit: number };
  /** The body is a list of secrets. The reply is the path of a new file that holds one, or empty. */
  freeze: Record<string, never>;
}

export type AgentHome = Pick<AgentProgram, 'homeFiles' | 'transcriptFolder'>;

/** For a launcher that starts as the root of an image. */
export interface ImageUse {
  /** `user[:group]`, which the launcher becomes. */
  user: string | undefined;
  /**
   * When set, steps get the user's own home. `path` is the image's `HOME`, which takes precedence over
   * /etc/passwd.
   */
  ownHome: { path: string | undefined; agents: AgentHome[] } | undefined;
  link: FolderLink | undefined;
}

export interface Command {
  argv: string[];
  cwd: string;
  env: Record<string, string>;
  /** With null, it is the body of an `input` request. */
  stdin: string | null;
  stderr: 'merged' | 'apart';
}

/** The body of any reply but `ok` is a reason. */
export const statuses = { ok: 200, refused: 403, missing: 404, failed: 500 } as const;

/** The header with the number of bytes that a `get` is about to send. */
export const sizeHeader = 'file-bytes';

export const maxConnections = 512;

const streamWindowBytes = 256 * 1024;
export const sessionWindowBytes = 16 * streamWindowBytes;

/** The memory, in megabytes, has room for a full window on every connection. */
export const sessionOptions = {
  maxSessionMemory: 512,
  settings: { initialWindowSize: streamWindowBytes, enablePush: false },
};
