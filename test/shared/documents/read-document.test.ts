import { expect, test } from 'vitest';
import { z } from 'zod';
import { readDocument } from '../../../shared/documents/read-document.ts';

const Schema = z
  .strictObject({
    runner: z
      .strictObject({ command: z.string(), slots: z.int().min(1).optional() })
      .prefault({ command: '' }),
  })
  .optional();

const read = (content: string | Uint8Array) => readDocument(Buffer.from(content), Schema);

test.each([
  ['plain YAML', 'runner:\n  command: get http://a/**/b\n'],
  [
    'a byte-order mark, CRLF and comments',
    "\ufeff# a\r\nrunner: # b\r\n  'command': 'get http://a/**/b'\r\n",
  ],
  ['document marks', '%YAML 1.1\n---\nrunner:\n  command: get http://a/**/b\n---\n'],
  ['a merged anchor', 'runner:\n  <<: &base { command: "get http://a/**/b" }\n'],
  ['flow YAML', '{ runner: { command: get http://a/**/b } }'],
  ['JSON with tabs and a last comma', '{\n\t"runner": {\n\t\t"command":"get http:\\/\\/a/**/b",\n\t}\n}'],
  ['JSON with comments', '// it\'s\n{ /* "a"\n */ "runner": { "command": "get http://a/**/b" // c\n} }'],
])('%s gives the same value', (_, text) => {
  expect(read(text)).toMatchObject({ value: { runner: { command: 'get http://a/**/b' } } });
});

test.each(['', '\ufeff\n', '# a\n', '// a\n'])('%j is an absent value', (text) => {
  expect(read(text)).toHaveProperty('value', undefined);
});

test.each(['true', '1.10', '007'])('an unquoted %s is text where text is wanted', (command) => {
  expect(read(`runner:\n  command: ${command}`)).toMatchObject({ value: { runner: { command } } });
});

const bomb = Array.from(
  { length: 10 },
  (_, n) => `k${n}: &k${n} [${n === 0 ? 'x' : `*k${n - 1},`.repeat(9)}]`,
);

test.each<[string, string | Uint8Array, number, string]>([
  [
    'a mistyped key',
    '{\n"runner": {\n"comand": "a"}}',
    3,
    'runner.comand: unknown key; did you mean "command"?',
  ],
  ['a foreign key', 'zebra: 1', 1, 'zebra: unknown key; expected one of runner'],
  ['a missing key', '\nrunner:\n  slots: 1', 2, 'runner.command: missing; expected text'],
  ['a bad value', 'runner:\r\n  command: a\r\n  slots: 0', 3, 'runner.slots: expected at least 1, got 0'],
  ['a number for text in JSON', '{"runner": {"command": 5}}', 1, 'runner.command: expected text, got 5'],
  ['a key given twice', 'runner: {}\nrunner: {}', 2, 'the key "runner" appears twice'],
  ['broken JSON', '{\n"runner": {\n"command": "a"\n', 3, 'not valid JSON'],
  ['a tab for indentation', 'runner:\n\tcommand: a', 2, 'indented with a tab'],
  ['a tab in a list', '- id: a\n\ttext: b', 2, 'indented with a tab'],
  ['an unquoted glob', 'runner:\n  command: **/a', 2, 'put it in quotes'],
  ['an unquoted "!"', 'runner:\n  command: !docs a', 2, 'not valid YAML'],
  ['a no-break space', 'runner:\n  command:\u00a0a\n  slots: 1', 2, 'no-break space'],
  ['a code fence', '```yaml\nrunner: {}\n```', 1, 'code fence'],
  ['two documents', 'runner: {}\n---\nrunner: {}', 2, 'a second document'],
  ['UTF-16', Buffer.from('\ufeffrunner: {}', 'utf16le'), 1, 'UTF-16'],
  ['Latin-1', Buffer.from('runner:\n  command: café', 'latin1'), 2, 'not valid UTF-8'],
  ['a file over the limit', '#'.repeat(256 * 1024 + 1), 1, '256 KiB'],
  ['an alias bomb', bomb.join('\n'), 1, 'alias'],
  ['endless nesting', '['.repeat(100_000), 1, 'nested more than 64 deep'],
  ['endless block nesting', `\n${'- '.repeat(100_000)}`, 2, 'nested more than 64 deep'],
])('%s is one problem with its line', (_, content, line, message) => {
  expect(read(content)).toEqual({ problems: [{ line, message: expect.stringContaining(message) }] });
});

