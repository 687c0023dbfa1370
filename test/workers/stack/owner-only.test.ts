import { once } from 'node:events';
import { chmodSync, chownSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { connect, createServer as createTcpServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { execa, execaSync } from 'execa';
import { describe, expect, onTestFinished, test } from 'vitest';
import { findProgram, packageFile } from '../../../shared/system/package-files.ts';
import { isFromOwner } from '../../../workers/stack/owner-only/peer.ts';
import { hasChromium, useChromium } from '../../support/browser.ts';
import { hasDocker, useDocker } from '../../support/docker.ts';
import { temporaryFolder, TestRepository } from '../../support/git.ts';
import { TestHome } from '../../support/home.ts';
import { hasRootFor } from '../../support/system-programs.ts';

const [OWNER, STRANGER] = [61_001, 61_002];

/** Runs a command as an account with no privileges, which sees the package and Node in `folder`. */
function account(uid: number, folder: string) {
  const [root, node] = [join(folder, 'package'), join(folder, 'node')];
  const mount =
    'mkdir -p "$2" && mount --rbind "$1" "$2" && : >>"$4" && mount --bind "$3" "$4" && shift 4 && exec "$@"';
  const become = ['setpriv', `--reuid=${uid}`, `--regid=${uid}`, '--clear-groups', '--pdeathsig=KILL'];
  const prefix = ['--mount', 'sh', '-c', mount, 'sh', packageFile(), root, process.execPath, node, ...become];
  const inside = (path: string) => path.replace(process.execPath, node).replace(packageFile(), root);
  return (argv: string[], env: Record<string, string> = {}) =>
    execa('unshare', [...prefix, ...argv.map(inside)], {
      cwd: folder,
      env: { PATH: process.env.PATH, HOME: folder, ...env },
      extendEnv: false,
      reject: false,
    });
}

function openFolder() {
  const folder = temporaryFolder();
  chmodSync(folder, 0o755);
  return folder;
}

/** The ports that the stack's processes listen on in this machine's own network. */
function portsOf(home: TestHome) {
  const pids = [home.stack().pid, ...home.processes().map(({ pid }) => pid)];
  const held = execaSync('ls', ['-l', ...pids.map((pid) => `/proc/${pid}/fd`)], { reject: false }).stdout;
  const rows = ['tcp', 'tcp6'].flatMap((table) => readFileSync(`/proc/net/${table}`, 'utf8').split('\n'));
  const ports = rows
    .map((row) => row.trim().split(/ +/))
    .filter((row) => row[3] === '0A' && held.includes(`socket:[${row[9]}]`))
    .map((row) => parseInt(row[1]!.split(':')[1]!, 16));
  return new Set(ports);
}

/** What an account gets from each of the stack's addresses. */
async function triedBy(run: ReturnType<typeof account>, home: TestHome) {
  const { url, temporalUi, temporalAddress } = home.stack();
  const flags = ['--address', temporalAddress, '--client-connect-timeout', '20s'];
  const urls = [`${temporalUi}/api/v1/namespaces`, `${url}/healthz`, `${url}/login`];
  // A process's first `fetch` may never settle when its connection is closed at once.
  const get = `import { get } from 'node:http';
    const status = (url) => new Promise((done) => get(url, (reply) => done(reply.resume().statusCode)).on('error', () => done('closed')));
    for (const url of process.argv.slice(1)) console.log(String(await status(url)))`;
  const [listed, got] = await Promise.all([
    run([findProgram('temporal')!, 'workflow', 'list', ...flags]),
    run([process.execPath, '--input-type=module', '-e', get, ...urls]),
  ]);
  const refusal = /failed reaching server/.test(listed.stderr) ? 'closed' : listed.stderr;
  return [listed.exitCode === 0 ? 'listed' : refusal, ...got.stdout.split('\n')];
}

const ANSWERED = ['listed', '200', '200', '200'];

async function expectOwnerAlone(home: TestHome, owner: number, folder: string) {
  const { url, temporalUi, temporalAddress } = home.stack();
  expect(await triedBy(account(STRANGER, folder), home)).toEqual(['closed', 'closed', '403', '403']);
  expect(await triedBy(account(owner, folder), home)).toEqual(ANSWERED);
  expect(portsOf(home)).toEqual(
    new Set([url, temporalUi, temporalAddress].map((address) => Number(address.split(':').at(-1)))),
  );
}

/** A home on a host whose bubblewrap is denied its namespaces. */
function deniedHome(env: Record<string, string> = {}) {
  const folder = temporaryFolder();
  const fail = "echo 'bwrap: No permissions to create a new namespace' >&2; exit 1";
  writeFileSync(join(folder, 'bwrap'), `#!/bin/sh\n${fail}\n`, { mode: 0o755 });
  return new TestHome({}, { PATH: `${folder}:${process.env.PATH}`, ...env });
}

describe.skipIf(!hasRootFor('A second account'))('with a second account on the machine', () => {
  test('a stack without root opens three ports, and answers its owner alone', async () => {
    const folder = openFolder();
    const home = new TestHome({}, {}, onTestFinished, join(folder, 'home'));
    chownSync(home.path, OWNER, OWNER);
    const dev = account(OWNER, folder)(
      [process.execPath, home.program, 'dev', '--no-runner', '--port', '0'],
      home.env,
    );
    onTestFinished(() => void dev.kill('SIGKILL'));
    await expect.poll(() => dev.exitCode ?? home.stack().url).toBeDefined();
    if (dev.exitCode !== null) throw new Error((await dev).stderr);

    await expectOwnerAlone(home, OWNER, folder);
    dev.kill('SIGKILL');
    await expect.poll(() => home.processes()).toEqual([]);
  });

  test.skipIf(!hasDocker())('where user namespaces are denied, a container hides Temporal', async () => {
    const { host, engine } = await useDocker();
    const home = deniedHome({ DOCKER_HOST: host });
    const dev = await home.dev('--no-runner');

    await expectOwnerAlone(home, 0, openFolder());
    await dev.stop('SIGKILL');
    await expect.poll(() => home.processes()).toEqual([]);
    expect(await home.json('work', 'list')).toMatchObject({ entries: [] });
    const filters = { ancestor: ['outerlayer-empty'] };
    await expect.poll(() => engine.listContainers({ all: true, filters })).toEqual([]);
  });

  test('with no container engine either, it starts only once told to trust every account', async () => {
    const home = deniedHome();
    expect(await home.cli('work', 'list')).toMatchObject({
      exitCode: 2,
      stderr: expect.stringMatching(/control\.trustLocalAccounts.*No permissions to create a new namespace/),
    });
    home.configure({ control: { trustLocalAccounts: true } });
    await home.dev('--no-runner');
    expect(await triedBy(account(STRANGER, openFolder()), home)).toEqual(ANSWERED);
  });
});

test.each([
  ['127.0.0.1', '127.0.0.1'],
  ['127.0.0.1', '::ffff:127.0.0.1'],
])("on %s, a client of %s is the owner's only while it holds its socket", async (host, address) => {
  const server = createTcpServer({ allowHalfOpen: true }).listen(0, host);
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const client = connect((server.address() as AddressInfo).port, address);
  const [socket] = await once(server, 'connection');
  onTestFinished(() => void socket.destroy());

  expect(await isFromOwner(socket)).toBe(true);
  await once(client.destroy(), 'close');
  expect(await isFromOwner(socket)).toBe(false);
});

describe.skipIf(!hasChromium())("in the owner's browser", () => {
  const newPage = useChromium();

  test('another server on 127.0.0.1 gets no cookie of our pages, and cannot call the Temporal UI', async () => {
    const home = new TestHome();
    const [page] = await Promise.all([newPage(), home.dev('--no-runner')]);
    const { url, temporalUi } = home.stack();
    const item = await home.item(TestRepository.create());
    const cookies: unknown[] = [];
    const other = createServer(({ headers }, reply) => {
      cookies.push(headers.cookie);
      reply.setHeader('content-type', 'text/html').end(`<a href="${temporalUi}">UI</a>`);
    }).listen(0, '127.0.0.1');
    onTestFinished(() => void other.close());
    await once(other, 'listening');
    const otherUrl = `http://127.0.0.1:${(other.address() as AddressInfo).port}`;
    await page.context().addCookies([{ name: 'outerlayer', value: 'from an earlier release', url }]);

    await page.goto((await home.api().call('POST /v1/login-links', { body: {} })).url);
    await page.click('button.primary');
    await page.goto(`${url}/factories/local/items/${item}`);
    expect(await page.innerText('h1')).toContain('A change');
    await page.goto(otherUrl);
    expect(new Set(cookies)).toEqual(new Set([undefined]));

    const namespaces = `${temporalUi}/api/v1/namespaces`;
    const [called] = await Promise.all([
      page.waitForResponse(namespaces),
      page.evaluate((to) => void fetch(to, { mode: 'no-cors' }).catch(String), namespaces),
    ]);
    expect(called.status()).toBe(403);
    for (const headers of [{ host: 'rebound.example' }, { origin: otherUrl }])
      expect((await once(request(namespaces, { headers }).end(), 'response'))[0].resume().statusCode).toBe(
        403,
      );

    await home.build(item);
    await page.click('a');
    await page.getByText(`claim/local/${item}/1`).first().waitFor();
  });
});
