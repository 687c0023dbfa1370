import { truncateSync } from 'node:fs';
import { expect, test } from 'vitest';
import { TestRepository } from '../../support/git.ts';
import { COMMIT_AND_PUSH, gate, hostCheck, statesOf, TestHome } from '../../support/home.ts';
import { shareStack } from '../../support/shared-stack.ts';

const stack = shareStack();

async function build(home: TestHome, command: string, fields = {}) {
  const item = await home.item(TestRepository.create(), {
    overrides: { command },
    automations: true,
    ...fields,
  });
  return { item, claim: await home.build(item) };
}

const deliveries = async (home: TestHome, item: number) =>
  (await home.json('work', 'threads', '--item', item)).map(
    ({ delivery }: { delivery?: { state: string } }) => delivery?.state,
  );

test('`inbox` prints each comment once, with what it refers to and its file, and a read one starts no amend', async () => {
  const { home } = await stack();
  const command = `echo "before: $(outerlayer inbox)."; ${gate('told')}; outerlayer inbox; cat "$OUTERLAYER_ATTACHMENTS"/*
    echo "after: $(outerlayer inbox)."; ${COMMIT_AND_PUSH}`;
  const { item } = await build(home, command);
  await home.printed('at told');
  await home.json('work', 'comment', '--item', item, '--no-amend', 'Blue is best.');
  await home.json(
    'work',
    'comment',
    '--item',
    item,
    'Do as I said.',
    '--attach',
    home.write('my log.txt', 'From the log\n'),
  );
  expect(await deliveries(home, item)).toEqual([undefined, 'pending']);
  home.openGate('told');

  const { claims, verdict } = await home.ended(item);

  expect(home.jobFile('command.log')).toMatch(
    /before: \.\n.*\n\S+ \(background\):\nBlue is best\.\n\n\S+:\nDo as I said\.\nAttached: \$OUTERLAYER_ATTACHMENTS\/my-log.txt\nFrom the log\nafter: \./,
  );
  expect([claims.length, verdict]).toEqual([1, 'pass']);
  expect(await deliveries(home, item)).toEqual([undefined, 'delivered']);
});

test('a comment that was not read starts an amend, whose prompt has the whole thread', async () => {
  const { home } = await stack();
  const command = `if [ $OUTERLAYER_QUEUE = amend ]; then cat "$OUTERLAYER_PROMPT_FILE"; else ${gate('told')}; ${COMMIT_AND_PUSH}; fi`;
  const { item } = await build(home, command);
  await home.printed('at told');
  await home.json('work', 'comment', '--item', item, '--no-amend', 'Blue is best.');
  await home.json('work', 'comment', '--item', item, 'Do what my comment above says.');
  home.openGate('told');
  await home.ended(item, 2);
  expect(home.jobFile('command.log')).toMatch(
    /The item's thread[^]*Blue is best[^]*Asked of you[^]*my comment above/,
  );
});

test.each(['the API', 'Temporal'])(
  'after a cancel in %s, a comment waits and starts no agent',
  async (place) => {
    const { home } = await stack();
    const { item, claim } = await build(home, gate('never'));
    await home.printed('at never');
    await home.json('work', 'comment', '--item', item, 'Stop that.');
    if (place === 'Temporal') await (await home.temporal()).workflow.getHandle(claim.workflowId).cancel();
    else await home.json('work', 'cancel', '--item', item);

    const { claims } = await home.ended(item);

    expect(claims).toMatchObject([
      { status: 'cancelled', cancelledBy: place === 'Temporal' ? place : claim.requestedBy },
    ]);
    expect(await deliveries(home, item)).toEqual(['held']);
  },
);

test("an item's attachments are in the build and named in its prompt, and one that is too large makes no item", async () => {
  const { home } = await stack();
  const { repository } = await home.show(await home.item(TestRepository.create()));
  const create = (...files: string[]) =>
    home.cli(
      'work',
      'create',
      '--repo',
      repository,
      '--title',
      'Fix it',
      '--json',
      ...files.flatMap((file) => ['--attach', file]),
    );
  const [shot, large] = [home.write('shot.png', Buffer.from([0x89, 0, 0xff])), home.write('large.log', '')];
  truncateSync(large, 26 * 2 ** 20);
  const count = async () => (await home.json('work', 'list')).entries.length;
  const before = await count();

  expect(await create(shot, large)).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('larger than 25 MiB'),
  });
  expect(await count()).toBe(before);
  const { attachments } = JSON.parse((await create(shot, shot)).stdout);
  expect(attachments).toMatchObject([{ name: 'shot.png', mediaType: 'image/png' }, { name: 'shot-2.png' }]);

  const command = 'od -An -tx1 "$OUTERLAYER_ATTACHMENTS/shot.png"; grep shot.png "$OUTERLAYER_PROMPT_FILE"';
  await home.cli('run', TestRepository.create().folder, '--command', command, '--attach', shot);
  expect(home.jobFile('command.log')).toBe(' 89 00 ff\nshot.png (3 bytes)\n');
});

