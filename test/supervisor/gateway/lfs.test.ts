import { mkdirSync, readdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { Mirrors } from '../../../control/forges/mirrors.ts';
import { openForges } from '../../../control/forges/registry.ts';
import { Refusal } from '../../../shared/errors.ts';
import { ControlSettings } from '../../../shared/schemas/settings.ts';
import { findProgram } from '../../../shared/system/package-files.ts';
import { startClaim } from '../../support/gateway.ts';
import { temporaryFolder } from '../../support/git.ts';
import { hasGitea, PASSWORD, shareGitea } from '../../support/gitea.ts';
import { startGitHub } from '../../support/github/index.ts';
import { hasLfs, LFS_ATTRIBUTES, lfsRepository, oidOf, pointerTo, storedIn } from '../../support/lfs.ts';

const sharedGitea = shareGitea();
afterEach(() => vi.unstubAllEnvs());

/** A claim whose sandbox has git-lfs, and pointer files until it pulls. */
async function lfsClaim(setup: Parameters<typeof startClaim>[0]) {
  const claim = await startClaim(setup);
  const { sandbox, remote } = claim;
  sandbox.git('lfs', 'install', '--local');
  sandbox.git('config', 'lfs.url', `${remote}/info/lfs`);
  sandbox.git('config', 'lfs.locksverify', 'false');
  return {
    ...claim,
    pull: () => sandbox.tryGit('lfs', 'pull'),
    read: (name: string) => readFileSync(join(sandbox.folder, name), 'utf8'),
    put: (oid: string, body: string) => fetch(`${remote}/info/lfs/objects/${oid}`, { method: 'PUT', body }),
    batch: (operation: string, ...objects: object[]) =>
      fetch(`${remote}/info/lfs/objects/batch`, {
        method: 'POST',
        body: JSON.stringify({ operation, objects }),
      }),
  };
}

type Claim = Awaited<ReturnType<typeof lfsClaim>>;

async function readAndPush({ pull, read, sandbox, push }: Claim) {
  expect(await pull()).toMatchObject({ ok: true });
  expect(read('old.bin')).toBe('old');
  sandbox.commit({ 'new.bin': 'new' });
  expect(await push()).toMatchObject({ ok: true });
}

function bareOrigin() {
  const source = lfsRepository({ 'old.bin': 'old' });
  const origin = source.clone('--bare');
  source.git('lfs', 'push', '--all', `file://${origin.folder}`);
  return origin;
}

describe.skipIf(!hasLfs())('Git LFS', () => {
  test('objects come from, and go to, a bare origin whose path needs quoting', async () => {
    const origin = bareOrigin();
    const claim = await lfsClaim({ origin });
    const url = join(temporaryFolder(), 'my 100% #1 é.git');
    symlinkSync(origin.folder, url);
    claim.control.access = async () => ({ url });

    await readAndPush(claim);

    expect(storedIn(origin, 'new')).toBe('new');
    await claim.gateway.close();
    expect(readdirSync(join(claim.mirror.folder, 'objects')).sort()).toEqual(['pack']);
  });

  test('an object that holds a secret is refused and stays on the host, unless the origin has that value', async () => {
    const origin = bareOrigin();
    const { sandbox, push, branch } = await lfsClaim({ origin, secrets: { KEY: 'a-secret-value' } });
    const content = `${'x'.repeat(65_530)}a-secret-value`;
    sandbox.commit({ 'new.bin': content });

    expect((await push()).output).toContain('The push holds KEY in the file new.bin of commit');
    expect(storedIn(origin, content)).toBeUndefined();
    expect(origin.branches()).not.toContain(branch);

    const known = await lfsClaim({
      origin: lfsRepository({ 'old.bin': 'a-secret-value' }),
      secrets: { KEY: 'a-secret-value' },
    });
    await known.pull();
    known.sandbox.commit({ 'old.bin': content });
    expect(await known.push()).toMatchObject({ ok: true });
  });

  test('a linked worktree serves as an origin', async () => {
    const origin = lfsRepository({ 'old.bin': 'old' });
    const url = join(temporaryFolder(), 'tree');
    origin.git('worktree', 'add', url);
    const claim = await lfsClaim({ origin });
    claim.control.access = async () => ({ url });
    await readAndPush(claim);
    expect(storedIn(origin, 'new')).toBe('new');
  });

  test('a push is refused until the origin has each object, and a refused push leaves none there', async () => {
    const origin = bareOrigin();
    const { sandbox, push, branch } = await lfsClaim({ origin });
    sandbox.commit({ 'new.bin': 'new' });
    sandbox.commit({ 'new.bin': null });

    expect((await push('--no-verify')).output).toContain(`Run "git lfs push origin ${branch}"`);
    expect((await sandbox.tryGit('push', 'origin', 'HEAD:main')).output).toContain('cannot push the default');
    expect(storedIn(origin, 'new')).toBeUndefined();

    const objects = join(origin.folder, 'lfs/objects');
    writeFileSync(join(objects, oidOf('new').slice(0, 2)), 'in the way');
    expect((await push()).output).toContain('The origin did not take the LFS objects');
    expect(origin.branches()).toEqual(['main']);

    renameSync(join(objects, oidOf('new').slice(0, 2)), join(objects, 'away'));
    expect((await push()).ok).toBe(true);
    expect(storedIn(origin, 'new')).toBe('new');
  });

  test('a pointer is plain text where no attribute names LFS', async () => {
    const { sandbox, push } = await startClaim();
    sandbox.commit({ fixture: pointerTo('nowhere') });
    expect((await push()).ok).toBe(true);
  });

  test('an object is checked against its hash, in both directions, and has a limit', async () => {
    const origin = bareOrigin();
    const { put, batch, pull, read } = await lfsClaim({ origin });
    const oid = oidOf('old');

    expect(await (await put(oidOf('new'), 'odd')).json()).toMatchObject({ code: 'bad_lfs_object' });
    expect((await batch('download', { oid: '../../config', size: 1 })).status).toBe(422);
    for (const operation of ['upload', 'download']) {
      expect(await (await batch(operation, { oid, size: 6 * 2 ** 30 })).text()).toContain(
        'the limit is 5 GiB',
      );
    }
    writeFileSync(join(origin.folder, 'lfs/objects', oid.slice(0, 2), oid.slice(2, 4), oid), 'odd');
    expect((await pull()).output).toContain('did not give this LFS object');
    expect(read('old.bin')).toBe(pointerTo('old'));
  });

  test("uploads obey the push gate and the claim's access", async () => {
    const origin = bareOrigin();
    const [check, ended, revoked] = await Promise.all([
      lfsClaim({ origin, pushes: false }),
      lfsClaim({ origin }),
      lfsClaim({ origin }),
    ]);
    await ended.gateway.closePushes();
    await revoked.pull();
    revoked.control.access = () => Promise.reject(new Refusal(401, 'claim_ended', 'This claim has ended.'));

    for (const { put, batch } of [check, ended, revoked]) {
      expect((await put(oidOf('new'), 'new')).status).toBe(403);
      expect((await batch('upload', { oid: oidOf('new'), size: 3 })).status).toBe(403);
    }
    expect((await fetch(`${revoked.remote}/info/lfs/objects/${oidOf('old')}`)).status).toBe(403);
    expect((await check.pull()).ok).toBe(true);
  });

  test('a host without git-lfs says so', async () => {
    const { batch } = await lfsClaim({ origin: bareOrigin() });
    const programs = join(temporaryFolder(), 'bin');
    mkdirSync(programs);
    symlinkSync(findProgram('git')!, join(programs, 'git'));
    vi.stubEnv('PATH', programs);
    expect(await (await batch('download', { oid: oidOf('old'), size: 3 })).text()).toContain(
      "the runner's host has no git-lfs",
    );
  });

  test("on GitHub the token goes to the batch API alone, whatever the branch's .lfsconfig says", async () => {
    const github = await startGitHub();
    const files = {
      ...LFS_ATTRIBUTES,
      'old.bin': pointerTo('old'),
      '.lfsconfig': `[lfs]\nurl = ${github.apiUrl}/elsewhere\n`,
    };
    const repository = github.repository('acme/app', files);
    github.lfs.objects.set(`acme/app/${oidOf('old')}`, Buffer.from('old'));
    const claim = await lfsClaim({ origin: repository.bare });
    claim.control.access = async (kind) => {
      const permissions = { contents: kind === 'push' ? 'write' : 'read' } as const;
      const { token } = github.app.issueToken({ permissions, installation: github.app.install('acme') });
      return { url: `${github.url}/acme/app.git`, authorization: `Basic ${btoa(`x-access-token:${token}`)}` };
    };

    await readAndPush(claim);

    expect(String(github.lfs.objects.get(`acme/app/${oidOf('new')}`))).toBe('new');
    expect(await (await claim.batch('download', { oid: oidOf('new'), size: 3 })).json()).toEqual({
      transfer: 'basic',
      objects: [
        {
          oid: oidOf('new'),
          size: 3,
          authenticated: true,
          actions: { download: { href: `${claim.remote}/info/lfs/objects/${oidOf('new')}` } },
        },
      ],
    });
  });

  test.skipIf(!hasGitea()).each(["the account's credential helper", "the forge's token"])(
    'on Gitea %s serves',
    async (by) => {
      const gitea = await sharedGitea();
      const { name, cloneUrl: url } = await gitea.emptyRepository();
      const helper = `!printf 'username=acme\\npassword=${PASSWORD}\\n'; :`;
      const origin = lfsRepository({ 'old.bin': 'old' });
      origin.git('config', 'credential.helper', helper);
      origin.git('remote', 'add', 'origin', url);
      origin.git('push', '--no-verify', 'origin', 'main');
      origin.git('lfs', 'push', '--all', 'origin');
      const hasToken = by.includes('token');
      vi.stubEnv('GIT_CONFIG_GLOBAL', join(temporaryFolder(), 'config'));
      if (!hasToken)
        origin.git('config', '--file', process.env.GIT_CONFIG_GLOBAL!, 'credential.helper', helper);
      const settings = ControlSettings.parse({ gitea: gitea.settings() });
      const linked = { factory: 'acme', name, url, forge: hasToken ? 'gitea' : 'git' } as const;
      const forge = (await openForges(settings, new Mirrors(temporaryFolder()))).of(linked);
      const claim = await lfsClaim({ origin });
      claim.control.access = () => forge.access(linked, 'push');

      await readAndPush(claim);

      origin.git('pull', 'origin', claim.branch);
      expect(readFileSync(join(origin.folder, 'new.bin'), 'utf8')).toBe('new');
    },
  );
});
