import type { ArtifactKind } from '../schemas/evidence.ts';
import type { Facts } from '../schemas/facts.ts';
import { nothingFound, type Outcome } from './outcome.ts';

/** A declared proof must be for the pushed commit. A validator's rule also accepts one from earlier in the same build. */
export function artifactOutcome(
  kind: ArtifactKind,
  criterion: string,
  facts: Facts,
  asked: 'as proof' | 'by rule',
): Outcome {
  const bound = facts.artifacts.filter((artifact) => artifact.for === criterion);
  const ofKind = bound.filter((artifact) => artifact.kind === kind);
  const current = ofKind.filter(
    (artifact) => artifact.current || (asked === 'by rule' && artifact.ofCurrentBuild),
  );
  if (current.some(({ recorder }) => recorder !== 'item')) return { state: 'pass' };
  if (current.length > 0) return { state: 'pass', reportedByBuild: true };
  if (ofKind.length > 0) {
    return nothingFound(
      facts,
      `The ${kind} for ${criterion} is out of date: it is for an earlier commit or text.`,
    );
  }
  const otherKinds = [...new Set(bound.map((artifact) => artifact.kind))].join(', ');
  const note = otherKinds && ` What is attached is of another kind: ${otherKinds}.`;
  return nothingFound(facts, `No ${kind} artifact is attached for ${criterion}.${note}`);
}
