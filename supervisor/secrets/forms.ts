/** A shorter value would mask ordinary words. */
export const MIN_SECRET_LENGTH = 6;
/** A shorter line of a key file is likely to be its punctuation. */
const MIN_LINE_LENGTH = 16;
/** The first and last lines of a PEM file are those of every key. */
const PEM_MARKER = /^-----[A-Z0-9 ]+-----$/;

/** One way to write a secret. */
export interface Form {
  bytes: Buffer;
  /** The secret's value, or the line of it that this form stands for. */
  part: string;
  /** Programs break base64 and hex into lines, at any column. */
  mayBeWrapped: boolean;
}

/** The ways a program commonly writes `secret`: plain, escaped, in UTF-16, in hex and inside base64. */
export function secretForms(secret: string): Form[] {
  if (secret.length < MIN_SECRET_LENGTH) return [];
  const bytes = Buffer.from(secret);
  const lines = secret
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => line.length >= MIN_LINE_LENGTH && !PEM_MARKER.test(line));
  const escaped = [secret, ...jsonForms(secret), ...urlForms(bytes.toString()), ...quotedForms(secret)];
  const encoded = [...hexForms(bytes), ...[0, 1, 2].flatMap((offset) => base64Forms(bytes, offset))];
  return [
    ...escaped.flatMap((text) => textForms(text, secret)),
    ...lines.flatMap((line) => textForms(line, line)),
    // Without its last byte, it also stands in big-endian text.
    { bytes: Buffer.from(secret, 'utf16le').subarray(0, -1), part: secret, mayBeWrapped: false },
    ...encoded.map((text) => ({ bytes: Buffer.from(text), part: secret, mayBeWrapped: true })),
  ];
}

/** A transcript holds what a program printed as a JSON string, which escapes it once more. */
function textForms(text: string, part: string): Form[] {
  return [text, JSON.stringify(text).slice(1, -1)].map((form) => ({
    bytes: Buffer.from(form),
    part,
    mayBeWrapped: false,
  }));
}

/** As JavaScript, Python, Go and PHP write it. */
function jsonForms(secret: string): string[] {
  const json = JSON.stringify(secret).slice(1, -1);
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  const ascii = json.replace(/[^ -~]/g, escape);
  return [json, ascii, json.replace(/[<>&]/g, escape), ascii.replaceAll('/', '\\/')];
}

/** Encoders differ over spaces, slashes and a few marks. */
function urlForms(secret: string): string[] {
  const component = encodeURIComponent(secret);
  const strict = component.replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
  const field = new URLSearchParams({ '': secret }).toString().slice(1);
  return [component, strict, strict.replaceAll('%20', '+'), strict.replaceAll('%2F', '/'), field];
}

/** In XML's text and attributes, and between the quotes of a shell, YAML or SQL. */
function quotedForms(secret: string): string[] {
  const xml = secret.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  return [
    xml,
    ...["'", '&apos;', '&#39;'].map((mark) => xml.replaceAll('"', '&quot;').replaceAll("'", mark)),
    secret.replace(/["\\$`]/g, '\\$&'),
    ...["'\\''", "''"].map((mark) => secret.replaceAll("'", mark)),
  ];
}

/** As `xxd -p` and `od -t x1` write it, in either case. */
function hexForms(bytes: Buffer): string[] {
  const hex = bytes.toString('hex');
  return [hex, hex.replace(/..(?=.)/g, '$& ')].flatMap((form) => [form, form.toUpperCase()]);
}

/** The characters that depend on `bytes` alone, when `offset` other bytes come first. */
function base64Forms(bytes: Buffer, offset: number): string[] {
  const padded = Buffer.concat([Buffer.alloc(offset), bytes]);
  const start = Math.ceil((offset * 4) / 3);
  const end = Math.floor((padded.length * 4) / 3);
  return [padded.toString('base64'), padded.toString('base64url')].map((form) => form.slice(start, end));
}
