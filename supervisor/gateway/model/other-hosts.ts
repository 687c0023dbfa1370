import { Refusal } from '../../../shared/errors.ts';

/** Where a request nests its messages and their parts. A tool call's arguments are data, and are left out. */
const NESTING = ['messages', 'input', 'content', 'output', 'source'];

/** Each message of a request, and each of their parts at any depth. */
export function partsOf(holder: Record<string, unknown>): Record<string, unknown>[] {
  return NESTING.filter((key) => key !== 'input' || holder.type === undefined)
    .flatMap((key) => holder[key])
    .filter((part): part is Record<string, unknown> => typeof part === 'object' && part !== null)
    .flatMap((part) => [part, ...partsOf(part)]);
}

/** A sandbox could send its secrets anywhere, in a URL that the provider calls for it. */
export function callsOtherHost(subject: string): Refusal {
  return new Refusal(
    400,
    'host_not_allowed',
    `${subject} would have the provider call a host, past runner.allowHosts. Call it from the sandbox instead.`,
  );
}
