import type { Command } from 'commander';
import type { CheckoutPlace, SavedWork } from '../../shared/claims/unpushed.ts';
import { lazy } from '../lazy.ts';

/** Hidden commands that the supervisor runs in a checkout, before, during and after the build's command, so that no work is lost. */
export function addUnpushed(program: Command): void {
  const unpushed = program.command('unpushed', { hidden: true });
  for (const name of ['baseline', 'restore', 'push', 'save', 'fetch-and-save'] as const) {
    unpushed.command(`${name} <place>`).action(async (place: string) => {
      const { runAction } = await lazy.unpushed();
      process.stdout.write(runAction(name, JSON.parse(place) as CheckoutPlace & SavedWork));
    });
  }
}
