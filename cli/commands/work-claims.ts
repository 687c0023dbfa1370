import { Option, type Command } from 'commander';
import type { Client } from '../../shared/client/client.ts';
import type { Claim } from '../../shared/schemas/claims.ts';
import type { Stage } from '../../shared/schemas/evidence.ts';
import { RERUNNABLE_STAGES } from '../../shared/stages.ts';
import type { AgentChoices } from '../../shared/schemas/settings.ts';
import { MERGE_CANCELS } from '../../shared/evidence/merge-queue.ts';
import { counted } from '../../shared/text.ts';
import type { Connect } from '../connection/connect.ts';
import { chosenIn, withAgentOptions } from '../input/agent-options.ts';
import { itemCommand, type ItemOptions } from '../options.ts';
import { print, tell } from '../output.ts';
import { followItem } from '../progress/follow-claim.ts';
import { showItem } from '../progress/show-item.ts';

type WaitOptions = ItemOptions & { wait?: boolean };

/** The commands that start and stop an item's claims. */
export function addClaimCommands(work: Command, connect: Connect): void {
  function askFor(
    what: string,
    options: WaitOptions,
    request: (api: Client) => Promise<Claim & { warning?: string }>,
  ): Promise<void> {
    return connect(
      async (api) => {
        const claim = await request(api);
        if (claim.warning) tell(`Warning: ${claim.warning}`);
        if (options.wait) return followItem(api, claim, { ...options, through: 'takeovers' });
        const next = claim.waitingFor
          ? `It waits for: ${claim.waitingFor}`
          : 'It starts when a runner has a free slot.';
        print(options, claim, `Asked for a ${what} of item ${claim.item}. ${next}`);
      },
      options.wait ? 'build' : 'records',
    );
  }

  withAgentOptions(itemCommand(work, 'build', 'ask for a build'))
    .option('--fresh', "start a new session, in place of the item's last")
    .option('--wait', 'show the stages, then the evidence')
    .action((options: WaitOptions & AgentChoices & { fresh?: true }) =>
      askFor('build', options, (api) =>
        api.call('POST /v1/items/:item/builds', {
          params: { item: options.item },
          query: { ...chosenIn(options), fresh: options.fresh && 'true' },
        }),
      ),
    );

  itemCommand(work, 'rerun', 'run one stage again at the same commit, with no agent')
    .addOption(new Option('--stage <stage>', 'the stage').choices(RERUNNABLE_STAGES).makeOptionMandatory())
    .option('--wait', 'show the stages, then the evidence')
    .action((options: WaitOptions & { stage: Stage }) =>
      askFor('rerun', options, (api) =>
        api.call('POST /v1/items/:item/reruns', {
          params: { item: options.item },
          body: { stage: options.stage },
        }),
      ),
    );

  itemCommand(work, 'update', "merge the base into the item's branch, and check it again, with no agent")
    .option('--wait', 'show the stages, then the evidence')
    .action((options: WaitOptions) =>
      connect((api) => update(api, options), options.wait ? 'build' : 'records'),
    );

  itemCommand(work, 'cancel', "cancel the item's claims, and take it out of the merge queue").action(
    async ({ item, ...options }: ItemOptions) => {
      const reply = await connect((api) => api.call('POST /v1/items/:item/cancel', { params: { item } }));
      const lines = [
        reply.claims.length > 0 && `Cancelled ${counted(reply.claims.length, 'claim')} of item ${item}.`,
        reply.merge && MERGE_CANCELS[reply.merge],
      ];
      const text = lines.filter(Boolean).join('\n') || `Item ${item} has nothing to cancel.`;
      print(options, reply, text);
    },
  );

  itemCommand(work, 'close', 'close the item, and cancel its claims').action(
    async ({ item, ...options }: ItemOptions) => {
      const done = await connect((api) => api.call('POST /v1/items/:item/close', { params: { item } }));
      print(options, done, `Closed item ${item}.`);
    },
  );

  itemCommand(work, 'refresh', 'read the forge now, and print the item').action(
    ({ item, ...options }: ItemOptions) =>
      connect(async (api) =>
        showItem(api, await api.call('POST /v1/items/:item/refresh', { params: { item } }), options),
      ),
  );
}

async function update(api: Client, options: WaitOptions): Promise<void> {
  const params = { item: options.item };
  const reply = await api.call('POST /v1/items/:item/update', { params });
  const { updated, claim } = reply;
  const text =
    Object.entries(updated)
      .map(
        ([repository, head]) =>
          `Merged the base into the branch in ${repository}, which is now at ${head.slice(0, 7)}.`,
      )
      .join('\n') || `Item ${options.item} is up to date with its base.`;
  if (!options.wait)
    return print(options, reply, claim ? `${text}\nThe checks run again, with no agent.` : text);
  tell(text);
  if (claim) return followItem(api, claim, { ...options, through: 'takeovers' });
  return showItem(api, await api.call('GET /v1/items/:item', { params }), options);
}
