import { get, type IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import type { Command } from 'commander';
import { Failure, UsageError } from '../../shared/errors.ts';
import { SET_UP_PATH } from '../../shared/prepare/set-up-path.ts';
import { shellQuoted } from '../../shared/text.ts';

export function addSetUp(program: Command): void {
  program
    .command('set-up <repository>')
    .description("set up another of the build's repositories, and print its variables for a shell")
    .action(async (repository: string) => {
      const gateway = process.env.OUTERLAYER_URL;
      if (!gateway) throw new UsageError('Only a build can set up a repository.');
      const url = `${gateway}${SET_UP_PATH}?${new URLSearchParams({ repository })}`;
      const reply = await new Promise<IncomingMessage>((resolve, reject) =>
        get(url, resolve).on('error', reject),
      );
      const body = await text(reply);
      if (reply.statusCode !== 200) throw new Failure(body);
      for (const [name, value] of Object.entries(JSON.parse(body) as Record<string, string>))
        if (process.env[name] !== value) process.stdout.write(`export ${name}=${shellQuoted(value)}\n`);
    });
}
