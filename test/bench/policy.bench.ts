import { expect, test } from 'vitest';
import { validatorRows } from '../../shared/policy/evaluate.ts';
import { loadPolicy } from '../../shared/policy/load.ts';
import { Facts } from '../../shared/schemas/facts.ts';
import { atMost, inTurns, ROUNDS, show } from './measure.ts';

/** Only the last glob matches, and only the last path, so every glob meets every path. */
function validatorFile(index: number) {
  const shapes = [
    'apps/a#/**',
    '**/*.x#',
    'packages/*/gen#/**',
    '**/fixtures#/*.ts',
    'packages/p#/*.ts',
    '**/m#/?.ts',
  ];
  const paths = Array.from({ length: 19 }, (_, glob) =>
    shapes[glob % shapes.length]?.replace('#', `${index + glob}`),
  );
  const text = JSON.stringify({
    id: `v${index}`,
    kind: 'validation',
    row: 'It holds',
    when: { paths: [...paths, 'docs/**.md'] },
    require: { 'session.ran': { command: 'make' } },
  });
  return { path: `.outerlayer/validators/v${index}.yaml`, bytes: Buffer.from(text) };
}

function factsWith(count: number) {
  const paths = Array.from(
    { length: count - 1 },
    (_, index) => `packages/p${index % 50}/src/m${index % 97}/file${String(index).padStart(6, '0')}.ts`,
  );
  return Facts.parse({
    changedPaths: [...paths, 'docs/a.md'],
    commands: [{ command: 'make', status: 'ok' }],
  });
}

test('400 globs on every changed path', async () => {
  const policy = loadPolicy(Array.from({ length: 20 }, (_, index) => validatorFile(index)));
  const cpuOf = (facts: Facts) => async () => {
    const start = process.cpuUsage();
    const rows = validatorRows(policy, facts);
    const { user, system } = process.cpuUsage(start);
    expect(rows.map(({ state }) => state)).toEqual(Array(20).fill('pass'));
    return (user + system) / 1000;
  };
  const { few, many } = await inTurns(ROUNDS, {
    few: cpuOf(factsWith(10_000)),
    many: cpuOf(factsWith(100_000)),
  });
  show('CPU for 10,000 paths', few, 'ms');
  show('for 100,000', many, 'ms');
  atMost(12, '100,000 / 10,000', many / few, 'times');
});
