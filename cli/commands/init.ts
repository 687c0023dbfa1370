import type { Command } from 'commander';
import type { InitOptions } from '../init/init.ts';
import { withSandboxOptions } from '../input/sandbox-options.ts';
import { requireFolder } from '../input/user-files.ts';
import { lazyHost } from '../lazy-host.ts';
import { subcommand } from '../options.ts';

export function addInit(program: Command): void {
  withSandboxOptions(
    subcommand(program, 'init [dir]', 'write a starter .outerlayer/ folder, overwriting nothing'),
  )
    .option('--try', 'also run the checks on the working tree, and exit 1 unless they pass')
    .action(async (dir: string | undefined, options: InitOptions) =>
      (await lazyHost.init()).init(requireFolder(dir ?? '.'), options),
    );
}
