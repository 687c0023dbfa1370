import type { Command } from 'commander';
import { withSandboxOptions } from '../input/sandbox-options.ts';
import { lazyHost } from '../lazy-host.ts';
import type { CheckOptions } from '../local/check.ts';
import { RepeatableOption, subcommand } from '../options.ts';

export function addCheck(program: Command): void {
  withSandboxOptions(
    subcommand(program, 'check [dir]', 'run the host checks on a working tree, with no item and no agent'),
  )
    .addOption(new RepeatableOption('--only <id>', 'run this check alone, even where it does not apply'))
    .action(async (dir: string | undefined, options: CheckOptions) =>
      (await lazyHost.check()).check(dir ?? '.', options),
    );
}
