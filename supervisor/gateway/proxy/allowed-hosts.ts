import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { connect, isIP, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, Refusal } from '../../../shared/errors.ts';
import { addressHost, mayConnect } from './address-rule.ts';
import {
  entryFor,
  hostRules,
  isListed,
  withoutBrackets,
  type Destination,
  type HostRule,
} from '../../../shared/network/allow-list.ts';
import { upstreamProxy, type Scheme } from './upstream-proxy.ts';

/** A connection to an allowed destination, or the host's proxy that is to be asked for it. */
export type Route = { socket: Socket } | { proxy: URL };

export type Resolve = (name: string) => Promise<LookupAddress[]>;

const CONNECT_MS = 30_000;
const LOOKUP_BEHIND_PROXY_MS = 2000;
const MAX_REPORTED = 200;
const LOCALHOST: LookupAddress[] = [
  { address: '127.0.0.1', family: 4 },
  { address: '::1', family: 6 },
];

/** One claim's `runner.allowHosts`, shared by the gateways of its build and its checks. */
export class AllowedHosts {
  readonly rules: readonly HostRule[];
  readonly #resolve: Resolve;
  readonly #variables: NodeJS.ProcessEnv;
  readonly #checkedForProxy = new Map<string, Promise<unknown>>();
  readonly #reported = new Set<string>();

  /** `variables` name the host's own proxy, if it has one. */
  constructor(
    entries: readonly string[],
    resolve: Resolve = (name) => lookup(name, { all: true }),
    variables: NodeJS.ProcessEnv = {},
  ) {
    this.rules = hostRules(entries);
    this.#resolve = resolve;
    this.#variables = variables;
  }

  /** Throws a `Refusal`. A name that is not listed is never looked up, since a query can carry data out. */
  async open(scheme: Scheme, destination: Destination, signal: AbortSignal): Promise<Route> {
    const { host, port } = destination;
    if (!isListed(this.rules, destination)) {
      throw refused(`${host} is not allowed on port ${port}.`, destination);
    }
    try {
      const proxy = upstreamProxy(this.#variables, scheme, destination);
      if (!proxy)
        return { socket: await connectTo(destination, await this.#addressesOf(destination), signal) };
      await this.#checkForProxy(destination);
      return { proxy };
    } catch (error) {
      throw error instanceof Refusal ? error : unreachable(destination, error);
    }
  }

  /**
   * True only the first time that a message is seen. A package manager asks a refused host again and again, and
   * the log needs one line.
   */
  isFirstReport(message: string): boolean {
    if (this.#reported.has(message) || this.#reported.size >= MAX_REPORTED) return false;
    this.#reported.add(message);
    return true;
  }

  /** Those messages, the oldest first. */
  reports(): string[] {
    return [...this.#reported];
  }

  /**
   * A host behind a proxy often cannot resolve public names, so a failed lookup passes. An address that it does
   * resolve is still checked.
   */
  #checkForProxy(destination: Destination): Promise<unknown> {
    const key = `${destination.host}:${destination.port}`;
    const check =
      this.#checkedForProxy.get(key) ??
      Promise.race([
        this.#addressesOf(destination).catch((error: unknown) => {
          if (error instanceof Refusal) throw error;
        }),
        sleep(LOOKUP_BEHIND_PROXY_MS),
      ]);
    if (this.#checkedForProxy.size < MAX_REPORTED) this.#checkedForProxy.set(key, check);
    return check;
  }

  async #addressesOf({ host, port }: Destination): Promise<LookupAddress[]> {
    // A listed `localhost` or IP address is allowed as it is, even though it is not public.
    if (host === 'localhost') return LOCALHOST;
    if (isIP(withoutBrackets(host))) return [];
    const found = await this.#resolve(host);
    const allowed = found.filter(({ address }) => mayConnect(this.rules, address, port));
    if (allowed.length > 0) return allowed;
    const [first = host] = found.map(({ address }) => addressHost(address)).sort();
    throw refused(`${host} resolves to ${first}, which is not a public address.`, { host: first, port });
  }
}

async function connectTo(
  { host, port }: Destination,
  addresses: LookupAddress[],
  signal: AbortSignal,
): Promise<Socket> {
  signal.throwIfAborted();
  const socket = connect({
    host: withoutBrackets(host),
    port,
    // A second query could have another answer than the one that was checked.
    lookup: (_name, _options, done) => setImmediate(done, null, addresses),
    autoSelectFamily: true,
    allowHalfOpen: true,
    noDelay: true,
    timeout: CONNECT_MS,
    signal,
  });
  socket.on('error', () => socket.destroy());
  socket.on('timeout', () => socket.destroy(new Error(`no answer in ${CONNECT_MS / 1000} seconds`)));
  await once(socket, 'connect');
  return socket.setTimeout(0);
}

export function unreachable({ host, port }: Destination, error: unknown): Refusal {
  const cause = messageOf(error instanceof AggregateError ? error.errors[0] : error);
  return new Refusal(
    502,
    'host_unreachable',
    `${host} is allowed, but did not answer on port ${port} (${cause}). Check its name and the runner's network.`,
  );
}

function refused(problem: string, missing: Destination): Refusal {
  const fix = `To allow it, add "${entryFor(missing)}" to runner.allowHosts.`;
  return new Refusal(403, 'host_not_allowed', `${problem} ${fix}`);
}
