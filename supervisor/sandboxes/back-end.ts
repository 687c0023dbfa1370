import type { Duplex } from 'node:stream';
import { UsageError } from '../../shared/errors.ts';
import type { Limits, RunnerSettings } from '../../shared/schemas/settings.ts';
import type { ImageSource } from './image-source.ts';
import type { ImageUse } from './protocol.ts';
import type { Environment, Sandbox, SandboxPaths, SandboxSpec, SnapshotLocation } from './sandbox.ts';

/**
 * One kind of sandbox. A claim calls `configure` once, `launch` for each of its sandboxes, and `removeLeftovers`
 * at its end. That last call may come from another process, which has only the stored environment.
 */
export interface BackEnd<Own extends Environment = Environment> {
  /** False when steps run on the host itself, with its network. No judge and no host check runs then. */
  isolates: boolean;
  /** Whether a running sandbox sees the files that are added to an input folder later. */
  mountsInputs: boolean;
  /** Whether it starts the services of a recipe's Compose file. */
  startsServices: boolean;
  /** Undefined where a sandbox's files cannot be kept apart from the host's. */
  snapshots: SnapshotSupport<Own> | undefined;
  /** Throws a `UsageError` that says what this host lacks. It is called often, so it fetches and boots nothing. */
  checkHost(settings: Partial<RunnerSettings>): Promise<void>;
  /** Checks the host, and obtains the image if it uses one. Throws a `UsageError` when it cannot work here. */
  configure(settings: Partial<RunnerSettings>, images: ImageSource): Promise<Own>;
  /** Names the sandbox for a log, such as "a container of node:22". */
  describe(environment: Own): string;
  /** Starts the launcher. If this throws, nothing is left running. */
  launch(environment: Own, spec: SandboxSpec): Promise<Launched>;
  /**
   * Ends every process of a `reopenable` sandbox, and starts the launcher again on its files. Another process may
   * have started it. Neither a failure nor `destroy` removes the files. Undefined when they did not last.
   */
  relaunch(environment: Own, spec: SandboxSpec): Promise<Launched | undefined>;
  /** Removes what a claim has outside its host folder. It is safe to repeat, and after a failed start. */
  removeLeftovers(environment: Own, claim: Leftovers): Promise<void>;
  /** For `doctor`: sentences on what a running sandbox lacks. */
  examine(sandbox: Sandbox, limits: Limits): Promise<string[]>;
  /** For `doctor`: its further checks of the host, by name. Each returns what it found, or throws the fix. */
  hostChecks(settings: RunnerSettings): Record<string, () => string>;
  /** For `init`: the entries of `runner.toolFolders` that it needs in order to see these programs of the host. */
  toolFoldersFor(programs: string[]): string[];
}

/** What a back end knows of its snapshots, besides saving one and starting from one. */
export interface SnapshotSupport<Own extends Environment = Environment> {
  /** Names the system below a snapshot, such as an image's id. A snapshot fits only the one that it was made on. */
  systemId(environment: Own): Promise<string>;
  /** Whether the part outside its folder still exists. */
  isPresent(snapshot: SnapshotLocation): Promise<boolean>;
  /** Removes that part, if any. False when it is still in use. */
  remove(snapshot: SnapshotLocation): Promise<boolean>;
  /** Why each sandbox must copy the snapshots that are kept in `folder`. Undefined when it is copy-on-write. */
  whyCopied(folder: string): Promise<string | undefined>;
}

/** For a back end that keeps a snapshot in its folder alone. */
export const IN_FOLDER: Pick<SnapshotSupport, 'isPresent' | 'remove'> = {
  isPresent: async () => true,
  remove: async () => true,
};

export interface Leftovers extends Pick<SandboxSpec, 'owner' | 'claim'> {
  /** The parent of the sandboxes' host folders. */
  folder: string;
  /** True when every sandbox is known to have stopped. */
  areStopped?: boolean;
}

/** For a back end that has nothing to add to `doctor` and `init`. */
export const NO_ADVICE: Pick<BackEnd, 'examine' | 'hostChecks' | 'toolFoldersFor'> = {
  examine: async () => [],
  hostChecks: () => ({}),
  toolFoldersFor: () => [],
};

/** A running launcher. Steps, files and gateway connections all travel over its stream. */
export interface Launched {
  /** Texts by path. Before any step, the launcher fills in as root those of the files that are there and empty. */
  systemFiles?: Record<string, string> | undefined;
  /** Closes when the launcher is gone. */
  stream: Duplex;
  /** Set by a back end that cannot give steps the usual paths. */
  paths?: SandboxPaths;
  /** The variables that the sandbox's system sets for its programs. */
  env: Record<string, string>;
  /** Folders that the back end puts first on the `PATH`. */
  programFolders: string[];
  image?: ImageUse;
  /** The recipe's services. They start once the sandbox can run steps, and `destroy` removes them. */
  services?: { names: string[]; start(sandbox: Pick<Sandbox, 'run'>): Promise<void> };
  /**
   * Called before the first step, where `spec.limits` may not hold by themselves. Returns the `run` under which
   * they do, or throws a `Failure` that names those that cannot.
   */
  holdLimits?(run: Sandbox['run']): Promise<Sandbox['run']>;
  /** How long the launcher may take to answer, when one minute is too little. */
  startLimitMinutes?: number;
  /** The start of what the launcher and its wrapper wrote to standard error. It is whole after `destroy`. */
  errorOutput(): string;
  /** Does the work of `Sandbox.saveAs`. `destroy` follows, whether or not this succeeds. */
  save(snapshot: SnapshotLocation, sandbox: Pick<Sandbox, 'run'>): Promise<number>;
  /** Resolves when no process is left. It is called once. */
  destroy(): Promise<void>;
}

/** Adds to what `errorOutput` returns, up to a bound. */
export function appendErrorOutput(errorOutput: string, data: Buffer): string {
  return (errorOutput + data.toString()).slice(0, 2000);
}

/** A setting that a back end refuses. Unlike a missing program, it is reported even where another back end works. */
export class BadSetting extends UsageError {}
