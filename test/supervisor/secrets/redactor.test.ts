import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MASK, Redactor, type MaskStyle } from '../../../supervisor/secrets/redactor.ts';

function streamed(redactor: Redactor, bytes: Buffer, sizes: number[], style?: MaskStyle) {
  const mask = redactor.stream(style);
  const parts = [];
  for (let at = 0, turn = 0; at < bytes.length; turn++)
    parts.push(mask.push(bytes.subarray(at, (at += sizes[turn % sizes.length]!))));
  return Buffer.concat([...parts, mask.end()]);
}

const chunkSizes = fc.array(fc.integer({ min: 1, max: 12 }), { minLength: 1, maxLength: 5 });

test('however a stream is cut, exactly the bytes of its secrets are masked, also where they overlap', () => {
  // Two letters make overlaps and false starts common, and spell no encoded form.
  const letters = (minLength: number, maxLength: number) =>
    fc.string({ unit: fc.constantFrom('x', 'y'), minLength, maxLength, size: 'max' });
  const secretLists = fc.array(letters(6, 9), { minLength: 1, maxLength: 3 });
  const fillers = fc.array(letters(0, 8), { maxLength: 8 });
  const property = fc.property(secretLists, fillers, chunkSizes, (secrets, between, sizes) => {
    const text = between.map((filler, index) => filler + (secrets[index % 4] ?? '')).join('');
    const expected = text.split('');
    for (let at = 0; at < text.length; at++) {
      for (const secret of secrets)
        if (text.startsWith(secret, at)) expected.fill('*', at, at + secret.length);
    }
    const through = (style: MaskStyle) =>
      streamed(new Redactor(secrets), Buffer.from(text), sizes, style).toString();
    expect(through('same length')).toBe(expected.join(''));
    expect(through('word')).toBe(expected.join('').replace(/\*+/g, MASK));
  });
  fc.assert(property, { seed: 8, numRuns: 2000 });
});

test('any secret is masked in each encoding, and the binary around it stays', () => {
  const secrets = fc.string({
    unit: fc.oneof(fc.constantFrom(...Array.from('"\\/ +&<\né😀')), fc.stringMatching(/^\w$/)),
    minLength: 8,
    maxLength: 80,
    size: 'max',
  });
  const json = (text: string) => JSON.stringify(text).slice(1, -1);
  const binary = Buffer.from([0xff, 0, 0xc3]);
  const property = fc.property(secrets, chunkSizes, (secret, sizes) => {
    const through = (text: string) =>
      streamed(new Redactor([secret]), Buffer.concat([binary, Buffer.from(text), binary]), sizes).toString(
        'latin1',
      );
    for (const form of [secret, json(secret), json(json(secret)), encodeURIComponent(secret)])
      expect(through(form)).toBe(`\xff\0\xc3${MASK}\xff\0\xc3`);
    for (const before of ['', 'a', 'ab']) {
      for (const encoding of ['base64', 'base64url'] as const) {
        const encoded = Buffer.from(`${before}${secret}z`).toString(encoding);
        expect(through(encoded).slice(3, -3)).toMatch(/^[\w+/-]{0,3}\[REDACTED\][\w+/-]{1,3}=*$/);
      }
    }
  });
  fc.assert(property, { seed: 8, numRuns: 200 });
});

test('base64 and hex are masked wherever their lines are broken, and however the stream is cut', () => {
  const secret = 'Quokka-Zebra/Walrus+Ibex';
  const encodings = fc.constantFrom(
    (bytes: Buffer) => bytes.toString('base64').split(''),
    (bytes: Buffer) => bytes.toString('hex').toUpperCase().split(''),
    (bytes: Buffer) => Array.from(bytes, (byte) => ` ${byte.toString(16)}`),
  );
  const breaks = fc.constantFrom('\n', '\r\n', '\n    ', '\\n', '\\\\r\\\\n');
  const property = fc.property(fc.nat(80), encodings, breaks, chunkSizes, (before, encode, gap, sizes) => {
    const units = encode(Buffer.from(`${'~'.repeat(before)}${secret}~~~`));
    const text = units.map((unit, at) => (at % 16 === 15 ? unit + gap : unit)).join('');
    const masked = streamed(new Redactor([secret]), Buffer.from(text), sizes, 'same length').toString();
    expect(masked).toBe(new Redactor([secret]).bytes(Buffer.from(text), 'same length').toString());
    expect(masked.split('\n').map(({ length }) => length)).toEqual(
      text.split('\n').map(({ length }) => length),
    );
    // One stretch is masked, and it is all of the secret but for its first two bytes at most.
    expect(masked).toMatch(/^[^*]*[*\n]+[^*]*$/);
    const least = encode(Buffer.from(secret.slice(3))).join('').length;
    expect(masked.replace(/[^*]/g, '').length).toBeGreaterThanOrEqual(least);
  });
  fc.assert(property, { seed: 8, numRuns: 1000 });
});

test('output is held back only while it could become a secret', () => {
  const mask = new Redactor(['secret-value']).stream();
  expect(mask.push(Buffer.from('one sec')).toString()).toBe('one ');
  expect(mask.push(Buffer.from('ond\nsecret')).toString()).toBe('second\n');
  expect(mask.end().toString()).toBe('secret');
});

test('a secret of two characters masks nothing, and each long line of a key file is masked alone', () => {
  const redactor = new Redactor(['ab', '{\n  0123456789abcdef0123\n}']);
  expect(redactor.text('ab YWI= { 0123456789abcdef0123 }')).toBe(`ab YWI= { ${MASK} }`);
});
