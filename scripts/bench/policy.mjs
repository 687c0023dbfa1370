// Shows how evaluation grows with the changed paths. Run it with `node scripts/bench/policy.mjs`.
import { cpus } from 'node:os';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const FEW = 10_000;
const MANY = 100_000;
const ALLOWED_RATIO = 12;
const ROUNDS = 5;

const { evaluate, loadPolicy, Facts } = await importEngine();
const policy = loadPolicy(Array.from({ length: 20 }, (_, index) => validatorFile(index)));
const sizes = [FEW, MANY].map((count) => ({ count, facts: factsWith(count), best: Infinity }));

// The sizes take turns, so that a busy spell on the machine slows both.
for (let round = 0; round < ROUNDS; round++) {
  for (const size of sizes) size.best = Math.min(size.best, cpuMilliseconds(size.facts));
}

console.log(
  `Node ${process.version}, ${cpus()[0]?.model}; 20 validators of 20 globs; CPU time, best of ${ROUNDS}`,
);
for (const { count, best } of sizes) console.log(`${String(count).padStart(7)} paths: ${best.toFixed(0)} ms`);
const [few = NaN, many = NaN] = sizes.map(({ best }) => best);
console.log(`Ratio: ${(many / few).toFixed(1)} (at most ${ALLOWED_RATIO} allowed)`);
if (!(many / few <= ALLOWED_RATIO)) process.exitCode = 1;

/** @param {import('../../shared/schemas/facts.ts').Facts} facts */
function cpuMilliseconds(facts) {
  const start = process.cpuUsage();
  const { verdict, rows } = evaluate(policy, facts);
  const { user, system } = process.cpuUsage(start);
  if (rows.length !== 20 || verdict !== 'pass')
    throw new Error(`Expected 20 passing rows: ${JSON.stringify(rows)}`);
  return (user + system) / 1000;
}

/**
 * Only the last glob matches, and only the last path, so every glob meets every path.
 * @param {number} index
 */
function validatorFile(index) {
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

/** @param {number} count */
function factsWith(count) {
  const paths = Array.from(
    { length: count - 1 },
    (_, index) => `packages/p${index % 50}/src/m${index % 97}/file${String(index).padStart(6, '0')}.ts`,
  );
  return Facts.parse({
    changedPaths: [...paths, 'docs/a.md'],
    commands: [{ command: 'make', status: 'ok' }],
  });
}

/** Node 20 cannot import TypeScript, so the engine is bundled in memory. */
async function importEngine() {
  const contents = ['policy/evaluate.ts', 'policy/load.ts', 'schemas/facts.ts']
    .map((file) => `export * from './${file}';`)
    .join('\n');
  const resolveDir = fileURLToPath(new URL('../../shared', import.meta.url));
  const { outputFiles } = await build({
    stdin: { contents, resolveDir },
    bundle: true,
    format: 'esm',
    write: false,
  });
  return import(`data:text/javascript,${encodeURIComponent(outputFiles[0]?.text ?? '')}`);
}
