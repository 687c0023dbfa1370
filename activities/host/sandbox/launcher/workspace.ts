import { mkdir, rm, symlink } from 'node:fs/promises';
import { dirname } from 'node:path';
import { hasCode } from '../../../../shared/errors.ts';
import type { FolderLink } from '../sandbox.ts';

const SYSTEM_FOLDER = /^\/((bin|dev|etc|lib\w*|proc|sandbox|sbin|sys)(\/.*)?|run|tmp|usr(\/local)?|var)?$/;

/**
 * Makes the recipe's workspace folder lead to the checkout. What the image has there goes, as it would be
 * hidden under a mount, so that no step runs an old copy of the code. A folder that steps need stays.
 */
export async function linkWorkspace({ path, target }: FolderLink, needed: string[]): Promise<void> {
  if (SYSTEM_FOLDER.test(path) || needed.some((folder) => `${folder}/`.startsWith(`${path}/`))) return;
  try {
    await rm(path, { recursive: true, force: true });
  } catch (error) {
    // The image declares a volume there.
    if (hasCode(error, 'EBUSY')) return;
    throw error;
  }
  await mkdir(dirname(path), { recursive: true });
  await symlink(target, path);
}
