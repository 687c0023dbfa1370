import { availableParallelism } from 'node:os';
import { Limits } from '../../shared/schemas/settings.ts';

const DEFAULTS = Limits.parse({});

/** The limits that an operator has chosen. A back end that cannot hold one of them refuses to work. */
export function chosenLimits(limits: Limits = DEFAULTS): (keyof Limits)[] {
  const changed = (['memoryMb', 'processes'] as const).filter((name) => limits[name] !== DEFAULTS[name]);
  return (limits.cpus ?? Infinity) < availableParallelism() ? [...changed, 'cpus'] : changed;
}

export function settingsOf(names: (keyof Limits)[]): string {
  return names.map((name) => `runner.limits.${name}`).join(' and ');
}
