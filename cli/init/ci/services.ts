import { parseEnv } from 'node:util';
import { z } from 'zod';
import { shellQuoted } from '../../../shared/text.ts';
import type { Project } from '../project.ts';
import { portOf, readYaml, VariablesField, type CiService } from './jobs.ts';

const COMPOSE_FILES = ['compose.yaml', 'compose.yml', 'docker-compose.yaml', 'docker-compose.yml'];
const ComposeService = z.object({
  image: z.string(),
  environment: VariablesField,
  ports: z.array(z.string()).catch([]),
});

/** The services that a line such as `docker compose up -d db` or `docker run -d redis` starts. */
export function startedServices(project: Project, line: string): CiService[] {
  const image = /\bdocker run .*?(?<!--name) ((?:postgres|redis)(?::\S+)?)(?: |$)/.exec(line)?.[1];
  if (image === undefined) return composedServices(project, line);
  const values = (flag: string): string[] =>
    Array.from(line.matchAll(new RegExp(` (?:${flag})[ =](\\S+)`, 'g')), ([, value = '']) => value);
  return [
    { image, variables: VariablesField.parse(values('-e|--env')), port: portOf(values('-p|--publish')) },
  ];
}

function composedServices(project: Project, line: string): CiService[] {
  const [, named, rest] = /\bdocker[ -]compose(?: -f (\S+))? up\b(.*)/.exec(line) ?? [];
  const file = rest !== undefined && project.find(...(named ? [named] : COMPOSE_FILES));
  if (!file) return [];
  const wanted = rest.split(/\s+/).filter((word) => /^[a-z]/i.test(word));
  const known = parseEnv(project.text('.env')) as Record<string, string>;
  const filled = (text: string): string =>
    text.replace(
      /\$\{(\w+)(?::?-([^}]*)|[^}]*)\}/g,
      (_, name: string, usual: string = '') => known[name] ?? usual,
    );
  return Object.entries(readYaml(project, file).services ?? {}).flatMap(([name, value]) => {
    const service = ComposeService.safeParse(value).data;
    if (!service || (wanted.length > 0 && !wanted.includes(name))) return [];
    const variables = Object.fromEntries(
      Object.entries(service.environment).map(([key, text]) => [key, filled(text)]),
    );
    return { image: filled(service.image), variables, port: portOf(service.ports) };
  });
}

/** The lines of a setup script that start the sandbox's own server in its place. Undefined for one that is not known. */
export function startLines({ image, variables, port }: CiService): string[] | undefined {
  const name = /([\w-]+)(:[^/]*)?$/.exec(image)?.[1];
  if (name === 'redis')
    return [needs('redis-server', 'Redis'), `redis-server --daemonize yes --dir ~ --port ${port ?? 6379}`];
  if (name !== 'postgres') return undefined;
  const plain = (text: string | undefined): string | undefined =>
    text && !text.includes('$') ? text : undefined;
  const user = plain(variables.POSTGRES_USER) ?? 'postgres';
  const database = plain(variables.POSTGRES_DB) ?? user;
  const address = `--host localhost --port ${port ?? 5432} --username ${shellQuoted(user)}`;
  return [
    'PATH="$PATH:$(ls -d /usr/lib/postgresql/*/bin 2> /dev/null | tail -n 1)"',
    needs('initdb', 'PostgreSQL'),
    `initdb --pgdata ~/postgres --auth trust --encoding UTF8 --no-sync --username ${shellQuoted(user)} > /dev/null`,
    `pg_ctl --pgdata ~/postgres --log ~/postgres.log --options '-F -k /tmp -p ${port ?? 5432}' start`,
    ...(database === 'postgres' ? [] : [`createdb ${address} ${shellQuoted(database)}`]),
  ];
}

function needs(program: string, title: string): string {
  return `command -v ${program} > /dev/null || { echo 'Error: this sandbox has no ${title} server.' >&2; exit 1; }`;
}
