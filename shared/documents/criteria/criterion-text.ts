import { ArtifactKind, CriterionId } from '../../schemas/evidence.ts';
import { oneLine } from '../../text.ts';

/** The id that a criterion may start with. */
export interface LeadingId {
  id: string;
  rest: string;
  /**
   * When it counts as an id. `sure`: always. `possible`: when every criterion has one. `serial`, as in "`E404` shows":
   * when others have ids of its series. `marked`, as in "R2: …": in either case.
   */
  certainty: 'sure' | 'marked' | 'possible' | 'serial';
}

const NUMBERED = String.raw`(?:[A-Z]{1,10}[-_.]?|[A-Za-z]{1,10}-)\d+(?:[.-]\d+)*[a-z]?`;
const SHORT_ID = new RegExp(`^(?:${NUMBERED}|[A-Z])$`);
const FIRST_ID = /^(?:[A-Z]|\D+0*1)$/;
const OURS = /^AC[-_ ]?\d/i;
const EMPHASIS = String.raw`[*_]{0,3}`;
const SEPARATOR = String.raw`(?:[:.)]|[-–—]+(?= ))`;

const IN_BACKTICKS = new RegExp(`^${EMPHASIS}\`([^\`]*)\`:?${EMPHASIS} ?${SEPARATOR}? ?(.*)$`);
const PLAIN = new RegExp(
  `^(${EMPHASIS}[[(]?)(${NUMBERED})([\\])]?[:.]?${EMPHASIS} ?${SEPARATOR}?)(?: |(?<= )|$)(.*)$`,
);

const PROOF = /(?<!`)([*_]{0,3})[([] ?proof ?: ?`?([^()[\]`]*?)`? ?[)\]]\1/gi;
const KINDS = ArtifactKind.options.join('|');
const LIKE_PROOF = new RegExp(
  [
    String.raw`[([] ?pro{1,3}(?:f{1,2}|ve?)s? ?[:=]`,
    String.raw`\bproofs?[*_]{0,3} ?[:=：]`,
    String.raw`(?:\bproofs? [-–—]|[([]proofs?) (?:${KINDS})`,
    String.raw`[([](?:${KINDS}) proof`,
  ].join('|'),
  'i',
);

/** The letters that the ids of one series share. */
export function seriesOf(id: string | undefined): string | undefined {
  return /^[A-Za-z]+(?=[-_.]?\d)/.exec(id ?? '')?.[0];
}

/** Undefined too where the word is the subject of its sentence, as in "`parseDate` returns" or "UTF-8 is read". */
export function leadingId(text: string): LeadingId | undefined {
  const [, quoted = '', afterQuoted = ''] = IN_BACKTICKS.exec(text) ?? [];
  if (CriterionId.safeParse(quoted.trim()).success) {
    const found = { id: quoted.trim(), rest: afterQuoted };
    const goesOn = /^\p{Ll}/u.test(afterQuoted);
    const isSure = !goesOn || OURS.test(found.id) || FIRST_ID.test(found.id);
    if (SHORT_ID.test(found.id)) return { ...found, certainty: isSure ? 'sure' : 'serial' };
    const isSentence =
      /^[\p{Lu}(]/u.test(afterQuoted) || (quoted.includes('-') && /^(?:the|an?) /.test(afterQuoted));
    return isSentence ? { ...found, certainty: 'possible' } : undefined;
  }
  const [, before = '', id, after = '', rest = ''] = PLAIN.exec(text) ?? [];
  if (id === undefined) return undefined;
  // Emphasis that opens before the id and goes on past it belongs to the text.
  const found = { id, rest: (/[*_]/.test(after) ? '' : before.replace(/[[(]/, '')) + rest };
  if (OURS.test(id)) return { ...found, certainty: 'sure' };
  if (after.trim() !== '') return { ...found, certainty: 'marked' };
  return /^\p{Ll}/u.test(rest) ? undefined : { ...found, certainty: 'possible' };
}

/** Whether these, the starts of a list's criteria, are their ids. */
export function areIds(found: (LeadingId | undefined)[]): boolean {
  const having = (...kinds: LeadingId['certainty'][]): string[] =>
    found.flatMap((one) => (one && kinds.includes(one.certainty) ? one.id : []));
  const serial = having('marked', 'serial');
  const isSeries =
    new Set(serial).size === serial.length && new Set(serial.map(seriesOf)).size < serial.length;
  const isOnEach = found.length > 0 && new Set(having('marked', 'possible')).size === found.length;
  return having('sure').length > 0 || isSeries || isOnEach;
}

/** Takes the proof out of a criterion's text, wherever it stands. */
export function splitProof(typed: string): { text: string; proof?: string } | { problem: string } {
  const kinds = new Set(Array.from(typed.matchAll(PROOF), ([, , kind = '']) => kind.trim().toLowerCase()));
  if (kinds.size > 1) return { problem: 'this criterion has several proofs; keep one, or split it in two' };
  const [proof] = kinds;
  const rest = typed
    .replace(PROOF, '\0')
    .replace(/^\0 ?(?:[:–—-] )?/, '')
    .replace(/ ?\0(?=[.,;:!?]|$)/g, '');
  const text = oneLine(rest.replaceAll('\0', ' '));
  if (text === '' && proof)
    return { problem: 'this proof belongs to no criterion; put it on the line of one' };
  if (LIKE_PROOF.test(text))
    return { problem: 'this looks like a proof, but is not read as one; write "(proof: video)"' };
  return { text, ...(proof !== undefined && { proof }) };
}
