const MASK = '[REDACTED]';
const OWN_KEY = /ol(?:item|run|mem|ci|admin)_[0-9a-f]{16,}/g;

/** Removes secrets from one line of a transcript. */
export async function redactLine(line: string, known: readonly string[]): Promise<string> {
  return known
    .filter((secret) => secret.length >= 8)
    .reduce((text, secret) => text.replaceAll(JSON.stringify(secret).slice(1, -1), MASK), line)
    .replace(OWN_KEY, MASK);
}
