import { existsSync, readdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { execa } from 'execa';
import { deriveImage, useDocker } from './docker.ts';
import { hasSystemPackage } from './system-programs.ts';

const FOLDER = '/usr/lib/postgresql';

/** It keeps to what the official image documents: its variables, its init scripts, and no port until they are done. */
const ENTRYPOINT = `#!/bin/sh
set -e
echo "\${POSTGRES_PASSWORD:?is not set}" >/tmp/password
initdb --username="$POSTGRES_USER" --pwfile=/tmp/password --auth-host=scram-sha-256 --no-locale --no-sync
pg_ctl start -o "-c listen_addresses="
psql -U "$POSTGRES_USER" -d postgres -c "create database $POSTGRES_DB"
for script in /docker-entrypoint-initdb.d/*.sql; do
  [ ! -e "$script" ] || psql -v ON_ERROR_STOP=1 -U "$POSTGRES_USER" -d "$POSTGRES_DB" -f "$script"
done
pg_ctl stop
exec "$@"
`;

/** For `describe.skipIf(!hasDebianPostgres())`. */
export function hasDebianPostgres(): boolean {
  return hasSystemPackage('postgresql', () => findPrograms() !== undefined);
}

/** Makes two images of the host's PostgreSQL: the test image with `psql`, and a server. */
export async function makePostgresImages(): Promise<{ client: string; server: string }> {
  const { engine, image } = await useDocker();
  const bin = findPrograms()!;
  const files = [
    ...['postgres', 'initdb', 'pg_ctl', 'psql', 'pg_isready'].map((name) => `${bin}/${name}`),
    ...['plpgsql', 'dict_snowball'].map((name) => `${dirname(bin)}/lib/${name}.so`),
  ];
  const libraries = (await execa('ldd', files)).stdout.match(/\/\S+(?= \(0x)/g)!;
  const data = [dirname(bin).replace('/lib/', '/share/'), '/usr/share/zoneinfo/UTC'];
  const container = await engine.createContainer({ Image: image, Cmd: ['sh'] });
  const packing = execa('tar', ['-ch', '--hard-dereference', ...files, ...new Set(libraries), ...data], {
    buffer: false,
  });
  await container.putArchive(packing.readable(), { path: '/' });
  const client = 'postgres-client';
  await container.commit({ repo: client, changes: `ENV PATH=/usr/local/bin:/usr/bin:${bin}` });
  await container.remove();

  const server = await deriveImage(
    'postgres-server',
    [
      'ENV PGDATA=/var/lib/postgresql/data',
      'USER builder',
      'EXPOSE 5432',
      'ENTRYPOINT ["/entrypoint"]',
      'CMD ["postgres", "-h", "*"]',
    ],
    `mkdir -p /var/lib/postgresql/data /var/run/postgresql; chown -R builder /var/lib/postgresql /var/run/postgresql
cat >/entrypoint <<'END'\n${ENTRYPOINT}END\nchmod +x /entrypoint`,
    client,
  );
  return { client, server };
}

function findPrograms(): string | undefined {
  const versions = existsSync(FOLDER) ? readdirSync(FOLDER) : [];
  return versions.map((version) => `${FOLDER}/${version}/bin`).findLast((bin) => existsSync(`${bin}/initdb`));
}
