import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Command } from 'commander';
import { hasCode } from '../../shared/errors.ts';
import { starterFiles } from '../init/starter-files.ts';
import { TOOLCHAINS, type Toolchain } from '../init/toolchains.ts';
import { subcommand } from '../options.ts';
import { print, type Printing } from '../output.ts';
import { requireFolder } from '../user-files.ts';

export function addInit(program: Command): void {
  subcommand(program, 'init [dir]', 'write a starter .outerlayer/ folder, overwriting nothing').action(
    (dir: string | undefined, options: Printing) => init(requireFolder(dir ?? '.'), options),
  );
}

function init(root: string, options: Printing): void {
  const toolchain = TOOLCHAINS.find(({ lockFile }) => existsSync(join(root, lockFile)));
  const files = starterFiles(toolchain, existsSync(join(root, 'AGENTS.md')) ? '.agents' : '.outerlayer');
  const written: string[] = [];
  const kept: string[] = [];
  for (const [path, content] of Object.entries(files))
    (create(join(root, path), content) ? written : kept).push(path);
  print(options, { written, kept, allowHosts: toolchain?.hosts ?? [] }, () =>
    [
      ...written.map((path) => `wrote ${path}`),
      ...kept.map((path) => `kept  ${path}`),
      '',
      advice(toolchain),
      'Commit these files. Checks are read from the default branch.',
    ].join('\n'),
  );
}

function create(file: string, content: string): boolean {
  mkdirSync(dirname(file), { recursive: true });
  try {
    writeFileSync(file, content, { flag: 'wx', mode: content.startsWith('#!') ? 0o755 : 0o644 });
    return true;
  } catch (error) {
    if (hasCode(error, 'EEXIST')) return false;
    throw error;
  }
}

function advice(toolchain: Toolchain | undefined): string {
  if (!toolchain)
    return 'No lock file was found. Put your test command in unit-tests.yaml, and your install step in setup.sh.';
  return `Found ${toolchain.lockFile}. To install from it, the runner's config.json needs:\n  ${JSON.stringify({ runner: { allowHosts: toolchain.hosts } })}`;
}