test('a caller can set the size limit', () => {
  expect(readDocument(Buffer.from('#'.repeat(300_000)), Schema, { maxBytes: 300_000 })).toHaveProperty(
    'value',
  );
});

const readAny = (text: string) => readDocument(Buffer.from(text), z.unknown());

test.each([
  ['a "!" before a command', 'command: ! grep -rn debugger src', 1, 'as a tag'],
  ['a "!" before a step', 'setup:\n  - a\n  - ! test -e b', 3, 'as a tag'],
  ['an "&" before a text', 'text: &copy; is shown', 1, 'as an anchor'],
  ['an "&" before a command', 'run: &>log make', 1, 'as an anchor'],
  ['two commands', 'command:\n  echo testing\n  false', 3, 'joined'],
  ['two commands from the first line', 'run: echo testing\n  false', 2, 'joined'],
  ['two folded commands', 'run: >-\n  echo testing &&\n  true\n  false\n', 4, 'joined'],
  ['two quoted commands', 'run: "echo testing\n  false"', 2, 'joined'],
  ['a step that is indented too far', 'setup:\n  - echo a\n    - false', 3, 'joined'],
  ['a folded comment', 'run: >\n  true # first\n  && false', 3, 'joined'],
  ['a backslash before a fold', 'run: jest \\\n  --ci', 2, 'joined'],
  ['two globs', 'paths:\n  - src/**\n    lib/**', 3, 'joined'],
  ['a colour in a text', 'text: The button is #ff0000 and bold', 1, '"#ff0000 and bold"'],
  ['a number sign in a text', 'text: Press # to confirm', 1, 'comment'],
  ['a colour on the next line', 'text: The button is\n  #ff0000', 2, 'comment'],
  ['an issue in a row', 'row: It fixes #12', 1, 'comment'],
  ['a number sign in shell quotes', 'command: echo "a # b" && false', 1, 'comment'],
  ['a colour in a command', 'command: grep -q #ff0000 style.css', 1, 'comment'],
  ['a pattern in double quotes', `command: "! grep -r '\\bdebugger' src"`, 1, 'escape'],
  ['curly quotes in a command', 'run: |\n  cd a\n  ! grep -r “debugger” src', 1, 'curly quotes'],
  ['curly quotes around a glob', 'paths: [“src/**”]', 1, 'curly quotes'],
])('%s is refused with its line', (_, text, line, message) => {
  expect(readAny(text)).toEqual({ problems: [{ line, message: expect.stringContaining(message) }] });
});

test.each([
  ['command: npm test # the unit tests', 'npm test'],
  ["command: npm test #don't skip", 'npm test'],
  [`command: echo "it's" # a && b`, `echo "it's"`],
  ["command: '! grep -r #a src' #1", '! grep -r #a src'],
  ['command: curl http://a/#b', 'curl http://a/#b'],
  ['command: npm test\n# later\n#b: 1', 'npm test'],
  ['command:\n  npm test', 'npm test'],
  [
    'command: jest\n  --ci\n  -w 2 &&\n  lint\n  | tee log\n  2> errors',
    'jest --ci -w 2 && lint | tee log 2> errors',
  ],
  ['command: > # why\n  npm test\n  -- {files}\n\n  false\n', 'npm test -- {files}\nfalse\n'],
  ['command: >-\n  for a in b; do\n  c;\n  done', 'for a in b; do c; done'],
  ['command: "jest \\\n  a.js"', 'jest a.js'],
  ['command: |\n  ! grep a # it’s “so”\n  b\n', '! grep a # it’s “so”\nb\n'],
  [`command: grep -r '[“”]' docs`, `grep -r '[“”]' docs`],
  [`command: ${JSON.stringify("grep '\\bx' a\nb")}`, "grep '\\bx' a\nb"],
  ['command: !!str true', 'true'],
  ['command: &a make\nrun: *a', 'make'],
  ['text: It is\n  shown  # why', 'It is shown'],
  ['row: The tests pass # why', 'The tests pass'],
])('%j is read as it was meant', (text, value) => {
  expect(readAny(text)).toMatchObject({ value: { [text.split(':')[0]!]: value } });
});
