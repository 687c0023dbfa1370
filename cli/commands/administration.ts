import { Option, type Command } from 'commander';
import { allPages } from '../../shared/client/all-pages.ts';
import type { Client } from '../../shared/client/client.ts';
import { budgetText } from '../../shared/evidence/figures.ts';
import type { ClaimScope, Permission, Role } from '../../shared/schemas/accounts.ts';
import type { Budget } from '../../shared/schemas/report.ts';
import type { Connect } from '../connection/connect.ts';
import { dollars, subcommand } from '../options.ts';
import { print, table, tell, type Printing } from '../output.ts';

interface FactoryOptions {
  governing?: string;
  claims?: ClaimScope;
  dailyUsd?: number | 'none';
}

export function addAdministration(program: Command, connect: Connect): void {
  addFactory(program.command('factory').description("manage a server's factories"), connect);
  addMember(program.command('member').description("manage the factory's members"), connect);
  addKey(program.command('key').description("manage the factory's keys"), connect);
}

function addFactory(factory: Command, connect: Connect): void {
  subcommand(factory, 'create <name>', "make a factory, and print its first administrator's key")
    .option('--admin <member>', "that administrator's name", 'admin')
    .action(async (name: string, options: Printing & { admin: string }) => {
      const body = { name, admin: options.admin };
      printSecret(
        options,
        await connect((api) => api.call('POST /v1/factories', { body }), 'server administration'),
      );
    });

  subcommand(factory, 'set', "change the factory's settings, or show them")
    .option(
      '--governing <owner/repo>',
      'the linked repository whose validators apply to every item, or "none"',
    )
    .addOption(
      new Option('--claims <which>', 'the repositories of a claim whose item names none').choices([
        'all',
        'own',
      ]),
    )
    .option(
      '--daily-usd <amount>',
      'what it may spend in 24 hours before no new agent starts, or "none"',
      dollars,
    )
    .action(async (options: Printing & FactoryOptions) => {
      const { governing, claims, budget } = await connect((api) => setFactory(api, options));
      const lines = [
        governing !== undefined && `Each item's checks come from ${governing ?? 'its own repository'}.`,
        claims &&
          `A claim holds ${claims === 'own' ? "its item's own" : 'every linked'} repository, unless the item says otherwise.`,
        budget && budgetText(budget),
      ].filter(Boolean);
      print(options, { governing, claims, ...budget }, lines.join('\n'));
    });

  subcommand(factory, 'list', 'list the factories').action(async (options: Printing) => {
    const all = await connect(
      (api) => allPages((query) => api.call('GET /v1/factories', { query })),
      'server administration',
    );
    print(options, all, table(all.map(({ slug, name }) => [slug, name])));
  });
}

/** Returns what it changed, or everything when it is given no change. */
async function setFactory(
  api: Client,
  { governing, claims, dailyUsd }: FactoryOptions,
): Promise<{ governing?: string | null; claims?: ClaimScope; budget?: Budget }> {
  if ((governing ?? claims ?? dailyUsd) === undefined) {
    const { repository } = await api.call('GET /v1/governing', {});
    const budget = await api.call('GET /v1/budget', {});
    return { governing: repository, budget, ...(await api.call('GET /v1/claim-scope', {})) };
  }
  const body = { repository: governing === 'none' ? null : (governing ?? null) };
  const named = governing === undefined ? undefined : await api.call('PUT /v1/governing', { body });
  const scope = claims && (await api.call('PUT /v1/claim-scope', { body: { claims } }));
  const budget =
    dailyUsd === undefined
      ? undefined
      : await api.call('PUT /v1/budget', { body: { dailyUsd: dailyUsd === 'none' ? null : dailyUsd } });
  return { governing: named?.repository, budget, ...scope };
}

function addMember(member: Command, connect: Connect): void {
  subcommand(member, 'add <name>', 'add a member')
    .addOption(new Option('--role <role>', 'what they may do').choices(['member', 'admin']).default('member'))
    .option('--github <login>', 'their login on GitHub')
    .option('--gitea <login>', 'their login on Gitea or Forgejo')
    .action(async (name: string, options: Printing & { role: Role; github?: string; gitea?: string }) => {
      const body = { name, role: options.role, github: options.github, gitea: options.gitea };
      const added = await connect((api) => api.call('POST /v1/members', { body }));
      const text = `Added ${name}. \`outerlayer key create --kind member --member\` gives them a key.`;
      print(options, added, text);
    });

  subcommand(member, 'list', 'list the members').action(async (options: Printing) => {
    const all = await connect((api) => allPages((query) => api.call('GET /v1/members', { query })));
    const text = table(
      all.map(({ name, role, github, gitea }) => [name, role, github, gitea && `Gitea: ${gitea}`]),
    );
    print(options, all, text);
  });

  subcommand(member, 'remove <name>', 'remove a member, whose keys stop at once').action(
    async (name: string, options: Printing) => {
      const done = await connect((api) => api.call('DELETE /v1/members/:name', { params: { name } }));
      print(options, done, `Removed ${name}.`);
    },
  );
}

interface KeyOptions extends Printing {
  kind: 'member' | 'ci' | 'runner';
  name?: string;
  member?: string;
  permission?: Permission[];
}

function addKey(key: Command, connect: Connect): void {
  subcommand(key, 'create', 'make a key, and print it this once')
    .addOption(
      new Option('--kind <kind>', 'who holds it').choices(['member', 'ci', 'runner']).makeOptionMandatory(),
    )
    .option('--name <name>', 'a label for it')
    .option('--member <name>', 'the member that a member key belongs to')
    .option('--permission <names...>', "narrow it to some of its kind's permissions")
    .action(async ({ kind, name, member, permission, ...options }: KeyOptions) => {
      const body = { kind, name: name ?? member ?? kind, member, permissions: permission };
      printSecret(options, await connect((api) => api.call('POST /v1/keys', { body })));
    });

  subcommand(key, 'list', 'list the keys').action(async (options: Printing) => {
    const all = await connect((api) => allPages((query) => api.call('GET /v1/keys', { query })));
    print(options, all, table(all.map(({ id, kind, name, member }) => [id, kind, name, member])));
  });

  subcommand(key, 'revoke <id>', 'revoke a key').action(async (id: string, options: Printing) => {
    const done = await connect((api) => api.call('DELETE /v1/keys/:id', { params: { id } }));
    print(options, done, `Revoked ${id}.`);
  });
}

function printSecret(options: Printing, made: { secret: string }): void {
  tell('Keep this key. It cannot be shown again.');
  print(options, made, made.secret);
}
