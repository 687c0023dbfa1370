import { execSync } from 'node:child_process';
import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { zipSync } from 'fflate';
import { expect, test } from 'vitest';
import { pushAsPerson, startClaim } from '../../support/gateway.ts';
import { TestRepository } from '../../support/git.ts';

const SECRET = `Quokka"Zebra/é+Walrus&Ibex's`;
const KEY = newKey();
const secrets = { TOKEN: SECRET, KEY };

function newKey() {
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  return String(privateKey.export({ type: 'pkcs8', format: 'pem' })).trim();
}

/** The secret stands where most programs break a line. */
const through = (command: string) => execSync(command, { input: `${'-'.repeat(46)}TOKEN=${SECRET}\n` });

test('a file that holds a secret is refused by name, in each usual encoding, and the rest can be pushed', async () => {
  const { sandbox, origin, push, branch, log } = await startClaim({ secrets });
  const contents = {
    plain: `TOKEN=${SECRET}\n`,
    json: JSON.stringify({ SECRET }),
    url: `https://user:${encodeURIComponent(SECRET)}@example.com`,
    xml: `<password>${SECRET.replace('&', '&amp;')}</password>`,
    shell: execSync('bash --norc -c "export -p"', { env: { SECRET, LC_ALL: 'C.UTF-8' } }),
    utf16: Buffer.from(`\ufeff${SECRET}`, 'utf16le'),
    base64: through('base64'),
    hex: Buffer.from(SECRET).toString('hex'),
    od: through('od -An -v -tx1'),
    gzip: through('gzip'),
    zip: zipSync({ first: randomBytes(100_000), 'inner.gz': gzipSync(SECRET) }),
    large: Buffer.concat([randomBytes(3_000_000), Buffer.from(SECRET), randomBytes(100)]),
  };

  for (const [name, content] of Object.entries(contents)) {
    sandbox.git('reset', '--hard', 'main');
    const commit = sandbox.commit({ work: 'kept', [`a dir/${name}`]: content });
    expect((await push()).output).toContain(
      `The push holds TOKEN in the file a dir/${name} of commit ${commit.slice(0, 7)}. Take the value out`,
    );
  }
  expect(origin.branches()).toEqual(['main']);
  expect(log.join()).not.toContain('Quokka');

  sandbox.git('rm', '-r', 'a dir');
  sandbox.git('commit', '--amend', '--no-edit');
  expect(await push()).toMatchObject({ ok: true });
  expect(origin.git('show', `${branch}:work`)).toBe('kept');
});

test('a secret is found in an earlier commit, a side branch, a message, an author and a name', async () => {
  const { sandbox, origin, push } = await startClaim({ secrets });
  const refusal = async () => {
    const { output } = await push();
    sandbox.git('reset', '--hard', 'main');
    return output;
  };

  const first = sandbox.commit({ '.env': SECRET });
  sandbox.commit({ other: '1' });
  sandbox.commit({ '.env': null });
  expect(await refusal()).toContain(`TOKEN in the file .env of commit ${first.slice(0, 7)}.`);

  sandbox.git('merge', '--no-ff', '--strategy=ours', '--no-edit', first);
  expect(await refusal()).toContain('TOKEN in the file .env');

  sandbox.commit({}, `Use ${SECRET}`);
  expect(await refusal()).toContain('TOKEN in the message or author of commit');

  sandbox.git('commit', '--allow-empty', '-m', 'Work', `--author=${SECRET} <a@example.com>`);
  expect(await refusal()).toContain('TOKEN in the message or author of commit');

  sandbox.commit({ [`cache/${SECRET}.txt`]: 'A repository\n' });
  expect(await refusal()).toContain('TOKEN in the name cache/[REDACTED].txt of commit');

  sandbox.commit({ 'values.yaml': `key: |\n${KEY.replace(/^/gm, '  ')}\n` });
  expect(await refusal()).toContain('KEY in the file values.yaml');

  expect(origin.branches()).toEqual(['main']);
});

test("what the origin has already, and another key's first line, block no push", async () => {
  const origin = TestRepository.bare({ 'config.yaml': `password: ${SECRET}\n` });
  const { sandbox, push, branch } = await startClaim({
    origin,
    secrets: { ...secrets, LATER: 'by-a-person' },
  });

  sandbox.commit({
    'config.yaml': null,
    'moved.yaml': `user: a\npassword: ${SECRET}\n`,
    'test.pem': newKey(),
  });
  expect(await push()).toMatchObject({ ok: true });

  pushAsPerson(origin, branch, 'by-a-person');
  await sandbox.tryGit('pull', 'origin', branch);
  sandbox.commit({ 'by-a-person': 'by-a-person, and edited\n' });
  expect(await push()).toMatchObject({ ok: true });

  sandbox.commit({ 'moved.yaml': `password: ${SECRET}\nkey: ${KEY}` });
  expect((await push()).output).toMatch(/The push holds KEY in the file moved.yaml of commit \w+\. /);
});
