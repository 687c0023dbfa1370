import { Option, type Command } from 'commander';
import { UsageError } from '../../shared/errors.ts';
import type { Connect } from '../connection/connect.ts';
import { createWithAttachments, withAttachOption, type AttachOptions } from '../input/attachments.ts';
import { readDraft, withDraftOptions, type DraftOptions } from '../input/item-draft.ts';
import { RepeatableOption, subcommand, positive } from '../options.ts';
import { print, type Printing } from '../output.ts';

interface CreateOptions extends Printing, DraftOptions, AttachOptions {
  repo: string;
  title?: string;
  issue?: number;
  alone?: boolean;
  also?: string[];
}

export function addCreate(work: Command, connect: Connect): void {
  withAttachOption(withDraftOptions(subcommand(work, 'create', 'make an item')))
    .requiredOption('--repo <owner/repo>', 'a linked repository')
    .option('--title <text>', 'what is to be built')
    .option('--issue <n>', 'an issue on the forge that supplies what is not given', positive)
    .addOption(
      new Option('--alone', "keep the factory's other repositories out of its claims").conflicts('also'),
    )
    .addOption(new RepeatableOption('--also <owner/repo>', 'hold this repository too, and no others'))
    .action(async (options: CreateOptions) => {
      const { repo: repository, title, issue, alone, also } = options;
      if (title === undefined && issue === undefined)
        throw new UsageError('Say what is to be built, with --title or --issue.');
      const body = { ...(await readDraft(options)), repository, title, issue, alone, also };
      const made = await connect((api) => createWithAttachments(api, body, options));
      const text = `Made item ${made.item}. Build it with: outerlayer work build --item ${made.item} --wait`;
      print(options, made, text);
    });
}
