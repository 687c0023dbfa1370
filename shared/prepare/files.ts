import type { Mirror } from '../git/mirror.ts';
import { git } from '../git/run.ts';

/** Of the two spellings, the first that exists counts. */
export const PREPARE_PATHS = ['.outerlayer/prepare.yaml', '.outerlayer/prepare.yml'];

export const SETUP_SCRIPT = '.outerlayer/setup.sh';

/** The files from which mise takes a project's runtimes. */
export const VERSION_FILES: string[] =
  `mise.toml .mise.toml mise/config.toml .mise/config.toml .config/mise.toml
  .config/mise/config.toml .tool-versions .nvmrc .node-version .python-version .ruby-version .go-version
  .java-version .bun-version`.split(/\s+/);

/** Whether a commit has a prepare file or names runtimes. A recipe can give it a prepare step besides. */
export async function hasPrepareFiles(mirror: Mirror, commit: string): Promise<boolean> {
  const args = ['ls-tree', '--name-only', '--full-tree', '--', commit, ...PREPARE_PATHS, ...VERSION_FILES];
  return (await git(mirror.folder, args)).length > 0;
}
