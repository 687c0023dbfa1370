import { once } from 'node:events';
import { createServer } from 'node:http2';
import { createRequire } from 'node:module';
import { expect, onTestFinished, test, vi } from 'vitest';
import { isTracing, startTracing } from '../../../shared/tracing/tracing.ts';
import { startCollector } from '../../support/collector.ts';
import { TestRepository } from '../../support/git.ts';
import { COMMIT_AND_PUSH, gate, hostCheck, TestHome } from '../../support/home.ts';
import { ASK_MODEL, startModel } from '../../support/model.ts';

test("one trace follows a request through its claim's stages to the merge, across a restart of the runner", async () => {
  const [{ url, spans, bodies }, model] = [
    await startCollector(),
    await startModel(() => ({ text: 'private-reply' })),
  ];
  onTestFinished(() => model.close());
  const otel = {
    OTEL_EXPORTER_OTLP_ENDPOINT: url,
    OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
    OTEL_BSP_SCHEDULE_DELAY: '100',
  };
  const home = new TestHome({}, otel);
  const claude = { credentialFile: home.write('model-key', 'private-key'), baseUrl: model.url };
  const command = `echo private-log; env | grep -c OTEL_; ${gate('restart')}; ${ASK_MODEL}; ${COMMIT_AND_PUSH}`;
  home.configure({ runner: { command, claude } });
  await home.dev('--no-runner');
  const runner = await home.runner();
  const repository = TestRepository.bare(hostCheck('built', 'test -f built.txt'));
  const item = await home.item(repository, { title: 'private-title', body: 'private-body', autoMerge: true });
  const [traceId, callerId] = ['ab'.repeat(16), 'cd'.repeat(8)];
  const headers = { traceparent: `00-${traceId}-${callerId}-01` };
  await home.api().exchange({ method: 'POST', path: `/v1/items/${item}/builds`, headers });
  await home.printed('private-log\n0\nat restart');
  await runner.stop('SIGKILL');
  await home.runner();
  home.openGate('restart');
  await expect.poll(async () => (await home.show(item)).state).toBe('merged');

  const pathOf = (span): string => {
    const parent = spans.find(({ spanId }) => spanId === span.parentSpanId);
    return `${parent ? pathOf(parent) : span.parentSpanId} > ${span.name}`;
  };
  const request = `${callerId} > POST /v1/items/:item/builds`;
  const claim = `${request} > build claim`;
  const inClaim = [
    'waiting for a runner',
    'startClaim > forge branches',
    'provision',
    'command > model',
    'command > git push',
    'fixHeads > forge openPullRequest',
    'check built',
    'tear down',
    'release > landItem > forge merge',
  ];
  await expect
    .poll(() => spans.filter((span) => span.traceId === traceId).map(pathOf))
    .toEqual(
      expect.arrayContaining([`${request} > advanceItem`, ...inClaim.map((path) => `${claim} > ${path}`)]),
    );

  const named = (name: string) => spans.filter((span) => span.name === name);
  const [shown] = (await home.show(item)).claims;
  expect([named('command').length, shown!.traceId, shown!.modelSeconds! > 0]).toEqual([1, traceId, true]);
  expect(shown!.stages.filter(({ endedAt }) => endedAt).map(({ name }) => name)).toEqual([
    'provision',
    'command',
    'check built',
  ]);
  expect(named('build claim')).toMatchObject([
    {
      service: 'outerlayer-control',
      ms: Date.parse(shown!.endedAt!) - Date.parse(shown!.createdAt),
      attributes: { 'outerlayer.item': item },
    },
  ]);
  expect(named('model')).toMatchObject([
    { service: 'outerlayer-supervisor', attributes: { 'gen_ai.request.model': 'claude-sonnet-5' } },
  ]);
  expect(Buffer.concat(bodies).toString()).not.toMatch(/private-|Which version|ol(mem|run|item)_/);
});

test('a failed step has its code and not its words, a short-lived stack sends all before it ends, and the default is protobuf', async () => {
  const { url, bodies } = await startCollector();
  const home = new TestHome({}, { OTEL_EXPORTER_OTLP_ENDPOINT: url });
  const { stdout } = await home.cli('run', TestRepository.create().folder, '--command', 'exit 7');
  expect(stdout).toContain('status 7');
  await expect.poll(() => home.supervisors()).toEqual([]);
  const sent = Buffer.concat(bodies).toString('latin1');
  for (const word of ['build claim', 'command', 'exit_status']) expect(sent).toContain(word);
  expect(sent).not.toMatch(/status 7|resourceSpans/);
});

test('each process sends its spans over gRPC too', async () => {
  let sent = '';
  const collector = createServer((request, response) => {
    request.on('data', (chunk) => (sent += `${request.url} ${chunk.toString('latin1')}`));
    request.on('end', () => {
      response.writeHead(200, { 'content-type': 'application/grpc' }).addTrailers({ 'grpc-status': 0 });
      // The frame of an empty message.
      response.end(Buffer.alloc(5));
    });
  });
  await once(collector.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void collector.close());
  const url = `http://127.0.0.1:${collector.address().port}`;
  const home = new TestHome({}, { OTEL_EXPORTER_OTLP_ENDPOINT: url, OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc' });
  await home.cli('run', TestRepository.create().folder, '--command', 'exit 7');
  await expect.poll(() => home.supervisors()).toEqual([]);
  for (const word of ['TraceService/Export', 'outerlayer-control', 'outerlayer-supervisor'])
    expect(sent).toContain(word);
});

test('without an address, or when it is switched off, none of OpenTelemetry is loaded', () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  const endpoint = { OTEL_EXPORTER_OTLP_ENDPOINT: 'http://127.0.0.1:1' };
  for (const env of [
    {},
    { ...endpoint, OTEL_SDK_DISABLED: 'TRUE' },
    { ...endpoint, OTEL_TRACES_EXPORTER: 'none' },
  ]) {
    vi.unstubAllEnvs();
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
    startTracing('test', expect.unreachable);
  }
  const loaded = Object.keys(createRequire(import.meta.url).cache);
  expect([isTracing(), loaded.filter((file) => file.includes('open-telemetry'))]).toEqual([false, []]);
});
