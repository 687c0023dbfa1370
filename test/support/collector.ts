import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { listen } from './gateway.ts';

/** The receiving end of OTLP over HTTP. It keeps each body, and reads those that are JSON. */
export async function startCollector() {
  const bodies: Buffer[] = [];
  const spans: {
    traceId: string;
    spanId: string;
    parentSpanId?: string;
    name: string;
    service: string;
    attributes: object;
    ms: number;
  }[] = [];
  const valuesOf = (attributes = []) =>
    Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));
  const server = createServer((request, response) => void collect(request).then(() => response.end()));
  async function collect(request) {
    const body = await buffer(request);
    bodies.push(body);
    const { resourceSpans = [] } =
      request.headers['content-type'] === 'application/json' ? JSON.parse(String(body)) : {};
    for (const { resource, scopeSpans } of resourceSpans)
      for (const span of scopeSpans.flatMap((scope) => scope.spans)) {
        const ms = Number(BigInt(span.endTimeUnixNano) - BigInt(span.startTimeUnixNano)) / 1e6;
        spans.push({
          ...span,
          service: valuesOf(resource.attributes)['service.name'],
          attributes: valuesOf(span.attributes),
          ms,
        });
      }
  }
  return { url: new URL(await listen(server)).origin, bodies, spans };
}
