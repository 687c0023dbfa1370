import { expect, test } from 'vitest';
import { parseRecipe } from '../../shared/recipe/parse.ts';
import { findRemoteAdd } from '../../shared/recipe/remote-add.ts';
import { substitute } from '../../shared/recipe/substitute.ts';

const PATH = '.devcontainer/devcontainer.json';
const parse = (given: string | object) =>
  parseRecipe(PATH, Buffer.from(typeof given === 'string' ? given : JSON.stringify(given)));

test('comments, trailing commas, CRLF and a byte-order mark change nothing', () => {
  const saved = '\ufeff// An image\r\n{ "image": "a//b", /* pinned */\r\n"remoteUser": "node", }\r\n';
  expect(parse(saved)).toEqual(parse({ image: 'a//b', remoteUser: 'node' }));
  expect(parse(saved)).toMatchObject({ image: { name: 'a//b' }, user: 'node' });
});

test('lifecycle commands come in order, in each form', () => {
  const { stages } = parse({
    postStartCommand: { a: 'one', b: ['two', '$x'] },
    postCreateCommand: ['echo', 'a b'],
    updateContentCommand: '',
    onCreateCommand: 'a && b',
  });
  expect(stages).toEqual([
    [{ name: 'onCreateCommand', argv: ['sh', '-c', 'a && b'] }],
    [{ name: 'postCreateCommand', argv: ['echo', 'a b'] }],
    [
      { name: 'postStartCommand.a', argv: ['sh', '-c', 'one'] },
      { name: 'postStartCommand.b', argv: ['two', '$x'] },
    ],
  ]);
});

test('keys without effect are listed, and harmless values of refused keys pass', () => {
  const build = { dockerfile: 'Dockerfile', context: '..', cacheFrom: 'x' };
  expect(parse({ name: 'App', privileged: false, runArgs: [], features: {}, build })).toMatchObject({
    image: { dockerfile: '.devcontainer/Dockerfile', context: '' },
    unsupported: ['features', 'build.cacheFrom'],
  });
});

test.each<[string | object, string]>([
  [{ privileged: true, mounts: ['a'] }, 'sets mounts, privileged, which'],
  [{ initializeCommand: 'id' }, 'sets initializeCommand'],
  [{ build: { dockerfile: 'D', options: ['--network=host'] } }, 'sets build.options'],
  [{ build: { dockerfile: 'D', context: '../..' } }, 'build.context leads out'],
  [{ build: { dockerfile: '/etc/passwd' } }, 'build.dockerfile leads out'],
  [{ image: 'a', build: { dockerfile: 'D' } }, 'both image and build'],
  [{ remoteUser: 'a\nRUN id' }, 'remoteUser: expected a user'],
  ['{\n"postCreateCommand": 1}', `${PATH}:2: postCreateCommand: expected a shell line`],
  ['{\n\n"a" 1}', `${PATH}:3: this is not JSON`],
  ['// nothing', 'the file is empty'],
  ['[]', 'expected keys with values'],
])('%j is refused', (given, message) => {
  expect(() => parse(given)).toThrow(message);
});

test("references never read the host's variables", () => {
  const text = '${localEnv:PATH}|${localEnv:PATH:x}|${containerEnv:A}|${containerWorkspaceFolder}|${B:-c}';
  expect(substitute(text, { folder: '/w', variables: { A: 'a' } })).toBe('|x|a|/w|${B:-c}');
});

test.each([
  ['ADD http://host.invalid/a /', true],
  ['onbuild add $URL /', true],
  ['A\\\n# comment\nDD "ht"tp://host.invalid /', true],
  ['# escape=`\nADD `\n http://host.invalid /', true],
  ['ADD ["http\\u003a//host.invalid", "/"]', true],
  ['ADD --chown=a:b files.tar \\\n /\nRUN echo http://host.invalid', false],
])('%j could fetch a URL: %s', (dockerfile, remote) => {
  expect(findRemoteAdd(`FROM base\n${dockerfile}\n`) !== undefined).toBe(remote);
});
