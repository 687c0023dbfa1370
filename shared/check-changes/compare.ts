import { createHash } from 'node:crypto';
import { Failure, messageOf } from '../errors.ts';
import { mergeBase } from '../git/history.ts';
import type { Mirror } from '../git/mirror.ts';
import type { ChangedPart } from '../schemas/evidence.ts';
import { cut } from '../text.ts';
import type { Part, Trace } from './trace.ts';
import { Tree } from './tree.ts';
import { Walk } from './walk.ts';

const MAX_LISTED = 200;
const MAX_TEXT_LENGTH = 300;

export interface Subject {
  /** Starts the trace of one commit. */
  follow: (trace: Trace) => Promise<void>;
  isScript: Trace['isScript'];
}

/** Traces the head and the commit where it left `base`, and lists the parts that differ. */
export async function changedParts(
  mirror: Mirror,
  base: string,
  head: string,
  { follow, isScript }: Subject,
): Promise<ChangedPart[]> {
  const start = (await mergeBase(mirror.folder, base, head)) ?? base;
  if (start === head) return [];
  const texts = new Map<string, string>();
  const trees = await Promise.all([start, head].map((commit) => Tree.read(mirror, commit, texts)));
  const traced: Map<string, Part>[] = [];
  for (const tree of trees) {
    const walk = new Walk(tree, isScript);
    try {
      await follow(walk);
      await walk.noteProviders();
    } catch (error) {
      // A parser that gives up on a branch's files must not keep the item from being read.
      if (error instanceof Failure) throw error;
      const reason = `They cannot be followed, so any change may alter them. ${cut(messageOf(error), MAX_TEXT_LENGTH)}`;
      return [{ id: "the checks' scripts", reason, fingerprint: head }];
    }
    traced.push(walk.parts);
  }
  const [before = new Map<string, Part>(), after = before] = traced;
  const parts = [...new Set([...after.keys(), ...before.keys()])].flatMap((id) => {
    const reason = differenceOf(before.get(id), after.get(id));
    return reason === undefined ? [] : { id, reason, fingerprint: fingerprintOf(id, after.get(id)?.content) };
  });
  return bounded(parts);
}

/** The last entry of a long list stands for all the rest, so that an acceptance still covers each. */
function bounded(parts: ChangedPart[]): ChangedPart[] {
  const listed = parts.slice(0, MAX_LISTED).map((part) => ({
    ...part,
    id: cut(part.id, MAX_TEXT_LENGTH),
    reason: cut(part.reason, MAX_TEXT_LENGTH),
  }));
  const rest = parts.slice(MAX_LISTED);
  if (rest.length === 0) return listed;
  const id = `${rest.length} more`;
  return [
    ...listed,
    { id, reason: 'Read them in the diff.', fingerprint: fingerprintOf(id, JSON.stringify(rest)) },
  ];
}

function fingerprintOf(id: string, content: string | undefined): string {
  return createHash('sha256')
    .update(JSON.stringify([id, content]))
    .digest('hex')
    .slice(0, 32);
}

function differenceOf(before: Part | undefined, after: Part | undefined): string | undefined {
  if (!after) return before?.counts === 'always' ? 'It is removed, or no longer runs.' : undefined;
  if (!before)
    return after.counts === 'when replaced' ? undefined : (after.reason ?? 'It is new to the checks.');
  const differs = after.counts !== 'when added' && before.content !== after.content;
  return differs ? (after.reason ?? 'It is changed.') : undefined;
}
