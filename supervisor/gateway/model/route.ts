import type { IncomingHttpHeaders } from 'node:http';
import type { HttpRequest } from '../../../shared/client/http.ts';
import type { Tokens } from '../../../shared/schemas/sessions.ts';
import type { ProviderError } from './trouble.ts';

/** How a gateway reaches one provider of models. Paths are the provider's own, without `prefix`. */
export interface ModelRoute {
  /** Where the gateway serves it: `/model`, or a path below that. */
  prefix: string;
  baseUrl: string;
  /** The key under `runner` that sets `baseUrl`. */
  setting: string;
  /** Names the credential's file, for the start of a sentence. */
  credential: string;
  /** Whether a sandbox may post to this path. */
  serves(path: string): boolean;
  /** The headers that pass in each direction. All others are dropped. */
  requestHeaders: RegExp;
  replyHeaders: RegExp;
  /** Reads a request. Throws a `Refusal` for one whose cost could not be counted, or that would reach another host. */
  inspect(path: string, body: Record<string, unknown>): InspectedRequest;
  /** Returns the headers with the credential, or throws a `Refusal`. It runs for each attempt, so a credential can be replaced. */
  authorize(request: Unauthorized): Promise<IncomingHttpHeaders>;
  /** Whether this answer means that the provider does not accept the credential. */
  refusesCredential(status: number, headers: IncomingHttpHeaders, body?: string): boolean;
  /** Drops a token that was made from the credential. Returns whether another attempt could then succeed. */
  renewCredential(): boolean;
  /** For an agent that gives up when a stream says that the model is busy, and asks again when one breaks off. */
  cutsBusyReply?: boolean;
  /** For one successful reply, with its headers. */
  readUsage(headers: IncomingHttpHeaders): UsageReader;
}

export interface Unauthorized {
  url: URL;
  headers: IncomingHttpHeaders;
  body: Buffer;
  connection: Connection;
}

/** The options of `sendOutside` with which the gateway sends a request, for a route that must fetch a token. */
export type Connection = Required<Pick<HttpRequest, 'signal' | 'transport'>>;

export interface InspectedRequest {
  /** As it is priced. */
  model: string | undefined;
  /** It costs nothing, as counting tokens does. */
  isFree?: boolean;
  /** The most tokens that the reply may have, where the request says so. */
  maxOutput?: number | undefined;
  /** The provider adds input that the request does not hold, such as the results of its own tools. */
  addsInput?: boolean;
  /** What to send in place of the sandbox's body. */
  body?: object;
  /** What to ask for in place of the sandbox's path and query. */
  target?: string;
}

/** Finds the provider's own figures in the bytes of one reply. It never throws. */
export interface UsageReader {
  add(chunk: Buffer): void;
  /** Whether the stream has so far only announced a reply, and may yet turn out to be a refusal. */
  isOpening?(): boolean;
  /** The error that the reply has turned into. */
  error(): ProviderError | undefined;
  /** Called once, when the reply has ended or broken off. Undefined when it gave no figure. */
  end(): ReplyUsage | undefined;
}

export interface ReplyUsage {
  model: string | undefined;
  /** One reply can be paid for in several parts, such as a compaction and then the answer. */
  parts: UsagePart[];
  /** False when the reply broke off before its last figure. */
  isFinal: boolean;
}

export interface UsagePart {
  /** Where it is not the reply's. */
  model?: string | undefined;
  /** The name under which this part is priced, where it has another rate than the model's usual one. */
  rateOf?: (model: string) => string;
  tokens: Tokens;
}