test('`ask` prints an answer that comes in time, and the claim goes on', async () => {
  const { home } = await stack();
  const { item } = await build(
    home,
    `echo "got $(outerlayer ask 'EUR or USD?' 2>/dev/null)$(outerlayer inbox)"; ${COMMIT_AND_PUSH}`,
  );
  await expect.poll(async () => (await home.show(item)).question?.text).toBe('EUR or USD?');
  expect((await home.cli('work', 'list', '--state', 'needs-person')).stdout).toContain('asks: EUR or USD?');

  await home.json('work', 'answer', '--item', item, 'EUR');

  expect(await home.ended(item)).toMatchObject({ verdict: 'pass', claims: [{ status: 'succeeded' }] });
  expect(home.jobFile('command.log')).toBe('got EUR\n');
  expect((await home.cli('work', 'answer', '--item', item, 'USD')).stderr).toContain('no_question');
});

test('an agent that only asks in a comment is waited for too, and gets its question with the answer', async () => {
  const { home } = await stack();
  const command = `if grep -A1 'You asked' "$OUTERLAYER_PROMPT_FILE"; then ${COMMIT_AND_PUSH}; else outerlayer work comment 'EUR or USD?'; fi`;
  const { item } = await build(home, command);
  expect(await home.ended(item)).toMatchObject({ verdict: 'waiting', question: { text: 'EUR or USD?' } });
  await home.json('work', 'comment', '--item', item, 'EUR');
  expect(await home.ended(item, 2)).toMatchObject({ verdict: 'pass' });
  expect(home.jobFile('command.log')).toContain('You asked: EUR or USD?\nThe answer: EUR');
});

test('under `run` with no terminal `ask` fails at once, and with one the terminal is asked', async () => {
  const { home } = await stack();
  const command = `answer=$(outerlayer ask 'EUR or USD?') && echo "got $answer" && ${COMMIT_AND_PUSH}`;
  const args = ['run', TestRepository.create().folder, '--command', command];
  expect((await home.json(...args)).claims).toMatchObject([{ code: 'exit_status' }]);
  expect(home.jobFile('command.log')).toContain('Nobody can answer');

  const terminal = home.inTerminal(args);
  await expect.poll(terminal.output).toContain('Your answer:');
  terminal.type('EUR\n');
  expect((await terminal.ended).exitCode).toBe(0);
  expect(home.jobFile('command.log')).toContain('got EUR');
});

test('a question outlasts its slot and a restart of every process, and the answer then finishes the build', async () => {
  const home = new TestHome({ runner: { isolation: 'builtin:bubblewrap', askMinutes: 0.02 } });
  const first = await home.dev();
  const repository = TestRepository.create(hostCheck('priced', 'grep -q EUR price && test -e begun'));
  const command = `if [ -e begun ]; then grep 'The answer' "$OUTERLAYER_PROMPT_FILE" > price; ${COMMIT_AND_PUSH}
    else touch begun; outerlayer ask 'EUR or USD?'; echo went on; fi`;
  const item = await home.item(repository, { overrides: { command } });
  await home.build(item);

  const waiting = await home.ended(item);

  expect(waiting).toMatchObject({
    verdict: 'waiting',
    claims: [{ status: 'cancelled', code: 'awaiting_answer' }],
  });
  expect(waiting.rows.filter(({ state }) => state !== 'waiting')).toEqual([]);
  expect(waiting.rows).toContainEqual(
    expect.objectContaining({ id: 'build:outcome', reason: 'EUR or USD?' }),
  );
  expect((await home.cli('work', 'show', '--item', item)).stdout).toMatch(
    /The agent asks\n.*work answer.*\n +│ EUR or USD\?/,
  );
  await expect.poll(() => home.supervisors()).toEqual([]);
  expect(home.jobFile('command.log')).not.toContain('went on');

  await first.stop('SIGKILL');
  await expect.poll(() => home.processes()).toEqual([]);
  await home.dev();
  const workflow = (await home.temporal()).workflow.getHandle(`item/local/${item}`);
  const described = async () => {
    const { status, searchAttributes } = await workflow.describe();
    return [status.name, searchAttributes.Stage?.[0]];
  };
  await expect.poll(described).toEqual(['RUNNING', 'awaiting_answer']);
  await home.json('work', 'answer', '--item', item, 'EUR');

  const done = await home.ended(item, 2);
  expect([done.verdict, statesOf(done), done.question]).toEqual(['pass', { priced: 'pass' }, undefined]);
  await expect.poll(described).toEqual(['COMPLETED', null]);
});
