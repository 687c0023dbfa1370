import { StringDecoder } from 'node:string_decoder';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { hasEnded } from '../../shared/claims/status.ts';
import type { Client } from '../../shared/client/client.ts';
import { Failure, UsageError } from '../../shared/errors.ts';
import type { Claim } from '../../shared/schemas/claims.ts';
import { printable, withoutColours } from '../../shared/text.ts';
import type { Connect } from '../connection/connect.ts';
import { namedClaim } from '../input/claim-option.ts';
import { itemCommand, type ItemOptions } from '../options.ts';
import { print, tell } from '../output.ts';

interface LogOptions extends ItemOptions {
  claim?: string;
  name?: string;
  follow?: boolean;
}

const FOLLOW_MS = 500;

export function addLogs(work: Command, connect: Connect): void {
  itemCommand(work, 'logs', "print a claim's logs")
    .option(
      '--claim <n>',
      'the claim, by number or id (default: the newest, or with --name the newest that has that log)',
    )
    .option('--name <log>', 'one log alone, such as command.log or checks/unit-tests.log')
    .option('--follow', 'keep printing until the claim ends')
    .action((options: LogOptions) => connect((api) => showLogs(api, options)));
}

async function showLogs(api: Client, options: LogOptions): Promise<void> {
  const item = await api.call('GET /v1/items/:item', { params: { item: options.item } });
  const candidates =
    options.claim === undefined ? item.claims.toReversed() : [namedClaim(item, options.claim)];
  const claim = (await firstWithLog(api, candidates, options)) ?? candidates[0];
  if (!claim) throw new Failure(`Item ${options.item} has no claim yet.`);

  const texts: Record<string, string> = {};
  let last = options.name;
  for await (const { name, text } of readLogs(api, claim, options)) {
    if (options.json) texts[name] = (texts[name] ?? '') + text;
    else
      process.stdout.write(
        (name === last ? '' : `${last ? '\n' : ''}==> ${name} <==\n`) + printable(withoutColours(text)),
      );
    last = name;
  }
  print(options, { claim: claim.id, logs: texts }, '');
  if (last === undefined)
    tell(`The claim has no log. Its status is ${claim.status}${claim.reason ? `: ${claim.reason}` : '.'}`);
}

/** The first of these claims that has the named log. The newest claim may not have run that check. */
async function firstWithLog(api: Client, claims: Claim[], options: LogOptions): Promise<Claim | undefined> {
  for (const claim of options.name === undefined || options.follow ? [] : claims) {
    const { logs } = await api.call('GET /v1/items/:item/claims/:claim/logs', {
      params: { item: claim.item, claim: claim.id },
    });
    if (logs.some(({ name }) => name === options.name)) return claim;
  }
  return undefined;
}

async function* readLogs(
  api: Client,
  claim: Claim,
  options: LogOptions,
): AsyncGenerator<{ name: string; text: string }> {
  const params = { item: claim.item, claim: claim.id };
  const places = new Map<string, { offset: number; decoder: StringDecoder }>();
  for (;;) {
    const final =
      !options.follow || hasEnded(await api.call('GET /v1/items/:item/claims/:claim', { params }));
    const { logs } = await api.call('GET /v1/items/:item/claims/:claim/logs', { params });
    const wanted = logs.filter(({ name }) => name === (options.name ?? name));
    for (const { name, bytes } of wanted) {
      const place = places.get(name) ?? { offset: 0, decoder: new StringDecoder() };
      places.set(name, place);
      if (place.offset >= bytes) continue;
      const chunks = await api.call('GET /v1/items/:item/claims/:claim/logs/:name', {
        params: { ...params, name },
        query: { offset: place.offset },
      });
      for await (const chunk of chunks as AsyncIterable<Buffer>) {
        place.offset += chunk.length;
        yield { name, text: place.decoder.write(chunk) };
      }
    }
    if (final && options.name !== undefined && wanted.length === 0) {
      throw new UsageError(
        `The log ${options.name} is empty or missing. The claim has: ${logs.map(({ name }) => name).join(', ')}.`,
      );
    }
    if (final) return;
    await sleep(FOLLOW_MS);
  }
}
