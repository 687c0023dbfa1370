import { execa } from 'execa';
import { expect, test } from 'vitest';
import { PROOFS_FILE } from '../../../shared/proofs/proofs-file.ts';
import { packageFile } from '../../../shared/system/package-files.ts';
import { TestRepository } from '../../support/git.ts';
import { COMMIT_AND_PUSH, hostCheck, TestHome } from '../../support/home.ts';

test("one build changes two repositories under the checks of a third and survives a fourth's broken set-up, and run builds one alone", async () => {
  const command = `echo "$OUTERLAYER_REPOSITORIES"; cat "$OUTERLAYER_PROMPT_FILE"
    test "$MODE" = own && ${COMMIT_AND_PUSH} && cd ../web && ${COMMIT_AND_PUSH} && echo draft > ../rules/draft.txt`;
  const exporting = (mode: string) => ({ '.outerlayer/setup.sh': `echo MODE=${mode} >> $OUTERLAYER_ENV` });
  const home = new TestHome({ runner: { command } });
  await home.dev();
  const repositories = {
    api: TestRepository.create({ ...hostCheck('own', 'false'), ...exporting('own') }),
    broken: TestRepository.create({ '.outerlayer/setup.sh': 'exit 3' }),
    rules: TestRepository.create(
      hostCheck(
        'both',
        'test -e ../web/built.txt -a "$MODE" = own && grep -q built.txt "$OUTERLAYER_EVAL_INPUT/diff.patch"',
      ),
    ),
    web: TestRepository.create({
      [PROOFS_FILE]: JSON.stringify({ runners: [{ glob: '*.sh', command: 'sh {files}' }] }),
      ...exporting('other'),
      'page.sh': 'echo AC-1 passed',
    }),
  };
  for (const [name, { folder }] of Object.entries(repositories))
    await home.api().call('POST /v1/repositories', { body: { url: folder, name: `acme/${name}` } });
  expect(await home.json('factory', 'set', '--governing', 'acme/rules')).toEqual({ governing: 'acme/rules' });
  const criteria = [{ id: 'AC-1', text: 'It works', proof: 'test' as const }];
  const body = { repository: 'acme/api', title: 'A change', criteria, automations: false };
  const { item } = await home.api().call('POST /v1/items', { body });

  await home.build(item);

  const head = repositories.web.head.bind(repositories.web, `outerlayer/local/${item}`);
  expect(await home.ended(item)).toMatchObject({
    verdict: 'pass',
    pullRequests: [{ repository: 'acme/api' }, { repository: 'acme/web', head: head() }],
    artifacts: [{ for: 'AC-1', commit: head(), current: true }],
  });
  const log = home.jobFile('command.log');
  expect(JSON.parse(/^\[\{.*$/m.exec(log)![0])).toMatchObject([
    { name: 'acme/api', primary: true },
    { name: 'acme/broken', primary: false },
    { name: 'acme/rules', primary: false },
    { name: 'acme/web', primary: false },
  ]);
  expect(log).toContain('test -e ../web/built.txt');
  for (const name of ['command.log', 'runner.log', 'checks/environment.log']) {
    expect(home.jobFile(name)).toContain(
      'acme/broken is checked out but not set up. .outerlayer/setup.sh of acme/broken exited with status 3.',
    );
  }
  expect(await home.cli('work', 'patch', '--item', item)).toMatchObject({
    stdout: '',
    stderr: expect.stringContaining('--repo acme/rules'),
  });
  expect((await home.json('work', 'patch', '--item', item, '--repo', 'acme/rules')).patch).toContain(
    '+draft',
  );

  const emit = [
    packageFile('dist', 'outerlayer.js'),
    'emit',
    'artifact',
    'page.sh',
    '--item',
    `${item}`,
    '--json',
  ];
  const emitted = await execa(process.execPath, emit, {
    cwd: repositories.web.folder,
    env: home.env,
    extendEnv: false,
  });
  expect(JSON.parse(emitted.stdout)).toMatchObject({ commit: head(), current: true });

  const alone = await home.cli('run', repositories.api.folder, '--command', 'test ! -e ../web', '--json');
  expect(alone.stderr).toContain('on main of acme/rules:\n  both');
  expect((await home.show(item + 1)).claims).toMatchObject([{ status: 'succeeded' }]);

  await home.json('repo', 'remove', 'acme/web');
  expect(await home.json('factory', 'set', '--governing', 'none')).toEqual({ governing: null });
});

test('of many repositories, a sandbox sets up those that are changed, named or asked for', async () => {
  const command = `set -e; cat "$OUTERLAYER_PROMPT_FILE"; ls ../*/installed
    up=..; echo draft > $up/b/draft.txt; outerlayer set-up acme/b || rm $up/b/draft.txt
    outerlayer set-up acme/broken || outerlayer set-up acme/none || true
    eval "$(outerlayer set-up acme/a)"; outerlayer set-up acme/a
    echo "asked: $MODE" $(cat $up/a/installed) "secret: $(cat $up/a/seen)."
    cd ..; cd c && ${COMMIT_AND_PUSH}`;
  const home = new TestHome(
    { runner: { command, setupSecrets: { TOKEN: { env: 'TOKEN' } } } },
    { TOKEN: 'a-token-for-set-up' },
  );
  await home.dev();
  const project = (name: string) => ({
    '.gitignore': 'installed\nseen\n',
    '.outerlayer/prepare.yaml': `run: echo ${name} >> installed; echo $TOKEN | cut -c1-3 > seen`,
    '.outerlayer/setup.sh': `echo MODE=${name} >> $OUTERLAYER_ENV`,
  });
  const projects = {
    own: {
      ...project('own'),
      'go.work': 'use ../lib/core',
      ...hostCheck(
        'set-up',
        'test "$(echo $(ls ..) / $(cat ../*/installed))" = "c deep lib own / c deep lib own"',
      ),
    },
    lib: { ...project('lib'), 'README.md': 'See ../d', 'build.js': "join('..', 'deep')" },
    deep: project('deep'),
    a: project('a'),
    b: project('b'),
    c: project('c'),
    d: project('d'),
    broken: { '.outerlayer/setup.sh': 'echo No compiler; exit 3' },
  };
  for (const [name, files] of Object.entries(projects)) {
    const body = { url: TestRepository.create(files).folder, name: `acme/${name}` };
    await home.api().call('POST /v1/repositories', { body });
  }
  const body = { repository: 'acme/own', title: 'A change', automations: false };
  const { item } = await home.api().call('POST /v1/items', { body });

  await home.build(item);

  expect(await home.ended(item)).toMatchObject({ verdict: 'pass' });
  const log = home.jobFile('command.log');
  expect(log).toContain('runner.build.setUpOthers: acme/a, acme/b, acme/broken, acme/c, acme/d.');
  expect(log).toContain('run `outerlayer set-up <owner/repo>`');
  expect(log.match(/^\S+installed$/gm)).toEqual(['deep', 'lib', 'own'].map((name) => `../${name}/installed`));
  expect(log).toContain('Setting up acme/b could remove its edits.');
  expect(log).toMatch(/setup.sh of acme\/broken exited with status 3\..*No compiler/);
  expect(log).toContain('Expected one of the other repositories: acme/a,');
  expect(log).toContain('asked: a a secret: .');
});
