/** A span's place in its trace, as the W3C header `traceparent` gives it. It is what records and payloads hold. */
export type Traceparent = string;

/** Ids, names and numbers. No attribute may hold a secret, a user's text, a prompt or an error's message. */
export type Attributes = Record<string, string | number | undefined>;

export interface SpanOptions {
  attributes?: Attributes;
  /** By default the current span. */
  parent?: Traceparent | null | undefined;
  /** With no parent, a span is left out, unless it may start a trace. So a poll costs nothing. */
  startsTrace?: true;
  /** Work that outlives its own span counts under the newest open span that has this. */
  adopts?: true;
}

/** A span that is made from the records once it is over, since no process need last as long as it does. */
export interface PastSpan {
  name: string;
  /** From `reserve`. */
  own?: Traceparent;
  parent: Traceparent | undefined;
  startedAt: string;
  endedAt: string;
  attributes?: Attributes;
  errorCode?: string | undefined;
}

export interface Tracer {
  span<Result>(name: string, options: SpanOptions, work: () => Promise<Result>): Promise<Result>;
  /** Makes `parent` the current span of `work`, and adds no span. */
  under<Result>(parent: Traceparent | null | undefined, work: () => Result): Result;
  /** Adds to the current span. */
  note(attributes: Attributes, errorCode?: string): void;
  current(): Traceparent | undefined;
  /** A place below the current span, or in a new trace, for a span that is recorded later. */
  reserve(): Traceparent | undefined;
  record(span: PastSpan): void;
  /** Sends what is left, and gives up soon if the collector is away. */
  flush(): Promise<void>;
}
