/** The tracer on OpenTelemetry's SDK, which reads the standard variables. Only `tracing.ts` loads this, from its bundle. */
import { setTimeout as sleep } from 'node:timers/promises';
import {
  context,
  ROOT_CONTEXT,
  SpanStatusCode,
  trace,
  type Context,
  type Span,
  type SpanContext,
} from '@opentelemetry/api';
import { parseTraceParent, setGlobalErrorHandler } from '@opentelemetry/core';
import { OTLPTraceExporter as GrpcExporter } from '@opentelemetry/exporter-trace-otlp-grpc';
import { OTLPTraceExporter as JsonExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { OTLPTraceExporter as ProtobufExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import {
  BatchSpanProcessor,
  NodeTracerProvider,
  RandomIdGenerator,
  type SpanExporter,
} from '@opentelemetry/sdk-trace-node';
import { messageOf } from '../errors.ts';
import type { Attributes, PastSpan, SpanOptions, Traceparent, Tracer } from './tracer.ts';

const FLUSH_MS = 2000;

const EXPORTERS: Record<string, new () => SpanExporter> = {
  'http/protobuf': ProtobufExporter,
  'http/json': JsonExporter,
  grpc: GrpcExporter,
};

export function openTracer(service: string, warn: (problem: string) => void): Tracer | undefined {
  const { OTEL_EXPORTER_OTLP_TRACES_PROTOCOL: own, OTEL_EXPORTER_OTLP_PROTOCOL: common } = process.env;
  const protocol = own || common || 'http/protobuf';
  const Exporter = EXPORTERS[protocol];
  if (!Exporter) {
    warn(
      `No traces are sent, since "${protocol}" is no protocol of OTLP. Choose one of ${Object.keys(EXPORTERS).join(', ')}.`,
    );
    return undefined;
  }
  setGlobalErrorHandler((error) => warn(`Traces could not be sent: ${messageOf(error)}`));
  return new SdkTracer(service, new Exporter());
}

class SdkTracer implements Tracer {
  readonly #provider: NodeTracerProvider;
  readonly #adopters: Span[] = [];
  /** The ids that the next span must have. */
  #reserved: SpanContext | null = null;

  constructor(service: string, exporter: SpanExporter) {
    const random = new RandomIdGenerator();
    this.#provider = new NodeTracerProvider({
      resource: resourceFromAttributes({ 'service.name': service }).merge(
        detectResources({ detectors: [envDetector] }),
      ),
      spanProcessors: [new BatchSpanProcessor(exporter)],
      idGenerator: {
        generateTraceId: () => this.#reserved?.traceId ?? random.generateTraceId(),
        generateSpanId: () => this.#reserved?.spanId ?? random.generateSpanId(),
      },
    });
    this.#provider.register({ propagator: null });
  }

  async span<Result>(name: string, options: SpanOptions, work: () => Promise<Result>): Promise<Result> {
    const parent = contextOf(options.parent) ?? this.#inherited();
    if (!trace.getSpanContext(parent) && !options.startsTrace) return work();
    const span = this.#start(name, parent, options.attributes);
    if (options.adopts) this.#adopters.push(span);
    try {
      return await context.with(trace.setSpan(parent, span), work);
    } catch (error) {
      markFailed(span, codeOf(error));
      throw error;
    } finally {
      if (options.adopts) this.#adopters.splice(this.#adopters.indexOf(span), 1);
      span.end();
    }
  }

  under<Result>(parent: Traceparent | null | undefined, work: () => Result): Result {
    return context.with(contextOf(parent) ?? ROOT_CONTEXT, work);
  }

  note(attributes: Attributes, errorCode?: string): void {
    const span = trace.getActiveSpan()?.setAttributes(attributes);
    if (span && errorCode !== undefined) markFailed(span, errorCode);
  }

  current(): Traceparent | undefined {
    const current = trace.getSpanContext(context.active());
    return current && traceparentOf(current);
  }

  /** The span is never ended, and so never sent. It lets the sampler decide. */
  reserve(): Traceparent {
    return traceparentOf(this.#start('reserved', context.active()).spanContext());
  }

  record({ name, own, parent, startedAt, endedAt, attributes, errorCode }: PastSpan): void {
    this.#reserved = parseTraceParent(own ?? '');
    const span = this.#start(name, contextOf(parent) ?? ROOT_CONTEXT, attributes, new Date(startedAt));
    this.#reserved = null;
    if (errorCode !== undefined) markFailed(span, errorCode);
    span.end(new Date(endedAt));
  }

  async flush(): Promise<void> {
    await Promise.race([
      this.#provider.forceFlush().catch(() => {}),
      sleep(FLUSH_MS, undefined, { ref: false }),
    ]);
  }

  #start(name: string, parent: Context, attributes?: Attributes, startTime?: Date): Span {
    return this.#provider.getTracer('outerlayer').startSpan(name, { attributes, startTime }, parent);
  }

  #inherited(): Context {
    const adopter = trace.getActiveSpan()?.isRecording() ? undefined : this.#adopters.at(-1);
    return adopter ? trace.setSpan(ROOT_CONTEXT, adopter) : context.active();
  }
}

function contextOf(parent: Traceparent | null | undefined): Context | undefined {
  const parsed = parseTraceParent(parent ?? '');
  return parsed ? trace.setSpanContext(ROOT_CONTEXT, { ...parsed, isRemote: true }) : undefined;
}

function traceparentOf({ traceId, spanId, traceFlags }: SpanContext): Traceparent {
  return `00-${traceId}-${spanId}-${traceFlags.toString(16).padStart(2, '0')}`;
}

/** An error's message can quote a log or a user's text. */
function codeOf(error: unknown): string {
  return error instanceof Error ? ('code' in error ? String(error.code) : error.constructor.name) : 'Error';
}

function markFailed(span: Span, code: string): void {
  span.setAttribute('error.type', code).setStatus({ code: SpanStatusCode.ERROR });
}
