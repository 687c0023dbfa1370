import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { failed } from '../../../shared/claims/failed.ts';
import { excerpt } from '../../../shared/documents/problem.ts';
import { hasCode, messageOf, Refusal } from '../../../shared/errors.ts';
import type { Failed } from '../../../shared/temporal/contracts.ts';
import { MODEL_PREFIX } from '../addresses.ts';
import { cut } from '../../../shared/text.ts';
import { tracer } from '../../../shared/tracing/tracing.ts';
import type { Exchange, Service } from '../exchange.ts';
import { sendOutside } from '../proxy/through-proxy.ts';
import { ByteBudget } from './budget.ts';
import { providersWords, readErrorReply } from './error-reply.ts';
import type { ModelOptions, Outgoing } from './options.ts';
import { matching, relayReply } from './reply.ts';
import { largestSize, MAX_REQUEST_BYTES, readOutgoing } from './request.ts';
import type { ModelRoute } from './route.ts';
import { troubleOf, type ProviderError } from './trouble.ts';

/** The providers' own clients wait this long for a reply that is not streamed. */
const IDLE_MS = 10 * 60_000;
/** For the bodies of all requests that are under way. A further one is left unread until there is room. */
const MAX_HELD_BYTES = 2 * MAX_REQUEST_BYTES;

/**
 * Passes a sandbox's requests on to the models. A reply goes on streaming while the runner or the control plane is down.
 * `closing` aborts when the gateway closes.
 */
export function modelService(options: ModelOptions, closing: AbortSignal): Service {
  const budget = new ByteBudget(MAX_HELD_BYTES);
  const routeOf = (path: string): ModelRoute | undefined =>
    options.routes.find(
      (route) => path.startsWith(route.prefix) && route.serves(path.slice(route.prefix.length)),
    );
  return {
    name: `the model's messages under ${MODEL_PREFIX}/`,
    serves: (path) => routeOf(path) !== undefined,
    async handle(exchange) {
      const route = routeOf(exchange.url.pathname);
      if (!route) return;
      await budget.hold(largestSize(exchange.request), exchange.signal, async (share) => {
        const outgoing = await readOutgoing(route, exchange, options.redactor);
        share.shrinkTo(outgoing.body.length);
        // With a signal of its own, a request leaves no listener behind on the gateway's.
        const { model = '' } = outgoing.request;
        await tracer.span(
          'model',
          { attributes: { 'gen_ai.request.model': cut(options.redactor?.text(model) ?? model, 100) } },
          async () => {
            await forward(options, outgoing, exchange, AbortSignal.any([closing]));
            const status = exchange.response.statusCode;
            tracer.note({ 'http.response.status_code': status }, status >= 400 ? String(status) : undefined);
          },
        );
      });
    },
  };
}

/** `signal` ends a request that the model already has. */
async function forward(
  options: ModelOptions,
  outgoing: Outgoing,
  exchange: Exchange,
  signal: AbortSignal,
): Promise<void> {
  const { meter, wait, onHeld, onFatal } = options;
  const { route, request } = outgoing;
  const { response } = exchange;
  if (!request.isFree) meter.spending.requirePrice(request.model);
  let mayRenew = true;
  for (;;) {
    const admitted = admit(options, outgoing, exchange.signal);
    onHeld?.(admitted);
    const release = await admitted;
    const error = await attempt(options, outgoing, exchange, signal).finally(release);
    if (error === undefined) return;
    if (typeof error === 'string') wait.begin(error);
    else if (waitsOut(options, outgoing, error)) {
      // A token can run out again during a long wait.
      mayRenew = true;
    } else {
      const { status, headers = {}, body } = error;
      const isRefused = route.refusesCredential(status, headers, body);
      if (isRefused && mayRenew && route.renewCredential()) {
        mayRenew = false;
        continue;
      }
      wait.end();
      if (isRefused) {
        const reason = `${route.credential} was refused with status ${status}. Replace it, and build again.`;
        onFatal(failed('bad_credential', reason));
      }
      return void response.writeHead(status, matching(route.replyHeaders, headers)).end(body);
    }
    if (!response.headersSent) continue;
    // With a part of the reply, the agent asks again by itself, and that request waits.
    if (typeof error === 'string' || route.cutsBusyReply) response.destroy();
    else response.end();
    return;
  }
}

