import { execa } from 'execa';
import { expect, test } from 'vitest';
import { RepeatableOption } from '../../cli/options.ts';
import { createProgram, runProgram } from '../../cli/program.ts';
import { temporaryFolder } from '../support/git.ts';

test.each([
  ['outerlayer.js', 'work merge --item 1 --item 3', '--item takes one value, and got "1" and "3"'],
  ['outerlayer.js', 'check --image=a --json --image b', '--image takes one value, and got "a" and "b"'],
  ['sandbox/outerlayer.cjs', 'emit e2e --item 1 --result fail --result pass', '--result takes one value'],
])('%s refuses "%s"', async (program, line, message) => {
  const env = { OUTERLAYER_HOME: temporaryFolder() };
  const options = { env, extendEnv: false, reject: false };
  const run = await execa(process.execPath, [`dist/${program}`, ...line.split(' ')], options);
  expect(run).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(message) });
});

test('a flag that collects its values gets each, and a switch may be repeated', async ({
  onTestFinished,
}) => {
  const { argv } = process;
  onTestFinished(() => void (process.argv = argv));
  process.argv = 'node a --also a --json --names c d --also b --names e --json'.split(' ');
  const program = createProgram().addOption(new RepeatableOption('--also <name>', ''));
  await runProgram(program.option('--names <names...>').option('--json'));
  expect(program.opts()).toEqual({ also: ['a', 'b'], names: ['c', 'd', 'e'], json: true });
});
