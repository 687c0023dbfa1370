import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { describe, expect, test } from 'vitest';
import { MAX_ACTIONS, SessionDigest } from '../../../shared/schemas/sessions.ts';
import { AGENTS } from '../../../supervisor/agents/registry.ts';
import { SecretSearch } from '../../../supervisor/secrets/search.ts';
import { CleanCopy } from '../../../supervisor/sessions/clean-copy.ts';
import { temporaryFolder } from '../../support/git.ts';
import { TURNS } from '../../support/long-transcripts.ts';

const chunksOf = (...texts: string[]) => Readable.from(texts.map((text) => Buffer.from(text)));

describe.each(['claude', 'codex'] as const)('a transcript of %s', (agent) => {
  const turn = TURNS[agent];
  const newReader = () => AGENTS[agent].transcripts.newReader();
  const newCopy = () => new CleanCopy(join(temporaryFolder(), 's.jsonl'), new SecretSearch([]), newReader());

  test('goes on being read when its copy has no more room', async () => {
    const copy = newCopy();
    const first = turn(1, 'ls', 'x'.repeat(70_000));

    await copy.take(chunksOf(first, turn(2, 'ls', 'x'.repeat(70_000)), turn(3, 'npm test', '')), 100_000);

    expect(first.startsWith(readFileSync(copy.file, 'utf8'))).toBe(true);
    expect(copy.whyCutShort).toContain('an item stores at most');
    expect(copy.digest()).toMatchObject({ turns: 3, commands: [{}, {}, { command: 'npm test' }] });
    expect(copy.digest().incomplete).toBeUndefined();
  });

  test('is marked for a line past the limit, even one that grows between readings, and the rest is read', async () => {
    const copy = newCopy();

    await copy.take(chunksOf(turn(1, 'ls', ''), '{"text":"', 'x'.repeat(2 ** 24), 'x'));
    await copy.take(chunksOf('{}', '"}\n', turn(2, 'npm test', '')));

    expect(readFileSync(copy.file, 'utf8')).toBe(
      `${turn(1, 'ls', '')}{"type":"unreadable"}\n${turn(2, 'npm test', '')}`,
    );
    expect(copy.digest()).toMatchObject({
      turns: 2,
      costUsd: null,
      incomplete: expect.stringContaining('16 MiB'),
    });
  });

  test.each([
    ['repeats', MAX_ACTIONS, () => 'ls', 'npm run lint'],
    [
      'long commands',
      200,
      (at: number) => `echo ${at} ${'x'.repeat(90_000)}`,
      expect.stringContaining('echo'),
    ],
  ])(
    'with too many %s keeps its last command and its whole cost, and is marked',
    (_, count, commandAt, oldest) => {
      const commands = [
        'npm run lint',
        ...Array.from({ length: count }, (_one, at) => commandAt(at)),
        'npm test',
      ];
      const reader = newReader();

      for (const [at, command] of commands.entries())
        for (const line of turn(at, command, '').trim().split('\n')) reader.add(line);

      const digest = SessionDigest.parse(reader.digest());
      expect([digest.commands[0]!.command, digest.commands.at(-1)]).toMatchObject([
        oldest,
        { command: 'npm test', status: 'ok' },
      ]);
      expect(Object.values(digest.tokens)).toMatchObject([{ output: 10 * commands.length }]);
      expect(digest.incomplete).toContain('left out');
      expect(JSON.stringify(digest).length).toBeLessThan(8 * 2 ** 20);
    },
  );
});
