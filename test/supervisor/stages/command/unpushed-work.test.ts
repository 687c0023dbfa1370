import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { hasDocker, useDocker } from '../../../support/docker.ts';
import { pushAsPerson } from '../../../support/gateway.ts';
import { TestRepository } from '../../../support/git.ts';
import { COMMIT_AND_PUSH, gate, hostCheck, statesOf, type TestHome } from '../../../support/home.ts';
import { shareStack } from '../../../support/shared-stack.ts';

const SECRET = 'a-secret-of-the-runner';
const stack = shareStack({ checkpointSeconds: 1, secrets: { TOKEN: { value: SECRET } } });
const EDIT = 'echo edited >> README.md && echo added > new.txt';
const SAVED = 'Unpushed work is saved (outerlayer work patch --item';

async function build(home: TestHome, repository: TestRepository, overrides: object) {
  const item = await home.item(repository, { overrides });
  await home.build(item);
  return item;
}

async function patchOf(home: TestHome, item: number, ...flags: string[]) {
  const { stdout, exitCode } = await home.cli('work', 'patch', '--item', item, ...flags);
  expect(exitCode).toBe(0);
  return stdout;
}

test('commits that the command did not push are pushed and checked, and nothing is committed for it', async () => {
  const { home } = await stack();
  const repository = TestRepository.create(hostCheck('built', 'test -e built.txt && test ! -e notes.txt'));
  const command = 'echo 1 > built.txt && git add -A && git commit -qm Build && echo "$TOKEN" > notes.txt';

  const item = await home.ended(await build(home, repository, { command }));

  expect(statesOf(item)).toEqual({ built: 'pass' });
  expect(repository.git('log', '--format=%s', item.pullRequests[0]!.branch)).toBe('Build\nStart');
  expect(item.claims[0]!.reason).toBe(`Every check passes. ${SAVED} ${item.item} --claim 1).`);
  expect((await patchOf(home, item.item)).match(/^\+.*/gm)).toEqual([
    '+++ b/notes.txt',
    `+${'*'.repeat(SECRET.length)}`,
  ]);
});

test("a last push that would drop a person's commit fails the claim, and no check passes on the rest", async () => {
  const { home } = await stack();
  const repository = TestRepository.bare(hostCheck('built', 'true'));
  const command = `${COMMIT_AND_PUSH}; ${gate('person')}; echo more >> built.txt; git commit -qam More`;
  const item = await build(home, repository, { command });
  await home.printed('at person');
  pushAsPerson(repository, `outerlayer/local/${item}`);
  home.openGate('person');

  expect(await home.ended(item)).toMatchObject({ verdict: 'flag', claims: [{ code: 'push_failed' }] });
  expect(await patchOf(home, item)).toContain('+more');
});

test("the runner's own push of a secret is refused by name, and no checkpoint holds it in any place", async () => {
  const { home } = await stack();
  const repository = TestRepository.create({ 'README.md': 'text\n' });
  const leak = `echo "TOKEN=$TOKEN" > .env && gzip -k .env && printf '\\0%s' "$TOKEN" > state.db && touch "for-$TOKEN"`;
  const command = `if [ -e new.txt ]; then git log --all -p --text; cat .env.gz later; git reset -q main; rm .env* for-*; ${COMMIT_AND_PUSH}
    else ${EDIT} && git commit -qam Clean && git rev-parse HEAD && ${leak} && git add -A && git commit -qm "Use $TOKEN" &&
    echo "$TOKEN" | base64 > later && sleep 2 && echo more >> later; fi`;
  const item = await build(home, repository, { command });

  const { claims, patches } = await home.ended(item);

  expect(repository.branches()).toEqual(['main']);
  expect(claims).toMatchObject([
    { code: 'secret_in_push', reason: expect.stringContaining('runner.secrets.TOKEN in the') },
  ]);
  expect(home.jobFile('runner.log')).toContain('has asterisks for runner.secrets.TOKEN in the file .env');
  const { commit } = patches![0]!.checkpoint!;
  const params = { item, claim: claims[0]!.id };
  const pack = await home
    .api()
    .call('GET /v1/items/:item/claims/:claim/checkpoint', { params, query: { commit } });
  const clone = repository.clone();
  execFileSync('git', ['index-pack', '--stdin'], { cwd: clone.folder, input: await buffer(pack) });
  const stars = '*'.repeat(SECRET.length);
  expect(clone.git('cat-file', '--batch-all-objects', '--batch')).not.toMatch(/a-secret|YS1zZWNyZXQ/);
  expect(clone.git('log', '--format=%s', `${commit}^`)).toBe(`Use ${stars}\nClean\nStart`);
  expect(clone.git('show', `${commit}:.env`, `${commit}:for-${stars}`, `${commit}:.env.gz`, '--')).toBe(
    `TOKEN=${stars}\nThis file held runner.secrets.TOKEN, and was left out.`,
  );
  expect(home.jobFile('command.log')).toContain(clone.git('rev-parse', `${commit}^^`));

  await home.build(item);
  expect((await home.ended(item, 2)).claims[1]).toMatchObject({ status: 'succeeded' });
  expect(repository.git('show', `outerlayer/local/${item}:README.md`)).toBe('text\nedited');
});

