import type { Command } from 'commander';
import type { Client, Reply, Request } from '../../shared/client/client.ts';
import type { Item } from '../../shared/schemas/items.ts';
import { counted } from '../../shared/text.ts';
import type { Connect } from '../connection/connect.ts';
import {
  afterMaking,
  createWithAttachments,
  uploadAttachments,
  withAttachOption,
  type AttachOptions,
} from '../input/attachments.ts';
import { readOrder, withOrderOptions, type OrderOptions } from '../input/item-order.ts';
import { subcommand } from '../options.ts';
import { print, type Printing } from '../output.ts';

export function addCreate(work: Command, connect: Connect): void {
  withAttachOption(withOrderOptions(subcommand(work, 'create', 'make an item, or a batch of them'))).action(
    async (options: Printing & OrderOptions & AttachOptions) => {
      const order = await readOrder(options);
      if ('item' in order) {
        const made = await connect((api) => createWithAttachments(api, order.item, options));
        return print(options, made, `Made item ${made.item}. ${nextStep(made)}`);
      }
      const made = await connect((api) => createBatch(api, order.batch, options));
      const next = options.build
        ? 'Follow it with: outerlayer batch show'
        : 'Build it with: outerlayer batch build';
      print(
        options,
        made,
        `Made the batch ${made.batch}, of ${counted(made.items.length, 'item')}. ${next} ${made.batch}`,
      );
    },
  );
}

function nextStep({ item, claims: [claim] }: Item): string {
  if (!claim) return `Build it with: outerlayer work build --item ${item} --wait`;
  return claim.waitingFor
    ? `Its build waits for: ${claim.waitingFor}`
    : 'Its build starts when a runner has a free slot.';
}

/** Builds that need files are asked for once those are in. */
async function createBatch(
  api: Client,
  body: Request<'POST /v1/batches'>['body'],
  options: AttachOptions,
): Promise<Reply<'POST /v1/batches'>> {
  if (!options.attach) return api.call('POST /v1/batches', { body });
  const made = await api.call('POST /v1/batches', { body: { ...body, build: false } });
  await afterMaking(`the batch ${made.batch}`, async () => {
    for (const item of made.items) await uploadAttachments(api, item, options);
    if (body.build)
      await api.call('POST /v1/batches/:batch/builds', {
        params: { batch: made.batch },
        body: { choices: body.choices },
      });
  });
  return made;
}
