/** A shorter value would mask ordinary words. */
const MIN_SECRET_LENGTH = 6;

/** The ways a program commonly prints `secret`: plain, JSON-escaped, URL-encoded and inside base64. */
export function secretForms(secret: string): string[] {
  if (secret.length < MIN_SECRET_LENGTH) return [];
  const bytes = Buffer.from(secret);
  return [
    ...new Set([
      secret,
      JSON.stringify(secret).slice(1, -1),
      encodeURIComponent(bytes.toString()),
      ...[0, 1, 2].map((offset) => base64Core(bytes, offset)),
    ]),
  ];
}

/** The characters that depend on `bytes` alone, when `offset` other bytes come first. */
function base64Core(bytes: Buffer, offset: number): string {
  const encoded = Buffer.concat([Buffer.alloc(offset), bytes]).toString('base64');
  return encoded.slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3));
}