test.each(['builtin:bubblewrap', ...(hasDocker() ? ['builtin:container'] : [])])(
  'in %s, the work of a command that fails is printed, and the next claim finds it',
  async (isolation) => {
    const { home } = await stack();
    const image = isolation === 'builtin:container' ? (await useDocker()).image : undefined;
    const repository = TestRepository.create({
      'README.md': 'text\n',
      '.outerlayer/setup.sh': 'echo $$ > by-set-up',
    });
    const command = `if [ -e new.txt ]; then cat "$OUTERLAYER_PROMPT_FILE" && rm by-set-up && ${COMMIT_AND_PUSH}
      else ${EDIT} && git commit -qam Partial && exit 1; fi`;
    const item = await build(home, repository, { command, isolation, image });

    const { claims, pullRequests } = await home.ended(item);
    expect(claims).toMatchObject([
      { code: 'exit_status', reason: `The command exited with status 1. ${SAVED} ${item} --claim 1).` },
    ]);
    expect(pullRequests).toEqual([]);
    const clone = repository.clone();
    execFileSync('git', ['apply'], { cwd: clone.folder, input: `${await patchOf(home, item)}\n` });
    expect(clone.git('status', '--porcelain')).toBe('M README.md\n?? new.txt');

    await home.build(item);
    const second = await home.ended(item, 2);
    expect(second.claims[1]).toMatchObject({ status: 'succeeded', reason: 'No check applies.' });
    expect(repository.git('show', `outerlayer/local/${item}:README.md`)).toBe('text\nedited');
    expect(repository.git('log', '--format=%s', `outerlayer/local/${item}`)).toBe('Build\nPartial\nStart');
    expect(home.jobFile('command.log')).toContain(
      '1 commit and 1 edited file, in the checkout as they were left',
    );
    expect(await patchOf(home, item)).toBe('');
    expect(await patchOf(home, item, '--claim', '1')).toContain('+added');
  },
);

test('a cancel saves the work, which outlasts a claim that runs no agent and a base that conflicts', async () => {
  const { home } = await stack();
  const repository = TestRepository.create();
  const command = `grep 'as they were left' "$OUTERLAYER_PROMPT_FILE" && exit 1; ${EDIT} && ${gate('never')}`;
  const item = await build(home, repository, { command });
  await home.printed('at never');
  await home.cli('work', 'cancel', '--item', item);
  expect((await home.ended(item)).claims).toMatchObject([
    { status: 'cancelled', reason: expect.stringContaining(SAVED) },
  ]);

  repository.commit({ '.outerlayer/setup.sh': 'exit 3' });
  await home.build(item);
  expect((await home.ended(item, 2)).claims[1]).toMatchObject({ ranAgent: false });
  repository.commit({ '.outerlayer/setup.sh': null, 'README.md': 'Another text\n' });
  await home.build(item);
  await home.ended(item, 3);

  expect(home.jobFile('command.log')).toContain('2 edited files, in the checkout');
  expect(await patchOf(home, item)).toContain('+added');
});

test.each([
  [
    'on a head that it left',
    'git checkout -q --detach && echo added > new.txt && git add . && git commit -qm New && git checkout -q -',
  ],
  [
    'in a repository of its own',
    `git init -q web && (cd web && echo added > new.txt && git add . &&
    git -c user.name=A -c user.email=a@example.com commit -qm New) && ${COMMIT_AND_PUSH}`,
  ],
])('work is found %s, though the checkout is clean', async (_name, command) => {
  const { home } = await stack();
  const { item } = await home.ended(await build(home, TestRepository.create(), { command }));
  expect(await patchOf(home, item)).toContain('+added');
});

test('a file of 30 MB is kept, be it committed or not, and is sent once', async () => {
  const { home } = await stack();
  const large = (name: string) => `head -c 30000000 /dev/urandom > ${name}; sha256sum ${name} >> sums`;
  const command = `if [ -e sums ]; then sha256sum -c sums && git log -1 --format=%s && cat note; exit
    else ${large('one')}; git add one; git commit -qm Large; ${large('two')}; ${gate('saved')}; echo small > note; exit 1; fi`;
  const item = await build(home, TestRepository.create(), { command });
  const storedBytes = async () => (await home.show(item)).patches?.[0]?.bytes ?? 0;
  await expect.poll(storedBytes).toBeGreaterThan(60e6);
  const before = await storedBytes();
  home.openGate('saved');
  await home.ended(item);
  expect((await storedBytes()) - before).toBeLessThan(2000);

  await home.build(item);
  await home.ended(item, 2);
  expect(home.jobFile('command.log')).toContain('one: OK\ntwo: OK\nLarge\nsmall');
});

test.each([
  ['is past the limit', 'truncate -s 2G disk.img', 'disk.img'],
  ['git cannot read', 'echo junk > .git/HEAD', 'new.txt'],
])('a checkout that %s is kept on the host, and the item says where', async (_name, line, file) => {
  const { home } = await stack();
  const item = await build(home, TestRepository.create(), { command: `${EDIT}; ${line}; exit 1` });

  const { claims, repository } = await home.ended(item);

  const { keptFolder = '', reason, host } = claims[0]!;
  expect(existsSync(join(keptFolder, repository, file))).toBe(true);
  expect(readFileSync(join(keptFolder, repository, 'new.txt'), 'utf8')).toBe('added\n');
  expect(reason).toContain('only on the host');
  expect((await home.cli('work', 'show', '--item', item)).stdout).toContain(`on ${host}, in ${keptFolder}`);
});

test('the work in a submodule is in the patch', async () => {
  const { home } = await stack();
  const library = TestRepository.create({ 'lib.txt': 'lib\n' });
  await home.item(library);
  const repository = TestRepository.create();
  repository.git('-c', 'protocol.file.allow=always', 'submodule', 'add', library.folder, 'lib');
  repository.commit({});
  const { item } = await home.ended(await build(home, repository, { command: 'echo more >> lib/lib.txt' }));
  expect(await patchOf(home, item)).toMatch(/^\+\+\+ b\/lib\/lib.txt\n.*\n lib\n\+more$/m);
});
