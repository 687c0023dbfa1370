import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, onTestFinished, test } from 'vitest';
import { runClaude } from '../../support/claude.ts';
import { TestRepository } from '../../support/git.ts';
import { COMMIT_AND_PUSH, hostCheck, TestHome } from '../../support/home.ts';
import { call, startModel } from '../../support/model.ts';
import { startBacklog } from '../../control/backlog/harness.ts';

test('Claude Code makes an item, follows it to its verdict and has it amended, with no stack running before', async () => {
  const home = new TestHome({ runner: { command: COMMIT_AND_PUSH } });
  await home.json(
    'repo',
    'add',
    TestRepository.create(hostCheck('built', 'test -f built.txt')).folder,
    '--name',
    'acme/app',
  );
  const use = (name: string, input: object) => call(`mcp__outerlayer__${name}`, input);
  const steps = [
    use('create_item', {
      repository: 'acme/app',
      title: 'Add a file',
      criteria: ['The file is there'],
      build: true,
    }),
    use('wait_for_item', { item: 1, seconds: 300 }),
    use('comment', { item: 1, body: 'Add a second line.' }),
    use('wait_for_item', { item: 1, seconds: 300 }),
    use('list_items', { state: 'ready' }),
  ];
  const model = await startModel(({ turn }) => steps[turn - 1] ?? { text: 'It passed.' });
  onTestFinished(() => model.close());
  const outerlayer = { command: process.execPath, args: [home.program, 'mcp'], env: home.env };
  const config = JSON.stringify({ mcpServers: { outerlayer } });
  const { result } = await runClaude(model.url, 'Have a file added.', [
    '--mcp-config',
    config,
    '--allowedTools',
    'mcp__outerlayer',
  ]);

  expect(result.result).toBe('It passed.');
  const results = model.requests
    .flatMap((request) => request.results)
    .map(({ text }) => JSON.parse(text.split('\n')[0]!));
  expect(results).toMatchObject([
    { item: 1, isUnderWay: true, criteria: [{ id: 'AC-1', text: 'The file is there' }] },
    { verdict: 'pass', isUnderWay: false, evidence: expect.stringContaining('built holds') },
    { item: 1 },
    { verdict: 'pass', evidence: expect.stringContaining('Newest claim (amend): succeeded') },
    { items: [{ item: 1, state: 'ready for review' }] },
  ]);
  await expect.poll(() => home.processes()).toEqual([]);
});

test('it has no way to merge or accept, and a refusal reaches the agent as an error with its cause', async () => {
  const { url, keys, list } = await startBacklog();
  const home = new TestHome({}, { OUTERLAYER_URL: url, OUTERLAYER_API_KEY: keys.member });
  const client = new Client({ name: 'editor', version: '1' });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [home.program, 'mcp'], env: home.env }),
  );
  onTestFinished(() => client.close());
  const { tools } = await client.listTools();
  expect(
    tools
      .map(({ name }) => name)
      .sort()
      .join(' '),
  ).toBe(
    'build_item cancel_item comment create_item edit_item list_items list_repositories show_item wait_for_item',
  );

  const use = (name: string, input: object) => client.callTool({ name, arguments: input });
  const item = { repository: 'acme/app', title: 'A change' };
  const refusals: [string, object, string][] = [
    ['create_item', { ...item, autoMerge: true }, 'autoMerge'],
    ['create_item', { ...item, repository: 'acme/typo' }, 'acme/typo is not linked'],
    ['create_item', { ...item, criteria: ['Fine', 'It shows (proof: painting)'] }, 'Criterion 2'],
    ['show_item', { item: 9 }, 'There is no item 9'],
  ];
  for (const [name, input, words] of refusals)
    expect(await use(name, input)).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining(words) }],
    });
  expect(await list()).toEqual([]);

  const { criteria } = (
    await use('create_item', { ...item, criteria: ['`LOGIN-1` It logs in (proof: video)'] })
  ).structuredContent;
  expect((await use('edit_item', { item: 1, priority: 'low', criteria })).structuredContent).toMatchObject({
    criteria: [{ id: 'LOGIN-1', text: 'It logs in', proof: 'video' }],
  });
  await use('build_item', { item: 1 });
  expect((await use('wait_for_item', { item: 1, seconds: 1 })).structuredContent).toMatchObject({
    isUnderWay: true,
  });
  expect((await use('cancel_item', { item: 1 })).structuredContent).toMatchObject({ isUnderWay: false });
  expect(await list()).toMatchObject([{ title: 'A change', priority: 'low' }]);
});
