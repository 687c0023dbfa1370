import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import type { Exchange } from '../exchange.ts';
import type { ModelOptions, Outgoing } from './options.ts';
import { troubleOf, type ProviderError } from './trouble.ts';

/** Why a reply that began as a success did not end as one. */
export type Interruption = ProviderError | 'broke off';

/**
 * Streams a successful reply to the sandbox, and counts it. One that is interrupted is left unended, and as long as the
 * sandbox has seen none of it, the request can be sent again unseen.
 */
export async function relayReply(
  { meter, wait, holdsReplies }: ModelOptions,
  { route, request }: Outgoing,
  { reply, sentAt }: { reply: IncomingMessage; sentAt: number },
  { response }: Exchange,
): Promise<Interruption | undefined> {
  const reader = request.isFree ? undefined : route.readUsage(reply.headers);
  const held: Buffer[] = [];
  const pass = (): void => {
    if (!response.headersSent) {
      wait.end();
      response.writeHead(reply.statusCode ?? 200, matching(route.replyHeaders, reply.headers));
    }
    // A reply is no longer than a model can write, and a sandbox that reads slowly must not hold up its count.
    for (const chunk of held.splice(0)) if (!response.destroyed) response.write(chunk);
  };
  let replyBytes = 0;
  let interruption: Interruption | undefined;
  try {
    for await (const chunk of reply as AsyncIterable<Buffer>) {
      replyBytes += chunk.length;
      held.push(chunk);
      reader?.add(chunk);
      const error = reader?.error();
      if (error && troubleOf(error)) {
        interruption = error;
        if (response.headersSent && !route.cutsBusyReply) pass();
        break;
      }
      if (!holdsReplies && !reader?.isOpening?.()) pass();
    }
  } catch {
    interruption = 'broke off';
  }
  const usage = reader?.end();
  // It is counted before the sandbox sees its end, so that the next request meets the new total.
  if (reader && (usage || (replyBytes > 0 && typeof interruption !== 'object')))
    meter.add({ request, usage, replyBytes, ms: Date.now() - sentAt });
  if (interruption) return interruption;
  pass();
  response.end();
  return undefined;
}

export function matching(names: RegExp, headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => names.test(name)));
}
