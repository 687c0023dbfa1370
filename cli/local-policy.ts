import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import {
  loadPolicy,
  MAX_POLICY_FILE_BYTES,
  POLICY_PATH,
  policyPaths,
  VALIDATORS_FOLDER,
  type PolicyFile,
} from '../shared/policy/load.ts';
import type { Policy } from '../shared/policy/policy.ts';
import { requireFolder } from './user-files.ts';

/** The policy in a working tree, as it would load once committed. */
export function loadLocalPolicy(root: string): Policy {
  const folder = join(requireFolder(root), VALIDATORS_FOLDER);
  const names = existsSync(folder) ? readdirSync(folder) : [];
  const listing = [POLICY_PATH, ...names.map((name) => `${VALIDATORS_FOLDER}/${name}`)].filter((path) =>
    statSync(join(root, path), { throwIfNoEntry: false })?.isFile(),
  );
  return loadPolicy(policyPaths(listing).map((path) => read(root, path)));
}

function read(root: string, path: string): PolicyFile {
  const file = join(root, path);
  return statSync(file).size > MAX_POLICY_FILE_BYTES
    ? { path, tooLarge: true }
    : { path, bytes: readFileSync(file) };
}
