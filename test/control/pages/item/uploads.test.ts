import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { buffer } from 'node:stream/consumers';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { packageFile } from '../../../../shared/system/package-files.ts';
import { hasChromium, useChromium } from '../../../support/browser.ts';
import { startTestPlane } from '../../../support/control-plane.ts';
import { faultsOf, follow, logIn, mainText, press } from '../harness.ts';
import { runClaim, textOf } from './seed.ts';

/** Playwright's own report viewer, with one test, put together as its HTML reporter does. */
async function playwrightReport() {
  const location = { file: 'cart.spec.ts', line: 1, column: 1 };
  const common = {
    testId: 'a-b',
    title: 'shows the total',
    projectName: '',
    path: [],
    location,
    duration: 5,
  };
  const one = { ...common, annotations: [], tags: [], outcome: 'expected', ok: true };
  const result = { retry: 0, startTime: '2026-01-01T00:00:00Z', duration: 5, status: 'passed', errors: [] };
  const step = {
    title: 'Open the cart',
    startTime: result.startTime,
    duration: 1,
    steps: [],
    attachments: [],
    count: 1,
  };
  const tests = [{ ...one, results: [{ ...result, steps: [step], attachments: [], annotations: [] }] }];
  const stats = { total: 1, expected: 1, unexpected: 0, flaky: 0, skipped: 0, ok: true };
  const file = { fileId: 'a', fileName: location.file, tests, stats };
  const report = {
    metadata: {},
    startTime: 0,
    duration: 5,
    files: [file],
    projectNames: [],
    stats,
    errors: [],
    options: {},
  };
  const zip = new (createRequire(import.meta.url)('playwright-core/lib/zipBundle').yazl.ZipFile)();
  zip.addBuffer(Buffer.from(JSON.stringify(report)), 'report.json');
  zip.addBuffer(Buffer.from(JSON.stringify(file)), 'a.json');
  zip.end();
  const data = `data:application/zip;base64,${(await buffer(zip.outputStream)).toString('base64')}`;
  const viewer = readFileSync(
    packageFile('node_modules/playwright-core/lib/vite/htmlReport/index.html'),
    'utf8',
  );
  return `${viewer}<script id="playwrightReportBase64" type="application/zip">${data}</script>`;
}

