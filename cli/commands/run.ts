import type { Command } from 'commander';
import { UsageError } from '../../shared/errors.ts';
import type { AgentChoices, Overrides } from '../../shared/schemas/settings.ts';
import { connectToHomeStack } from '../connection/from-home.ts';
import { chosenIn, withAgentOptions } from '../input/agent-options.ts';
import { createWithAttachments, withAttachOption, type AttachOptions } from '../input/attachments.ts';
import { readDraft, repositoryLocation, withDraftOptions, type DraftOptions } from '../input/item-draft.ts';
import { sandboxOverrides, withSandboxOptions, type SandboxOptions } from '../input/sandbox-options.ts';
import { catchInterrupts } from '../interrupts.ts';
import { lazyHost, loadSettings } from '../lazy-host.ts';
import { subcommand } from '../options.ts';
import { tell, type Printing } from '../output.ts';
import type { Preflight } from '../preflight/preflight.ts';
import { hasTerminal } from '../progress/ask-terminal.ts';
import { followItem } from '../progress/follow-claim.ts';

interface RunOptions extends Printing, DraftOptions, AttachOptions, SandboxOptions, AgentChoices {
  command?: string;
  title?: string;
  force?: boolean;
  amend?: boolean;
}

export function addRun(program: Command): void {
  const command = subcommand(program, 'run <repo>', 'build one item on a repository, and print the evidence');
  withAgentOptions(withSandboxOptions(withAttachOption(withDraftOptions(command))))
    .option('--command <line>', "the build's shell line (default: runner.command, or else the agent)")
    .option('--title <text>', "the item's title, which the agent takes as its task")
    .option('--amend', 'let automations amend the item, and wait for those that follow at once')
    .option('--force', 'build with the agent in spite of the warnings')
    .action(run);
}

async function run(repo: string, options: RunOptions): Promise<void> {
  const interrupted = catchInterrupts();
  const draft = await readDraft(options);
  const { overrides, preflight } = await prepare(options);
  await connectToHomeStack(async (api) => {
    const repository = await api.call('POST /v1/repositories', {
      body: { url: repositoryLocation(repo), alone: true },
    });
    await preflight(api, repository, draft.criteria);
    const body = {
      ...draft,
      repository: repository.name,
      title: options.title ?? 'Run the build command',
      automations: options.amend ?? false,
      unattended: !hasTerminal(),
      alone: true,
      overrides,
    };
    const { item } = await createWithAttachments(api, body, options);
    tell(`Item ${item} on ${repository.name}, from ${repository.defaultBranch}`);
    const claim = await api.call('POST /v1/items/:item/builds', {
      params: { item },
      query: chosenIn(options),
    });
    await followItem(api, claim, { json: options.json, through: 'amends', cancelOn: interrupted });
  }, 'build');
}

/** The flags that replace the runner's settings, once it is clear that a build can start with them. */
async function prepare(options: RunOptions): Promise<{ overrides: Overrides; preflight: Preflight }> {
  const { command } = options;
  const { runner } = await loadSettings();
  const { isolation, image, allowHosts } = sandboxOverrides(options, runner);
  const settings = {
    ...runner,
    command: command ?? runner.command,
    isolation: isolation ?? runner.isolation,
    image: image ?? runner.image,
  };
  if (command === '') throw new UsageError('--command is empty. Give a shell line, or leave it out.');
  const { startPreflight } = await lazyHost.preflight();
  return {
    overrides: { command, isolation, image, allowHosts },
    preflight: await startPreflight(settings, options),
  };
}
