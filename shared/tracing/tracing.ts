import { createRequire } from 'node:module';
import { packageFile } from '../system/package-files.ts';
import type * as Library from './open-telemetry.ts';
import type { Tracer } from './tracer.ts';

const OFF: Tracer = {
  span: (_name, _options, work) => work(),
  under: (_parent, work) => work(),
  note: () => {},
  current: () => undefined,
  reserve: () => undefined,
  record: () => {},
  flush: () => Promise.resolve(),
};

/** It does nothing until `startTracing` has found a collector's address. */
export let tracer: Tracer = OFF;

/** OpenTelemetry is a bundle of its own, so that a process without its variables loads none of it. */
export function startTracing(service: string, warn: (problem: string) => void): void {
  const { env } = process;
  const hasEndpoint = Boolean(env.OTEL_EXPORTER_OTLP_ENDPOINT || env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT);
  const isRefused = env.OTEL_SDK_DISABLED?.toLowerCase() === 'true' || env.OTEL_TRACES_EXPORTER === 'none';
  if (tracer !== OFF || isRefused || !(hasEndpoint || env.OTEL_TRACES_EXPORTER === 'otlp')) return;
  const file = packageFile('dist', 'open-telemetry.cjs');
  tracer = (createRequire(file)(file) as typeof Library).openTracer(service, warn) ?? OFF;
}

export function isTracing(): boolean {
  return tracer !== OFF;
}
