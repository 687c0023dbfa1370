import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import type { Command } from 'commander';
import type { Client } from '../../shared/client/client.ts';
import { counted } from '../../shared/text.ts';
import type { Connect } from '../connection/connect.ts';
import { namedClaim } from '../input/claim-option.ts';
import { itemCommand, type ItemOptions } from '../options.ts';
import { print, tell } from '../output.ts';

interface PatchOptions extends ItemOptions {
  claim?: string;
  repo?: string;
}

export function addPatch(work: Command, connect: Connect): void {
  itemCommand(work, 'patch', 'print what a claim left unpushed, for `git apply`')
    .option('--claim <n>', 'the claim, by number or id (default: the work that the next agent gets)')
    .option('--repo <owner/repo>', "the repository (default: the item's own)")
    .action((options: PatchOptions) => connect((api) => printPatch(api, options)));
}

async function printPatch(api: Client, options: PatchOptions): Promise<void> {
  const { item } = options;
  const shown = await api.call('GET /v1/items/:item', { params: { item } });
  const { patches = [], repository: own } = shown;
  const claim = options.claim === undefined ? undefined : namedClaim(shown, options.claim).id;
  const repository = options.repo ?? own;
  const left = patches.filter((one) => (claim === undefined ? one.current : one.claim === claim));
  const patch = left.find((one) => one.repository.toLowerCase() === repository.toLowerCase());
  for (const other of left)
    if (other !== patch) tell(`There is work in ${other.repository}: add --repo ${other.repository}`);
  if (patch?.leftOut) tell(`The patch lacks ${counted(patch.leftOut, 'file')}, which runner.log names.`);

  const request = patch && { params: { item, claim: patch.claim }, query: { repository: patch.repository } };
  const bytes = request
    ? await api.call('GET /v1/items/:item/claims/:claim/patch', request)
    : Readable.from([]);
  // A terminal gets the patch with its escape codes disarmed. A pipe gets every byte, as `git apply` needs.
  if (!options.json && !process.stdout.isTTY) return pipeline(bytes, process.stdout, { end: false });
  const whole = await text(bytes);
  print(options, { claim: patch?.claim, repository, patch: whole }, whole);
}
