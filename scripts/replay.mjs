// Shows what the rows of tests.yaml would have said of a repository's last commits.
//   node scripts/replay.mjs PATH [--commits N] [--to REVISION] [-- FLAGS OF outerlayer check]
import { cpSync, existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs, stripVTControlCharacters } from 'node:util';
import { execa } from 'execa';

const PROGRAM = fileURLToPath(new URL('../dist/outerlayer.js', import.meta.url));
const ROWS = ['tests:pass', 'tests:kept', 'tests:new', 'tests:mutants'];
const MAX_ITEMS = 3;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { commits: { type: 'string', default: '30' }, to: { type: 'string', default: 'HEAD' } },
});
const [path, ...flags] = positionals;
if (path === undefined || !/^[1-9]\d*$/.test(values.commits)) {
  console.error(
    'Usage: node scripts/replay.mjs PATH [--commits N] [--to REVISION] [-- FLAGS OF outerlayer check]',
  );
  process.exit(2);
}
const source = resolve(path);
const scratch = mkdtempSync(join(tmpdir(), 'outerlayer-replay-'));
const clone = join(scratch, 'project');
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));
process.on('SIGINT', () => process.exit(130));

const log = await execa(
  'git',
  ['log', '--first-parent', '--min-parents=1', `-${values.commits}`, '--format=%h %s', values.to, '--'],
  {
    cwd: source,
    reject: false,
  },
);
if (log.failed) {
  console.error(log.stderr || log.shortMessage);
  process.exit(2);
}
await execa('git', ['clone', '--quiet', '--no-checkout', source, clone]);
await git('remote', 'remove', 'origin');

// Oldest first, so that one commit's run can serve as the next one's base.
const commits = log.stdout.split('\n').filter(Boolean).toReversed();
const counts = { passed: 0, flagged: 0, 'not run': 0 };
for (const line of commits) {
  const { outcome, reasons } = await replay(line.split(' ')[0] ?? '');
  counts[outcome]++;
  const text = [`${outcome.padEnd(8)}${line}`, ...reasons.map((reason) => `          ${reason}`)].join('\n');
  console.log(stripVTControlCharacters(text));
}
console.log(
  `\nOf ${commits.length}: ${counts.passed} passed, ${counts.flagged} flagged, ${counts['not run']} not run.`,
);

/**
 * @param {string} commit
 * @returns {Promise<{ outcome: keyof typeof counts, reasons: string[] }>}
 */
async function replay(commit) {
  const settings = join(scratch, 'settings');
  await git('checkout', '--force', '-B', 'main', `${commit}^`);
  await git('clean', '-ffdx');
  // The team's files of today, or else those that init would have written then.
  const own = join(source, '.outerlayer');
  if (!existsSync(own)) await outerlayer('init', '--json');
  rmSync(settings, { recursive: true, force: true });
  cpSync(existsSync(own) ? own : join(clone, '.outerlayer'), settings, { recursive: true });
  const addSettings = () => cpSync(settings, join(clone, '.outerlayer'), { recursive: true });
  addSettings();
  await git('add', '--force', '.outerlayer');
  await git('commit', '--allow-empty', '--no-verify', '--no-gpg-sign', '--message', 'Add the checks');
  await git('clean', '-ffdx');
  await git('read-tree', '--reset', '-u', commit);
  addSettings();
  await git('add', '--force', '.outerlayer');

  const { stdout, stderr } = await outerlayer(
    'check',
    '--json',
    ...ROWS.flatMap((id) => ['--only', id]),
    ...flags,
  );
  if (stdout === '') return { outcome: 'not run', reasons: stderr.split('\n').slice(-1) };
  /** @type {import('../shared/schemas/evidence.ts').Row[]} */
  const rows = JSON.parse(stdout).rows ?? [];
  const failing = rows.filter(({ state }) => state === 'fail');
  const reasons = failing.flatMap(({ id, reason, items = [] }) => [
    `${id}: ${reason}`,
    ...items
      .filter(({ result }) => result === 'fail')
      .slice(0, MAX_ITEMS)
      .map(
        (item) =>
          `  ${item.id}: ${item.mutant ? `${item.mutant.before}  →  ${item.mutant.after}` : item.reason}`,
      ),
  ]);
  if (rows.length === 0 || failing.some(({ code }) => code === 'environment_failed'))
    return { outcome: 'not run', reasons: rows.length === 0 ? [stdout] : reasons.slice(0, 1) };
  const mutants = rows.flatMap(({ id, state, reason }) =>
    id === 'tests:mutants' && state !== 'fail' ? `${id}: ${reason}` : [],
  );
  return { outcome: failing.length > 0 ? 'flagged' : 'passed', reasons: [...reasons, ...mutants] };
}

/** @param {string[]} args */
function git(...args) {
  const identity = ['-c', 'user.name=Replay', '-c', 'user.email=replay@outerlayer.invalid'];
  return execa('git', [...identity, '-c', 'core.hooksPath=/dev/null', ...args], { cwd: clone });
}

/** @param {string[]} args */
function outerlayer(...args) {
  return execa(process.execPath, [PROGRAM, ...args], { cwd: clone, reject: false, stdin: 'ignore' });
}
