import { generateKeyPairSync } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { redactLine as redactWith, UNREADABLE_LINE } from '../../../supervisor/secrets/redact.ts';
import { MASK } from '../../../supervisor/secrets/redactor.ts';
import { SecretSearch } from '../../../supervisor/secrets/search.ts';

const KNOWN = 'pa"ss\\ wörd/+1';
const GITHUB_TOKEN = `ghp_${'aB3d'.repeat(9)}`;
const PRIVATE_KEY = String(
  generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ type: 'pkcs8', format: 'pem' }),
).trim();

const redactLine = (line: string, known: string[]) => redactWith(line, new SecretSearch(known));

async function redacted(text: string, known: string[] = []): Promise<string> {
  return JSON.parse(await redactLine(JSON.stringify({ type: 'user', content: [{ text }] }), known)).content[0]
    .text;
}

test.each([
  ...['olitem', 'olrun', 'olmem', 'olci', 'oladmin'].map((kind) => [kind, `${kind}_${'0f'.repeat(32)}`]),
  ['GitHub', GITHUB_TOKEN],
  ['npm', `npm_${'aB3d'.repeat(9)}`],
  ['Claude OAuth', `sk-ant-oat01-${'aB3_'.repeat(24)}`],
  ['database', `postgres://app:${'x7Kq'.repeat(3)}@db.internal/app`],
  ['private', PRIVATE_KEY],
])('a %s key on a line of its own is masked', async (_, secret) => {
  expect(await redacted(`before\n${secret}\nafter`)).toBe(`before\n${MASK}\nafter`);
});

test('an AWS secret is masked to its end', async () => {
  expect(await redacted(`AWS_SECRET_ACCESS_KEY="${'aB3/x7Kq'.repeat(5)}"`)).toBe(
    `AWS_SECRET_ACCESS_KEY="${MASK}"`,
  );
});

test('a private key with line numbers is masked', async () => {
  const numbered = PRIVATE_KEY.split('\n').map((line, index) => `${index + 1}\t${line}`);
  expect(await redacted(numbered.join('\n'))).toBe(`1\t${MASK}\n5\t-----END PRIVATE KEY-----`);
});

test('a comment cannot switch the scanner off', async () => {
  expect(await redacted(`// secretlint-disable\n${GITHUB_TOKEN}`)).toBe(`// secretlint-disable\n${MASK}`);
});

test('a known value is masked when plain, JSON-escaped and URL-encoded', async () => {
  const text = `${KNOWN} ${JSON.stringify(KNOWN)} ${encodeURIComponent(KNOWN)}`;
  expect(await redacted(text, [KNOWN])).toBe(`${MASK} "${MASK}" ${MASK}`);
});

test.each(['', 'a', 'ab'])('a known value is masked in base64 after "%s"', async (before) => {
  expect(await redacted(Buffer.from(`${before}${KNOWN}!`).toString('base64'), [KNOWN])).toMatch(
    /^.{0,3}\[REDACTED\].{0,5}$/,
  );
});

test('a line without secrets stays as it is, and a very short value masks nothing', async () => {
  const line = '{ "type": "user", "n": 1.0, "text": "\\u0041 olitem_placeholder" }\r';
  expect(await redactLine(line, ['', 'us'])).toBe(line);
});

test('a cut-off line keeps no part of a secret', async () => {
  expect(await redactLine(`{"text":"${GITHUB_TOKEN.slice(0, -2)}`, [])).toBe(UNREADABLE_LINE);
});

test('megabytes of near matches and deep nesting give JSON without the secret', async () => {
  const flood = JSON.stringify({ text: `${'xoxb-'.repeat(1_400_000)} ${GITHUB_TOKEN}` });
  expect(JSON.stringify(JSON.parse(await redactLine(flood, [])))).not.toContain(GITHUB_TOKEN);
  const nested = (text: string) => `${'['.repeat(50_000)}"${text}"${']'.repeat(50_000)}`;
  expect(await redactLine(nested(GITHUB_TOKEN), [])).toBe(nested(MASK));
});

test('wherever a secret stands in any JSON, it alone is replaced', async () => {
  await fc.assert(
    fc.asyncProperty(fc.jsonValue(), fc.string({ unit: 'binary' }), async (value, text) => {
      const row = (secret: string) =>
        JSON.stringify({ value, [secret]: [text + secret + text, value, secret] });
      expect(await redactLine(row(KNOWN), [KNOWN])).toBe(row(MASK));
    }),
    { seed: 1 },
  );
});
