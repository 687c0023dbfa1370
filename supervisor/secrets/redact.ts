import { findSecrets } from './find.ts';
import { MASK } from './redactor.ts';
import type { SecretSearch } from './search.ts';
import type { Span } from './spans.ts';

export const UNREADABLE_LINE = '{"type":"unreadable"}';

/** Keeps a match from running on from one string into the next. */
const SEPARATOR = '\n\0\n';

/**
 * Masks the secrets in one line of a transcript, and changes nothing else in it. A line that is not JSON
 * becomes `UNREADABLE_LINE`, since a secret that was cut off fits no rule.
 */
export async function redactLine(line: string, known: SecretSearch): Promise<string> {
  if (line.trim() === '') return line;
  try {
    JSON.parse(line.trim());
    return await redactJson(line, known);
  } catch (error) {
    // Megabytes of near matches can overflow the stack of a rule's pattern.
    if (error instanceof SyntaxError || error instanceof RangeError) return UNREADABLE_LINE;
    throw error;
  }
}

async function redactJson(line: string, known: SecretSearch): Promise<string> {
  // Rules expect text as it was printed, not JSON's escapes. One scan serves all the strings of the line.
  const strings = stringsIn(line).map((span) => ({ span, text: JSON.parse(line.slice(...span)) as string }));
  const pending = (await findSecrets(strings.map(({ text }) => text).join(SEPARATOR), known)).reverse();
  let result = '';
  let copied = 0;
  let offset = 0;
  for (const { span, text } of strings) {
    const masked = mask(text, offset, pending);
    offset += text.length + SEPARATOR.length;
    if (masked === text) continue;
    result += line.slice(copied, span[0]) + JSON.stringify(masked);
    copied = span[1];
  }
  return result + line.slice(copied);
}

/** Takes from the end of `pending` the spans that start in `text`, which stood at `offset` in the scan. */
function mask(text: string, offset: number, pending: Span[]): string {
  let masked = '';
  let copied = 0;
  for (let span = pending.at(-1); span && span[0] < offset + text.length; span = pending.at(-1)) {
    masked += text.slice(copied, Math.max(0, span[0] - offset)) + MASK;
    copied = span[1] - offset;
    pending.pop();
  }
  return masked + text.slice(copied);
}

/** The string literals of valid JSON, keys included. A loop, since no nesting or length can overflow it. */
function stringsIn(json: string): Span[] {
  const spans: Span[] = [];
  for (let start = json.indexOf('"'); start !== -1;) {
    let end = start + 1;
    while (json[end] !== '"') end += json[end] === '\\' ? 2 : 1;
    spans.push([start, end + 1]);
    start = json.indexOf('"', end + 1);
  }
  return spans;
}
