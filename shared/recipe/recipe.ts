import { UsageError } from '../errors.ts';

/** The first that exists is the recipe. */
export const RECIPE_PATHS = ['.devcontainer/devcontainer.json', '.devcontainer.json'];

/** Paths are from the repository's root, which is itself `''`. */
export interface ImageBuild {
  dockerfile: string;
  context: string;
  args: Record<string, string>;
  target: string | undefined;
}

export interface Command {
  /** Such as `postCreateCommand`, or `postCreateCommand.server` in the object form. */
  name: string;
  argv: string[];
}

export interface Recipe {
  path: string;
  image: { kind: 'named'; name: string } | ({ kind: 'built' } & ImageBuild) | undefined;
  user: string | undefined;
  /** `containerEnv`, and then `remoteEnv`, which may refer to it. */
  variables: Record<string, string>[];
  /** One stage after another. The commands of a stage run at once. */
  stages: Command[][];
  unsupported: string[];
}

/** The recipe cannot be followed. No other sandbox stands in for the one that it describes. */
export class RecipeFailure extends UsageError {}
