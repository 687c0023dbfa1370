import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { homeWithModel } from '../../support/claude-home.ts';
import { TestRepository } from '../../support/git.ts';
import { COMMIT_AND_PUSH, hostCheck, statesOf, TestHome } from '../../support/home.ts';
import { answer, askedIn, judgeCheck, pass } from '../../support/judge.ts';
import { call, inTurns } from '../../support/model.ts';

/** No scanner's rule knows it, and each encoding changes it. */
const SECRET = 'Quokka"Zebra\\Walrus /é+Ibex';

const PRINT = `
const secret = process.env.TOKEN;
const base64 = (before) => Buffer.from(before + secret).toString('base64');
const forms = [secret, JSON.stringify(secret), encodeURIComponent(secret), ...['', 'a', 'ab'].map(base64)];
const lines = [...forms, process.env.SHORT].map((form) => 'shown ' + form + '\\n').join('');
for (const byte of Buffer.from(lines)) {
  process.stdout.write(Buffer.of(byte));
  await new Promise((resolve) => setTimeout(resolve, 1));
}`;

/** Whatever else a line keeps is JSON's quotes, or base64 that also depends on the secret's neighbours. */
const MASKED = new RegExp(
  String.raw`(shown [\w\\"]{0,3}(\[REDACTED\]|\*{20,})[\w\\"=]{0,4}(\n|\\n)){6}shown ok`,
);

/** The first half of the secret is enough to count as a leak. */
const TRACES = [
  'Quokka',
  ...['', 'a', 'ab'].map((before) => btoa(before + SECRET.slice(0, 12)).slice(4, 16)),
];
const leaksIn = (written: string) => TRACES.filter((trace) => written.includes(trace));

function transcriptOf(home: TestHome, id: string) {
  const params = { item: 1, id };
  return home.api().call('GET /v1/items/:item/sessions/:id/transcript', { params }).then(text);
}

test('a secret is masked in logs, transcripts and comments however it is printed, and no check gets it', async () => {
  // The transcript is uploaded in pieces of 1 MiB, and the first would end inside the secret.
  const transcript = `node -e '
    const line = (content) => JSON.stringify({ type: "user", message: { role: "user", content } }) + "\\n";
    const shown = line(fs.readFileSync("/tmp/shown", "utf8"));
    const filler = line(" ".repeat(2 ** 20 - line("").length - shown.indexOf("Zebra")));
    fs.writeFileSync("/tmp/synced.jsonl", filler + shown + fs.readFileSync("rest.jsonl"))'`;
  const command = `set -e; node print.mjs | tee /tmp/shown; echo "mode $MODE"
    outerlayer work comment --no-amend --body-file /tmp/shown
    outerlayer emit finding --title "Found $TOKEN" --severity low
    ${transcript}; outerlayer work sync /tmp/synced.jsonl
    ${COMMIT_AND_PUSH}; outerlayer work open-pr --title "Use $TOKEN" --body-file /tmp/shown`;
  const secrets = { TOKEN: { env: 'OWN_TOKEN' }, SHORT: { value: 'ok' } };
  const home = new TestHome({ runner: { command, secrets, env: { MODE: 'plain' } } }, { OWN_TOKEN: SECRET });
  const stack = await home.dev();
  const repository = TestRepository.create({
    'print.mjs': PRINT,
    'rest.jsonl': readFileSync(
      new URL('../../supervisor/agents/claude/transcripts/main.jsonl', import.meta.url),
    ),
    '.outerlayer/setup.sh': 'echo "setup has [$TOKEN]"\n',
    ...hostCheck('bare', 'test "$MODE" = plain && ! env | grep -e TOKEN -e SHORT'),
  });

  await home.build(await home.item(repository));
  const item = await home.ended(1);

  expect(item, home.jobFile('command.log')).toMatchObject({
    verdict: 'pass',
    findings: [{ title: 'Found [REDACTED]' }],
    pullRequests: [{ title: 'Use [REDACTED]' }],
  });
  const { logs } = await home.json('work', 'logs', '--item', 1);
  expect(logs).toMatchObject({
    'command.log': expect.stringMatching(MASKED),
    'setup.log': expect.stringContaining('setup has [[REDACTED]]'),
    'checks/environment.log': expect.stringContaining('setup has []'),
    'runner.log': expect.stringContaining('runner.secrets.SHORT has fewer than 6 characters'),
  });
  expect(logs['command.log']).toContain('mode plain');
  expect((await home.json('work', 'threads', '--item', 1))[0].body).toMatch(MASKED);
  expect((await transcriptOf(home, 'synced')).split('\n')[1]).toMatch(MASKED);
  expect(leaksIn([stack.output(), ...(await home.everyFile())].join())).toEqual([]);
});

test("a secret stays out of Claude Code's transcript, and out of what the judge and a check quote of it", async () => {
  // Only in a disguise does it reach the branch.
  const disguise = `node -p 'JSON.stringify([...process.env.TOKEN])'`;
  const builder = inTurns(
    call('Bash', { command: 'node print.mjs' }),
    // A long line of the log is cut, somewhere in these.
    { text: SECRET.repeat(200), ...call('Bash', { command: `${disguise} > kept; ${COMMIT_AND_PUSH}` }) },
  );
  const judge = {
    text: SECRET.repeat(20),
    ...answer({ ...pass('C1', 'a.test.js'), reason: SECRET.repeat(50) }),
  };
  const { home, model } = await homeWithModel(
    (request) => (askedIn(request).length > 0 ? judge : builder(request)),
    {
      runner: { secrets: { TOKEN: { file: 'token' }, SHORT: { value: 'ok' } } },
    },
  );
  home.write('token', `${SECRET}\n`);
  await home.dev();
  const quote = `node -p 'JSON.stringify([{ id: "one", result: "fail", reason: JSON.parse(fs.readFileSync("kept")).join("") }])'`;
  const repository = TestRepository.create({
    'print.mjs': PRINT,
    'a.test.js': '',
    ...judgeCheck('judged'),
    ...hostCheck('quotes', `${quote} | tee "$OUTERLAYER_CHECK_ITEMS"`),
  });

  await home.build(await home.item(repository, { criteria: [{ id: 'C1', text: 'It works.' }] }));
  const item = await home.ended(1);

  expect(statesOf(item)).toEqual({ judged: 'pass', quotes: 'item_failed' });
  expect(item.rows.map(({ items }) => items![0]!.reason!.trim())).toEqual(['[REDACTED]', '[REDACTED]']);
  const transcript = await transcriptOf(home, item.sessions[0]!.traceId);
  expect(transcript).toMatch(MASKED);
  const logs = await home.cli('work', 'logs', '--item', 1);
  const comment = await home.cli('work', 'show', '--item', 1, '--markdown');
  expect(leaksIn([transcript, logs.stdout, comment.stdout].join())).toEqual([]);
  expect(model.requests[1]!.results[0]!.text).toMatch(MASKED);
});
