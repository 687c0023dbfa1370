import type { Duplex, Readable, Writable } from 'node:stream';
import type { ServiceSettings } from '../../shared/recipe/service.ts';
import type { Isolation, Limits } from '../../shared/schemas/settings.ts';

/**
 * What a claim's sandboxes are made from. Each back end adds fields of its own. It is plain JSON, so that a job
 * folder can keep it.
 */
export interface Environment extends Partial<ImageSettings> {
  isolation: Isolation;
  /** The operator's shell line that runs in the build's sandbox before anything is checked out. */
  provision?: string | undefined;
}

/** An image, and what a recipe adds to it. */
export interface ImageSettings {
  image: string;
  /** `user[:group]`, in place of the image's. */
  user?: string | undefined;
  /** The recipe's workspace folder, which leads to the checkout. */
  link?: FolderLink | undefined;
  /** The image's `devcontainer.metadata` label, where the recipe is followed. */
  metadata?: string | undefined;
  /** The recipe's services. Only the container back end starts them. */
  services?: Services | undefined;
}

export interface FolderLink {
  path: string;
  target: string;
  /** Whether the link replaces a folder of the image that is not empty. */
  replaces: boolean;
}

export interface Services {
  list: Service[];
  /** The host names that lead to the sandbox's loopback, where every service listens. */
  names: string[];
  /** `runner.build.setupMinutes`, within which all must be ready. */
  startMinutes: number;
}

export type Service = ServiceSettings & { image: string };

/** An agent's program, which the runner supplies to each sandbox. */
export interface AgentProgram {
  /** Its name on the `PATH` inside. */
  command: string;
  /** Its name in messages. */
  title: string;
  /** The host's file. Without one, an image's own program serves. */
  executable: string | undefined;
  /** Host programs that it starts, and looks for in its own folder. */
  companions?: string[];
  /** The files and folders of the home that it writes to. */
  homeFiles: string[];
  /** The folder of its transcripts, relative to the home. */
  transcriptFolder: string;
  /** The variable that would move those files elsewhere. It is kept unset, so that the transcripts are found. */
  homeVariable: string;
}

export interface SnapshotLocation {
  /** Unique on this host, and fit to be an image's tag. */
  id: string;
  /** A private host folder, on the same file system as the sandboxes' folders. */
  folder: string;
}

export interface SandboxSpec {
  /** Unique on this host, such as `<claim>-build`. */
  name: string;
  /** The id of this runner home. Several homes can share one Docker engine. */
  owner: string;
  claim: string;
  /** A private host folder for the back end, which makes it, and removes it on `destroy`. */
  folder: string;
  /** A private host folder on the same file system, for what a back end keeps between sandboxes. */
  cache: string;
  /**
   * When set, `destroy` moves `folder` into this private folder instead of deleting it, and the runner empties
   * it later.
   */
  trash?: string;
  /** The files that it starts with. It gets a writable view of its own, and never changes the snapshot. */
  snapshot?: SnapshotLocation | undefined;
  /** Its files outlast its processes and the process that started it, until `destroy` or `removeSandboxes`. */
  reopenable?: boolean;
  /** The gateway's port inside, in place of any free one. */
  gatewayPort?: number | undefined;
  limits: Limits;
  agents: AgentProgram[];
  /** Whether the recipe's services start beside it. */
  services?: boolean;
  /** Opens the log for what the services print. */
  serviceLog?(): Writable;
  /** Gives up the wait for the services, or for the copy of a snapshot. */
  stopping?: AbortSignal;
  /** Steps get an empty home, also where the image has one for their user. */
  emptyHome?: boolean;
  /**
   * Host folders, seen read-only at `<paths.inputs>/<name>`, and complete before the start unless
   * `mountsInputs`. They lie outside `folder`. An image's user may differ from the runner's, so each must be
   * readable by any user: keep it private through its parent.
   */
  inputs: { source: string; name: string }[];
  /** Gets each connection made to `gatewayUrl`. It suits `httpServer.emit('connection', connection)`. */
  onConnection(connection: Duplex): void;
}

/**
 * A place with no network, where steps run one after another or at once, and share files and loopback.
 * It dies with the process that started it. Once it is gone, every method but `destroy` rejects with
 * `SandboxLost`. All paths are absolute, as seen inside. Whatever comes out of it is untrusted.
 */
export interface Sandbox {
  paths: SandboxPaths;
  /** `http://127.0.0.1:<port>` as seen inside: the only way out. */
  gatewayUrl: string;
  /** The host names of the services beside it. They lead to its loopback, so no proxy may be asked for them. */
  serviceNames?: string[] | undefined;
  /**
   * Resolves when the step's main process has exited and its output so far has been written to the sinks.
   * A background child lives on for later steps, and what it prints from then on is dropped.
   */
  run(step: Step): Promise<StepResult>;
  /** Writes a file, and makes its parent folders. */
  put(path: string, content: string | Buffer | Readable): Promise<void>;
  /**
   * Reads a regular file from `offset` to its present end, following no link. It is refused when that part
   * is longer than `maxBytes`. The caller reads `content` to its end or destroys it.
   */
  get(path: string, options: { maxBytes: number; offset?: number }): Promise<Fetched>;
  /** At most `limit` regular files below a folder, following no link. A missing folder has none. */
  list(folder: string, limit: number): Promise<ListedFile[]>;
  /**
   * Kills every process that steps left running, so that the files stop changing. Returns the path of a file which
   * was written since the start and holds one of `secrets`, if there is one.
   */
  freeze(secrets: string[]): Promise<string | undefined>;
  /**
   * Keeps the files of a frozen sandbox that started from no snapshot, and destroys it. The snapshot's folder must
   * exist. Returns how many bytes were stored outside that folder.
   */
  saveAs(snapshot: SnapshotLocation): Promise<number>;
  /** Ends every process and removes every file. It is safe to call twice. */
  destroy(): Promise<void>;
}

export interface SandboxPaths {
  /** Empty at the start, writable, and on disk. */
  work: string;
  /** The `HOME` of steps: the user's own in the image, or else an empty folder. */
  home: string;
  /** Writable, for the runner's own files. */
  scratch: string;
  inputs: string;
  /** Holds `outerlayer`, and comes first on the `PATH`. */
  programs: string;
}

export interface Step {
  /** A program that is not found exits 127, and one that cannot be started 126, as in a shell. */
  argv: string[];
  /** By default `paths.work`. */
  cwd?: string;
  /** Laid over the base environment: `PATH`, `HOME`, `LANG`, and in a container the image's `ENV`. */
  env?: Record<string, string>;
  /** A stream is passed on as it comes, at the step's pace, until it or the step ends. It is never destroyed. */
  stdin?: string | Readable;
  /** The sinks are never ended. A slow one holds the step back. */
  stdout: Writable;
  /** Without it, both streams go to `stdout` in the order in which they were written. */
  stderr?: Writable;
  /** Kills the step's whole process group. `run` then resolves as `killed`. */
  signal?: AbortSignal;
}

/** A step that dies of a signal from elsewhere has the status 128 plus the signal's number. */
export type StepResult = { kind: 'exited'; status: number } | { kind: 'killed' } | { kind: 'out_of_memory' };

export type Fetched =
  { kind: 'file'; content: Readable } | { kind: 'missing' } | { kind: 'refused'; reason: string };

export interface ListedFile {
  /** Relative to the listed folder. */
  path: string;
  bytes: number;
  modifiedMs: number;
}

/** The sandbox ended, or stopped making sense, and nothing more can be done in it. */
export class SandboxLost extends Error {}
