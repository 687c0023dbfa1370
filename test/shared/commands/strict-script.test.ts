import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { strictScript, thoroughScript } from '../../../shared/commands/strict-script.ts';

test.for<[string, number]>([
  ['(exit 3)\necho linted', 3],
  ['! echo debugger | grep debugger\necho tested', 1],
  ['cd / && (exit 4) && true\necho linted', 4],
  ['for name in a b; do [ $name = b ]; done\ntrue', 1],
  ['cat <<END && false\n! text\nEND\ntrue', 1],
  ['! false\ntrue && true\n# A comment\necho é', 0],
  ['[ -f /no/such/file ] && false\nfalse || true\nfalse &\ntrue', 0],
  ['false && exit 1\nfalse && { echo Found; exit 1; }\necho clean', 0],
  ['set +e\nfalse\n[ $? = 1 ]', 0],
  ['false; true\n', 0],
])('%j exits with %i', ([text, status]) => {
  expect(spawnSync('sh', ['-c', strictScript(text)]).status).toBe(status);
});

test.for<[string, number]>([
  ['(exit 3)\necho copied', 3],
  ['true\n(exit 4); echo copied; (exit 5)', 5],
  ['false\nstatus=$?\necho copied\nexit $status', 1],
  ['false || true\n# A comment\necho copied # and another', 0],
])('run to its end, %j exits with %i', ([text, status]) => {
  const ran = spawnSync('sh', ['-c', thoroughScript(text)], { encoding: 'utf8' });
  expect([ran.stdout, ran.status]).toEqual(['copied\n', status]);
});
