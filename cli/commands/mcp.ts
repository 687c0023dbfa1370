import type { Command } from 'commander';
import type { Connect } from '../connection/connect.ts';
import { lazyHost } from '../lazy-host.ts';

export function addMcp(program: Command, connect: Connect): void {
  program
    .command('mcp')
    .description("serve your editor's agent over MCP, on standard input and output")
    .action(async () => {
      const { serveMcp } = await lazyHost.mcp();
      await connect((api) => serveMcp(api, program.version() ?? ''), 'editor');
    });
}
