import type { Collected } from './collect.ts';
import { readable } from './repository.ts';

/** Leaves out the largest files of a patch until it fits, so that one large output does not cost the rest. */
export function fitPatch({ patch, leftOut }: Collected, maxBytes: number): Collected {
  const files = patch.split(/(?<=\n)(?=diff --git )/);
  const dropped = new Set<string>();
  let bytes = patch.length;
  for (const file of files.toSorted((one, other) => other.length - one.length)) {
    if (bytes <= maxBytes) break;
    dropped.add(file);
    bytes -= file.length;
  }
  return {
    patch: files.filter((file) => !dropped.has(file)).join(''),
    leftOut: [...leftOut, ...Array.from(dropped, nameOf)],
  };
}

function nameOf(file: string): string {
  return readable(/^diff --git "?a\/(.*?)"? "?b\//.exec(file)?.[1] ?? '');
}
