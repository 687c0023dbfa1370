import { InvalidArgumentError, Option, type Command } from 'commander';
import { entryProblem } from '../../shared/network/allow-list.ts';
import type { Isolation, Overrides, RunnerSettings } from '../../shared/schemas/settings.ts';
import { RepeatableOption } from '../options.ts';

export interface SandboxOptions {
  isolation?: string;
  image?: string;
  allowHost?: string[];
}

const ISOLATIONS: Record<string, Isolation> = {
  container: 'builtin:container',
  bubblewrap: 'builtin:bubblewrap',
  vm: 'builtin:vm',
  hooks: 'hooks',
};

/** Adds the flags that choose a sandbox. */
export function withSandboxOptions(command: Command): Command {
  return command
    .addOption(
      new Option('--isolation <kind>', 'the kind of sandbox').choices([
        ...new Set(Object.entries(ISOLATIONS).flat()),
      ]),
    )
    .option('--image <name>', 'the image of a container or microVM')
    .addOption(new RepeatableOption('--allow-host <host>', 'add a host to runner.allowHosts', hostEntry));
}

/** What the flags change of the runner's settings. It has no key for a setting that stays. */
export function sandboxOverrides(options: SandboxOptions, runner: RunnerSettings): Overrides {
  const { image, allowHost: allowHosts } = options;
  const named = Object.entries(ISOLATIONS).find((names) => names.includes(options.isolation ?? ''))?.[1];
  // An image is no use to bubblewrap, so naming one asks for a container and not for the best that works.
  const isolation =
    named ?? (image === undefined || runner.isolation === 'builtin:vm' ? undefined : 'builtin:container');
  return {
    ...(isolation && { isolation }),
    ...(image !== undefined && { image }),
    ...(allowHosts && { allowHosts }),
  };
}

function hostEntry(entry: string): string {
  const problem = entryProblem(entry);
  if (problem !== undefined) throw new InvalidArgumentError(`It ${problem}.`);
  return entry;
}
