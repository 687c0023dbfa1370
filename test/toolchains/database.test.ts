import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { packageFile } from '../../shared/system/package-files.ts';
import { TestRepository } from '../support/git.ts';
import { COMMIT_AND_PUSH, hostCheck, statesOf, TestHome } from '../support/home.ts';
import { hasPostgres } from '../support/postgres.ts';

test.skipIf(!hasPostgres())(
  "the manual's setup script gives the build and the checks a database each",
  async () => {
    const manual = readFileSync(packageFile('docs', 'environments.md'), 'utf8');
    const [, script = ''] = /```sh\n([^`]*initdb[^`]*)```/.exec(manual) ?? [];
    const ask = (query: string) => `psql "$DATABASE_URL" -Atc '${query}'`;
    const { folder } = TestRepository.create({
      '.outerlayer/setup.sh': script,
      'db/schema.sql': 'create table notes (id int);',
      ...hostCheck('fresh', `test "$(${ask('select count(*) from notes')})" = 0`),
    });
    const home = new TestHome();

    const item = await home.json(
      'run',
      folder,
      '--command',
      `${ask('insert into notes values (1)')} && ${COMMIT_AND_PUSH}`,
    );

    expect(statesOf(item), home.jobFile('setup.log')).toEqual({ fresh: 'pass' });
    expect(home.jobFile('command.log')).toContain('INSERT 0 1');
  },
);