/** Resolves when the request may go out, with what to call once it has ended. */
async function admit(
  { meter, wait, onWait }: ModelOptions,
  { request }: Outgoing,
  signal: AbortSignal,
): Promise<() => void> {
  await wait.over(signal, onWait);
  return request.isFree ? () => {} : meter.spending.reserve(request, signal);
}

/** Sends the request once. Returns the provider's error, or a sentence on a connection that failed. */
async function attempt(
  options: ModelOptions,
  outgoing: Outgoing,
  exchange: Exchange,
  signal: AbortSignal,
): Promise<ProviderError | string | undefined> {
  exchange.signal.throwIfAborted();
  const limit = options.meter.spending.limitReached();
  if (limit) throw fatal(options, limit);
  const answered = await send(options, outgoing, signal);
  if (typeof answered === 'string') return answered;
  const status = answered.reply.statusCode ?? 502;
  if (status >= 300) return { status, ...(await readErrorReply(answered.reply, answered.sent)) };
  const interruption = await relayReply(options, outgoing, answered, exchange);
  if (interruption) exchange.signal.throwIfAborted();
  else if (!outgoing.request.isFree) options.wait.worked(outgoing.request.model ?? '');
  return interruption === 'broke off' ? 'Its reply broke off.' : interruption;
}

/** Begins a wait for an error that will clear. Throws a `Refusal` for one that never will. */
function waitsOut(options: ModelOptions, { request }: Outgoing, error: ProviderError): boolean {
  const trouble = troubleOf(error);
  if (!trouble) return false;
  const { model = '' } = request;
  const answer = `${error.status}${error.headers ? '' : ' inside its reply'}${providersWords(error.body)}`;
  const giveUp = (fix: string): Refusal => {
    const reason = `The model "${excerpt(model, 60)}" answered ${answer}, which no wait will clear. ${fix}, and try again.`;
    return fatal(options, failed('model_error', reason));
  };
  if (trouble.kind === 'lasting') throw giveUp(trouble.fix);
  if (trouble.mayBeNoQuota && options.wait.givesUpOn(model))
    throw giveUp('It has served no request, so its quota is probably 0. Ask the provider for quota');
  options.wait.begin(`It answered ${answer}.`, trouble.askedMs);
  return true;
}

/** No client asks again after a 402. */
function fatal({ onFatal }: ModelOptions, failure: Failed): Refusal {
  onFatal(failure);
  return new Refusal(402, failure.code, failure.reason);
}

/** Returns a sentence when the model dropped the request. */
async function send(
  { certificates, meter, wait, onFatal, idleMs = IDLE_MS }: ModelOptions,
  { route, url, headers, body, request }: Outgoing,
  signal: AbortSignal,
): Promise<{ reply: IncomingMessage; sent: IncomingHttpHeaders; sentAt: number } | string> {
  const connection = { signal, idleMs, transport: { ca: certificates } };
  const sentAt = Date.now();
  let sent: IncomingHttpHeaders | undefined;
  try {
    sent = await route.authorize({ url, headers, body, connection });
    const reply = await sendOutside(url, { method: 'POST', headers: sent, body, ...connection });
    wait.worked(url.origin);
    return { reply, sent, sentAt };
  } catch (error) {
    // The provider charges for a request that it was working on when the gateway closed.
    if (signal.aborted && sent && !request.isFree)
      meter.add({ request, usage: undefined, replyBytes: 0, ms: Date.now() - sentAt });
    signal.throwIfAborted();
    if (error instanceof Refusal) {
      if (error.status === 401) onFatal(failed('bad_credential', error.message));
      throw error;
    }
    // An address that has never answered is more likely wrong than down.
    if (wait.hasWorked(url.origin) || hasCode(error, 'ECONNRESET', 'EPIPE'))
      return `It did not answer (${messageOf(error)}).`;
    const reason = `The model at ${url.origin} did not answer (${messageOf(error)}). Check runner.${route.setting} and this host's network.`;
    if (wait.givesUpOn(url.origin)) onFatal(failed('model_error', reason));
    throw new Refusal(502, 'model_unreachable', reason);
  }
}
