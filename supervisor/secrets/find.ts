import { scanForSecrets } from './scanner.ts';
import type { SecretSearch } from './search.ts';
import { merged, type Span } from './spans.ts';

/** The secrets that secretlint has no rule for. */
const PATTERNS = [
  /ol(?:item|run|mem|ci|admin)_[0-9a-f]{16,128}/g,
  // Claude's OAuth tokens, as well as its API keys.
  /sk-ant-[a-z]{3,5}\d\d-[\w-]{20,300}/g,
  // A private key as the Read tool shows it, with line numbers.
  /-----BEGIN[A-Z ]{1,20}PRIVATE KEY-----(?:\r?\n *\d{1,9}[\t→][A-Za-z0-9+/=]{1,100}){1,200}/g,
];

/** Where `text` holds secrets, in order and without overlap. */
export async function findSecrets(text: string, known: SecretSearch): Promise<Span[]> {
  const spans = await scanForSecrets(text);
  for (const pattern of PATTERNS)
    for (const match of text.matchAll(pattern)) spans.push([match.index, match.index + match[0].length]);
  return merged(known.isEmpty ? spans : [...spans, ...knownSpans(text, known)]);
}

/** The search counts bytes, and a span counts characters. */
function knownSpans(text: string, known: SecretSearch): Span[] {
  const bytes = Buffer.from(text);
  let [byte, character] = [0, 0];
  const advance = (to: number): number => (character += bytes.toString('utf8', byte, (byte = to)).length);
  return merged(known.in(bytes).matches.map(({ span }) => span)).map(([start, end]) => [
    advance(start),
    advance(end),
  ]);
}
