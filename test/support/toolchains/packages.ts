import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { packageFile } from '../../../shared/system/package-files.ts';
import { TestRepository, type Files } from '../git.ts';

/**
 * The folder in .tools/ where this shell line has run. It fetches what the tools themselves need, once, with the
 * machine's own clients and settings. `files` are there before it runs.
 */
export async function fetchedOnce(name: string, line: string, files: Files = {}): Promise<string> {
  const parent = packageFile('.tools', 'packages');
  const folder = join(parent, `${name}-${digest('sha256', JSON.stringify([line, files])).slice(0, 8)}`);
  if (existsSync(folder)) return folder;
  mkdirSync(parent, { recursive: true });
  const partial = mkdtempSync(`${folder}.partial-`);
  await execa('tar', ['-xz'], { cwd: partial, input: archive('tgz', { ...files, '.keep': '' }) });
  await execa('sh', ['-ec', line], { cwd: partial, stdin: 'ignore' });
  renameSync(partial, folder);
  return folder;
}

export function archive(format: 'tgz' | 'zip', files: Files): Buffer {
  const { folder } = TestRepository.create(files);
  return execFileSync('git', ['archive', `--format=${format}`, 'HEAD^{tree}'], { cwd: folder });
}

export function digest(
  algorithm: string,
  content: string | Buffer,
  encoding: 'hex' | 'base64' = 'hex',
): string {
  return createHash(algorithm).update(content).digest(encoding);
}
