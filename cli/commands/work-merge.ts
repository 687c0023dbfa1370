import { Option, type Command } from 'commander';
import type { Client } from '../../shared/client/client.ts';
import { Failure, hasCode, messageOf, UsageError } from '../../shared/errors.ts';
import { mergeText } from '../../shared/evidence/review.ts';
import type { Look, MergeMethod } from '../../shared/schemas/review.ts';
import type { Connect } from '../connection/connect.ts';
import { commitId, itemCommand, RepeatableOption, type ItemOptions } from '../options.ts';
import { print } from '../output.ts';

interface MergeOptions extends ItemOptions {
  head?: string[];
  method?: MergeMethod;
  anyway?: string | true;
  reason?: string;
}

export function addMerge(work: Command, connect: Connect): void {
  itemCommand(work, 'merge', "merge the item's pull requests, if the verdict is a pass")
    .addOption(
      new RepeatableOption(
        '--head <commit>',
        'the head that you reviewed in a repository; by default the one that you last looked at',
        commitId,
      ),
    )
    .addOption(
      new Option('--method <name>', 'how (default: the first that the repository allows)').choices([
        'merge',
        'squash',
        'rebase',
      ]),
    )
    .option('--anyway [reason]', 'merge without a pass, for a reason that is recorded')
    .option('--reason <text>', 'the reason for --anyway')
    .action((options: MergeOptions) => connect((api) => merge(api, options)));
}

async function merge(api: Client, options: MergeOptions): Promise<void> {
  const { item, method } = options;
  const anyway = typeof options.anyway === 'string' ? options.anyway : options.reason;
  if (options.anyway === undefined ? anyway !== undefined : !anyway?.trim())
    throw new UsageError('To merge without a pass, give both: --anyway --reason "why".');
  const params = { item };
  const { looks } = await api.call('GET /v1/items/:item/looks', { params });
  const heads = reviewedHeads(looks, options);
  const merged = await api
    .call('POST /v1/items/:item/merge', { params, body: { heads, method, anyway } })
    .catch((error: unknown) => {
      if (hasCode(error, 'reason_required'))
        throw new Failure(`${messageOf(error)} Add --anyway --reason "why".`);
      if (!hasCode(error, 'head_moved')) throw error;
      throw new Failure(
        `${messageOf(error)} See "outerlayer work diff --item ${item} --since last", or name the --head.`,
      );
    });
  print(options, merged, () =>
    [merged.already ? `Item ${item} is merged already.` : [], merged.merges.map(mergeText)].flat().join('\n'),
  );
}

/** A member who has never looked here takes the head that the verdict is on. */
function reviewedHeads(looks: Look[], { item, head: named = [] }: MergeOptions): Record<string, string> {
  const stale = named.find((prefix) => !looks.some(({ head }) => head.startsWith(prefix)));
  if (stale !== undefined) {
    const current = looks.map(({ repository, head }) => `${head.slice(0, 7)} in ${repository}`).join(', ');
    throw new Failure(
      `${stale} is not a head of item ${item}, which is at ${current || 'no commit'}. Review that, or run "outerlayer work refresh" after a push.`,
    );
  }
  return Object.fromEntries(
    looks.map(({ repository, head, last = head }) => [
      repository,
      named.some((prefix) => head.startsWith(prefix)) ? head : last,
    ]),
  );
}