describe.skipIf(!hasChromium())("an item's uploads", async () => {
  const plane = await startTestPlane();
  const { url, member, newItem } = plane;
  afterAll(plane.stop);
  const newPage = useChromium();

  async function liveClaim() {
    const work = await newItem();
    const claim = await runClaim(plane, work);
    const path = `${url}/factories/local/items/${work.item}`;
    const page = await newPage();
    return { work, claim, path, page, complaints: await logIn(page, member, work.item) };
  }

  test('a log follows in colour, waits for a reader who has scrolled up, and can be searched', async () => {
    const { claim, path, page, complaints } = await liveClaim();
    const lines = Array.from({ length: 30_000 }, (_, at) => `line ${at + 1} é\n`);
    lines[4] = 'the \x1b[1mfirst\x1b[0m needle (a.b)\n';
    await claim.print('command.log', `${lines.join('')}\x1b[32mgreen <b>\n10%\r100%\x1b[K\nhalf`);
    await page.goto(path);
    await follow(page, 'Follow the log');
    expect(await textOf(page, '#log')).toMatch(/line 30000 é\ngreen <b>\n100%\n+half$/);
    const isAtEnd = () => page.evaluate(() => scrollY + innerHeight >= document.body.scrollHeight - 5);

    await claim.print('command.log', ' a line\n\x1b[0m\x1b[38;5;196mred\x1b[0m\n');
    await page.locator('.t-green', { hasText: 'half a line' }).waitFor();
    const colourOf = (selector: string) =>
      page
        .locator(selector)
        .first()
        .evaluate((one) => getComputedStyle(one).color);
    expect(new Set([await colourOf('#log'), await colourOf('.t-green'), await colourOf('.t-red')]).size).toBe(
      3,
    );
    expect(await isAtEnd()).toBe(true);

    await page.evaluate(() => scrollTo(0, 500));
    await claim.print('command.log', 'the last needle\n');
    await claim.fail('exit_status', 'It exited with 1.');
    await page.locator('#following', { hasText: 'ended' }).waitFor();
    expect(await textOf(page, '#log')).toMatch(/half a line\nred\n+the last needle\n$/);
    expect(await page.evaluate(() => scrollY)).toBe(500);

    await page.getByLabel('Search the log').fill('First needle (A.B)');
    await press(page, 'Search');
    expect(await textOf(page, '.matches')).toMatch(/^Line 5\s+the first needle \(a\.b\)$/);
    await page.getByLabel('Search the log').fill('needle');
    await press(page, 'Search');
    expect(await faultsOf(page, 'log-search')).toEqual([]);
    await follow(page, 'Line 30005');
    expect(await textOf(page, '#match')).toBe('the last needle\n');
    expect(await textOf(page, '#match mark')).toBe('needle');
    expect(await faultsOf(page, 'log')).toEqual([]);

    await follow(page, 'Start');
    expect(await textOf(page, '#log')).toMatch(/^line 1 é\n/);
    await follow(page, 'Plain text');
    expect(await page.locator('body').textContent()).toContain('\x1b[32mgreen <b>');
    expect(complaints).toEqual([]);
  });

  test('a transcript reads as a conversation, with its tool calls folded', async () => {
    const { work, claim, path, page, complaints } = await liveClaim();
    const params = { ...work.params, id: 'trace-1' };
    const digest = { turns: 1, tokens: {}, costUsd: 0, commands: [], edits: [] };
    await claim.build.call('PUT /v1/items/:item/sessions/:id', { params, body: { subagent: false, digest } });
    const store = (copy: string, offset: number, body: Buffer) =>
      claim.build.call('PUT /v1/items/:item/sessions/:id/transcript', {
        params,
        query: { copy, offset },
        body,
      });
    const recorded = readFileSync(packageFile('test/supervisor/agents/claude/transcripts/main.jsonl'));
    const half = recorded.indexOf('rm -rf build');
    await store('claude', 0, recorded.subarray(0, half));
    await page.goto(path);
    await Promise.all([page.waitForEvent('load'), page.getByRole('link', { name: 'Of the item' }).click()]);

    expect(await mainText(page)).toMatch(
      /Prompt\s+Go\s+Agent\s+Looking\.\s+Bash cd \. && git init.*\s+Write a\.txt\s/,
    );
    expect(await mainText(page)).not.toContain('File created');
    await page.locator('summary', { hasText: 'Write' }).click();
    await store('claude', half, recorded.subarray(half));
    await page.getByText('Done.').waitFor();
    expect(await mainText(page)).toMatch(
      /Result\s+File created.*Bash rm -rf build failed\s+Agent\s+Done\.$/s,
    );
    expect(await faultsOf(page, 'transcript')).toEqual([]);

    const [download] = await Promise.all([page.waitForEvent('download'), page.getByText('Download').click()]);
    expect(await buffer(await download.createReadStream())).toEqual(recorded);

    await store('codex', 0, readFileSync(packageFile('test/control/pages/item/codex.jsonl')));
    await page.getByText('Work item 1').waitFor();
    await page.locator('summary', { hasText: 'Shell ls' }).click();
    expect(await textOf(page, '#transcript')).toMatch(
      /^Prompt\s+Work item 1\s+Script .*\s+Patch \S+a\.txt\s+Shell cat a\.txt\s+Script .*\s+Shell ls missing failed[^]*No such file or directory\s+Agent\s+Added a\.txt\.$/,
    );
    expect(complaints).toEqual([]);
  });

  test('a video seeks, by HTTP ranges', async () => {
    const { claim, path, page } = await liveClaim();
    const recorded = await page.evaluate(async () => {
      const canvas = document.createElement('canvas');
      const recorder = new MediaRecorder(canvas.captureStream(), { mimeType: 'video/mp4;codecs=vp9' });
      const stopped = new Promise<Blob>(
        (resolve) => (recorder.ondataavailable = ({ data }) => resolve(data)),
      );
      recorder.start();
      for (let frame = 0; frame < 60; frame++) {
        canvas.getContext('2d')!.fillRect(frame, frame, 5, 5);
        await new Promise(requestAnimationFrame);
      }
      recorder.stop();
      return [...new Uint8Array(await (await stopped).arrayBuffer())];
    });
    const bytes = Buffer.from(recorded);
    const { id } = await claim.attach({ name: 'run.mp4' }, bytes);
    await page.goto(path);
    const reached = page.locator('video').evaluate(async (video: HTMLVideoElement) => {
      if (video.readyState === 0) await new Promise((resolve) => (video.onloadedmetadata = resolve));
      video.currentTime = 0.3;
      await new Promise((resolve) => (video.onseeked = resolve));
      return video.currentTime;
    });
    expect(await reached).toBeCloseTo(0.3);

    const ranged = async (range: string) => {
      const reply = await page.request.get(`${path}/artifacts/${id}`, { headers: { range } });
      return [reply.status(), reply.headers()['content-range'], await reply.body()];
    };
    const size = bytes.length;
    expect(await ranged('bytes=10-19')).toEqual([206, `bytes 10-19/${size}`, bytes.subarray(10, 20)]);
    expect(await ranged('bytes=-5')).toEqual([
      206,
      `bytes ${size - 5}-${size - 1}/${size}`,
      bytes.subarray(-5),
    ]);
    expect(await ranged(`bytes=0-${size + 9}`)).toEqual([206, `bytes 0-${size - 1}/${size}`, bytes]);
    expect(await ranged(`bytes=${size}-`)).toEqual([416, `bytes */${size}`, Buffer.alloc(0)]);
    expect(await ranged('bytes=0-1,5-6')).toEqual([200, undefined, bytes]);
  });

  test("Playwright's report shows, and its links work", async () => {
    const { claim, path, page } = await liveClaim();
    await claim.attach({ name: 'index.html' }, await playwrightReport());
    await page.goto(path);
    await follow(page, 'index.html');
    const report = page.frameLocator('iframe');
    await report.getByText('shows the total').click();
    await report.getByText('Open the cart').waitFor();
    expect(await report.locator('html').evaluate(() => document.compatMode)).toBe('CSS1Compat');
    expect(await faultsOf(page, 'report')).toEqual([]);
  });

  test('a report sends nothing over WebRTC, and where the browser would let it, its scripts wait to be asked', async () => {
    const { claim, path, page } = await liveClaim();
    const stun = createSocket('udp4').bind(0, '127.0.0.1');
    onTestFinished(() => void stun.close());
    await once(stun, 'listening');
    const script = `<script>
      const peer = new RTCPeerConnection({ iceServers: [{ urls: 'stun:127.0.0.1:${stun.address().port}' }] });
      peer.oniceconnectionstatechange = peer.onicegatheringstatechange = () =>
        (document.body.textContent = peer.iceConnectionState);
      peer.createDataChannel('out');
      peer.setLocalDescription();
    </script>`;
    const { id } = await claim.attach({ name: 'report.html' }, `<p>Results</p>${script}`);
    const shown = (text: string) => page.frameLocator('iframe').locator('body', { hasText: text }).waitFor();

    await page.goto(`${path}/artifacts/${id}?scripts`);
    const sent = once(stun, 'message').then(() => 'sent');
    expect(await Promise.race([sent, shown('failed').then(() => 'blocked')])).toBe('blocked');

    const session = await page.context().newCDPSession(page);
    await session.send('Emulation.setUserAgentOverride', {
      userAgent: 'Mozilla/5.0 Gecko/20100101 Firefox/153.0',
    });
    await page.goto(`${path}/artifacts/${id}`);
    expect(await page.getAttribute('iframe', 'sandbox')).toBe('');
    expect(await faultsOf(page, 'report-without-scripts')).toEqual([]);
    await follow(page, 'Run them');
    await shown('failed');
  });

  test("a report's script cannot act as the viewer, and outside its frame no upload runs one", async () => {
    const { claim, path, page } = await liveClaim();
    const script = '<script>document.documentElement.setAttribute("ran", "yes")</script>';
    const form = `<form method="post" action="${path}/cancel"></form>`;
    const report = await claim.attach({ name: 'report.html' }, `<img src="/healthz">${form}${script}`);
    const picture = await claim.attach(
      { name: 'a.svg' },
      `<svg xmlns="http://www.w3.org/2000/svg">${script}</svg>`,
    );
    const answered: string[] = [];
    page.on('response', (response) => answered.push(response.url()));
    await page.goto(`${path}/artifacts/${report.id}`);

    const outcomes = await page
      .frameLocator('iframe')
      .locator('[ran]')
      .evaluate(async (_, item) => {
        const attempts = [
          () => fetch(item, { mode: 'no-cors', credentials: 'include' }),
          () => parent.document.title,
          () => (top!.location.href = item),
        ];
        document.forms[0]!.submit();
        const settled = await Promise.allSettled(attempts.map(async (attempt) => attempt()));
        return [origin, ...settled.map(({ status }) => status)];
      }, path);
    expect(outcomes).toEqual(['null', 'rejected', 'rejected', 'rejected']);

    for (const address of [`${report.id}?framed`, picture.id]) {
      await page.goto(`${path}/artifacts/${address}`);
      expect(await page.evaluate(() => [origin, document.documentElement.getAttribute('ran')])).toEqual([
        'null',
        null,
      ]);
    }
    expect(answered.filter((one) => [`${url}/healthz`, `${path}/cancel`].includes(one))).toEqual([]);

    await page.goto(`${path}/artifacts/${report.id}`);
    const [download] = await Promise.all([page.waitForEvent('download'), page.getByText('Download').click()]);
    expect(download.suggestedFilename()).toBe('report.html');
  });
});
