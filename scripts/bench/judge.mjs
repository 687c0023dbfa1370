// Times the judge stage at the default concurrency against one group at a time, with the real Claude Code
// and a scripted model. Run it with `node scripts/build.mjs && node scripts/bench/judge.mjs`.
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { cpus, devNull, loadavg, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { execa } from 'execa';

const CRITERIA = 120;
const ANSWER_MS = 5000;
const ALLOWED_RATIO = 0.4;

const root = await mkdtemp(join(tmpdir(), 'outerlayer-bench-'));
const env = { PATH: process.env.PATH, HOME: root, GIT_CONFIG_GLOBAL: devNull };
const model = await startSlowModel();
try {
  await writeInputs();
  console.log(
    `Node ${process.version}, ${cpus().length} x ${cpus()[0]?.model}, load ${loadavg()[0]?.toFixed(1)}; ${CRITERIA} criteria; the model takes ${ANSWER_MS / 1000} s`,
  );
  const together = await judgeSeconds('default', {});
  console.log(`Default concurrency: ${together.toFixed(1)} s`);
  const inTurn = await judgeSeconds('in-turn', { concurrency: 1 });
  console.log(`One group at a time: ${inTurn.toFixed(1)} s`);
  console.log(`Ratio: ${(together / inTurn).toFixed(2)} (at most ${ALLOWED_RATIO} allowed)`);
  if (!(together / inTurn <= ALLOWED_RATIO)) process.exitCode = 1;
} finally {
  await model.close();
  await rm(root, { recursive: true, force: true });
}

/**
 * From the start of the first group to the start of tear-down, in a home of its own.
 * @param {string} name
 * @param {{ concurrency?: number }} judge
 */
async function judgeSeconds(name, judge) {
  const claude = { baseUrl: model.url, credentialFile: join(root, 'credential') };
  await write(
    `${name}/config.json`,
    JSON.stringify({ runner: { isolation: 'builtin:bubblewrap', claude, judge } }),
  );
  const program = fileURLToPath(new URL('../../dist/outerlayer.js', import.meta.url));
  const command = `echo ${name} > built.txt && git add -A && git commit -qm Build && git push -q`;
  const args = ['run', 'repository', '--criteria', 'criteria.json', '--command', command, '--json'];
  // It exits 0 only when every criterion passed.
  const { stdout } = await execa(process.execPath, [program, ...args], {
    cwd: root,
    env: { ...env, OUTERLAYER_HOME: join(root, name) },
    extendEnv: false,
  });
  /** @type {import('../../shared/schemas/items.ts').Item} */
  const { claims } = JSON.parse(stdout);
  /** @param {string} prefix */
  const startOf = (prefix) =>
    Date.parse(claims[0]?.stages.find((stage) => stage.name.startsWith(prefix))?.at ?? '');
  return (startOf('tear down') - startOf('judge')) / 1000;
}

async function writeInputs() {
  const criteria = Array.from({ length: CRITERIA }, (_, index) => ({
    id: `C${index + 1}`,
    text: 'It works.',
  }));
  const run = { where: 'host', emit: 'judge', judge: { brief: 'brief.md' } };
  const validator = { id: 'judge', kind: 'validation', row: 'The criteria are proven', run };
  await write('credential', 'dummy-model-key');
  await write('criteria.json', JSON.stringify(criteria));
  await write('repository/.outerlayer/validators/judge.yaml', JSON.stringify(validator));
  await write('repository/brief.md', 'Judge strictly.');
  await write('repository/a.test.js', 'assert(a());');
  const git = execa({ cwd: join(root, 'repository'), env, extendEnv: false });
  await git`git init --initial-branch=main`;
  await git`git add --all`;
  await git`git -c user.name=Benchmark -c user.email=benchmark@example.com commit -m Start`;
}

/**
 * @param {string} path
 * @param {string} content
 */
async function write(path, content) {
  await mkdir(dirname(join(root, path)), { recursive: true });
  await writeFile(join(root, path), content);
}

async function startSlowModel() {
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(new URL('../../test/support/model.ts', import.meta.url))],
    format: 'esm',
    write: false,
  });
  /** @type {typeof import('../../test/support/model.ts')} */
  const scripted = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0]?.text ?? '')}`);
  return scripted.startModel(async ({ prompt }) => {
    await sleep(ANSWER_MS);
    const results = Array.from(prompt.matchAll(/"id":"(C\d+)"/g), ([, id]) => {
      return { id, result: 'pass', reason: 'Its test would fail without it.', tests: ['a.test.js'] };
    });
    return scripted.call('StructuredOutput', { results });
  });
}
