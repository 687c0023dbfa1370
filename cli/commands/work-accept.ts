import type { Command } from 'commander';
import type { Client } from '../../shared/client/client.ts';
import { Failure, hasCode, messageOf, UsageError } from '../../shared/errors.ts';
import type { Connect } from '../connection/connect.ts';
import { headOption, namedHeads } from '../input/head-option.ts';
import { itemCommand, type ItemOptions } from '../options.ts';
import { print } from '../output.ts';

interface AcceptOptions extends ItemOptions {
  head?: string[];
  reason?: string;
  withdraw?: boolean;
}

export function addAccept(work: Command, connect: Connect): void {
  itemCommand(
    work,
    'accept <id>',
    'accept the failure of a criterion, a test, or the row tests:new, tests:kept, tests:mutants, checks:changed or build:outcome',
  )
    .option('--reason <text>', 'why it is acceptable')
    .addOption(headOption())
    .option('--withdraw', 'take the acceptance back')
    .action((id: string, options: AcceptOptions) => {
      const { withdraw, reason } = options;
      if (withdraw) return connect((api) => withdrawAcceptance(api, id, options));
      if (reason === undefined)
        throw new UsageError('Say why it is acceptable with --reason <text>, or add --withdraw.');
      return connect((api) => accept(api, id, reason, options));
    });
}

async function accept(api: Client, criterion: string, reason: string, options: AcceptOptions): Promise<void> {
  const { item, head } = options;
  const params = { item };
  const heads =
    head && namedHeads(item, (await api.call('GET /v1/items/:item/looks', { params })).looks, head);
  const accepted = await api
    .call('POST /v1/items/:item/acceptances', { params, body: { criterion, reason, heads } })
    .catch((error: unknown) => {
      if (!hasCode(error, 'head_moved')) throw error;
      throw new Failure(`${messageOf(error)} See "outerlayer work show --item ${item}".`);
    });
  print(options, accepted, `Accepted ${criterion} on item ${item}.`);
}

async function withdrawAcceptance(api: Client, criterion: string, options: AcceptOptions): Promise<void> {
  const { item } = options;
  await api.call('POST /v1/items/:item/acceptances/withdraw', { params: { item }, body: { criterion } });
  print(options, { criterion, withdrawn: true }, `Withdrew the acceptance of ${criterion} on item ${item}.`);
}
