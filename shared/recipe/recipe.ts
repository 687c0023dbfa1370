import { UsageError } from '../errors.ts';
import type { ServiceSettings } from './service.ts';

/** The first that exists is the recipe. Without either, it is one in a subfolder of `.devcontainer`. */
export const RECIPE_PATHS = ['.devcontainer/devcontainer.json', '.devcontainer.json'];

/** Paths are from the repository's root, which is itself `''`. */
export interface ImageBuild {
  /** Its path, or the text that a Compose file holds. */
  dockerfile: string | { text: string };
  context: string;
  args: Record<string, string>;
  target: string | undefined;
}

export type ImageOrigin = { kind: 'named'; name: string } | ({ kind: 'built' } & ImageBuild);

export interface Command {
  /** Such as `postCreateCommand`, or `postCreateCommand.server` in the object form. */
  name: string;
  argv: string[];
}

/** What one file, feature or image says of the steps. A later layer's users and variables win. */
export interface Layer {
  containerUser?: string | undefined;
  remoteUser?: string | undefined;
  containerEnv: Record<string, string>;
  remoteEnv: Record<string, string>;
  /** One entry for each lifecycle command, in their order. */
  commands: Command[][];
}

export interface Features {
  /** The options by the feature's id, as the recipe gives them. */
  wanted: Record<string, string | boolean | Record<string, string | boolean | number>>;
  order: string[];
}

/** A file or folder of the repository, and where a container would have it. */
export interface RepositoryMount {
  source: string;
  target: string;
}

export type RecipeService = ServiceSettings & { image: ImageOrigin; mounts: RepositoryMount[] };

export interface Recipe {
  path: string;
  image: ImageOrigin | undefined;
  features: Features;
  /** The recipe's own comes last. */
  layers: Layer[];
  /** One stage after another. The commands of a stage run at once. */
  stages: Command[][];
  /** Where the recipe expects the repository, or a folder of it. A mount hides what the image has there. */
  workspace: RepositoryMount & { isMounted: boolean };
  /** The folder of the repository in which its commands start. */
  folder: string;
  /** Those that start beside the sandbox. */
  services: RecipeService[];
  /** The host names of every service, the sandbox's own included. */
  serviceNames: string[];
  /** Sentences for the log, on what has no effect. */
  notes: string[];
}

/** Reads a file of the base commit. */
export type ReadFile = (path: string) => Promise<Uint8Array | undefined>;

/** The recipe cannot be followed. No other sandbox stands in for the one that it describes. */
export class RecipeFailure extends UsageError {}
