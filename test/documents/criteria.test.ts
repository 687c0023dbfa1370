import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { parseCriteria } from '../../shared/documents/criteria.ts';
import { UsageError } from '../../shared/errors.ts';

const parse = (text: string) => parseCriteria(Buffer.from(text));

const criteria = [
  { id: 'AC-7', text: 'The total is `shown`', proof: 'video' },
  { id: 'AC-8', text: 'It adds up' },
];

test.each([
  ['JSON', JSON.stringify(criteria)],
  ['JSON with a comment', `// two\n${JSON.stringify(criteria, null, 2)}`],
  ['YAML', `\ufeff# Criteria\n---\n${stringify(criteria)}`],
  ['a numbered list', '1. `AC-7` (proof: video) The total is `shown`\n2. `AC-8` It adds up'],
  [
    'a task list',
    '\ufeff- [ ] **`AC-7`** (Proof: Video): The total is `shown`\r\n- [x] `AC-8` - It adds\r\n  up\r\n',
  ],
  ['no-break spaces', '- `AC-7` (proof: video) The total is `shown`\n-\u00a0`AC-8` It adds up'],
  ['groups', '* Cart\n  * `AC-7` (proof: video) The total is `shown`\n* Sums\n  * `AC-8`: It adds up'],
  [
    'a page with prose, examples and other lists',
    '[Design](a.md)\n\n- a note\n\n```\n- `X` no\n```\n<!--\n- `Y` no\n-->\n\n1) `AC-7` (proof: video) The total is `shown`\n\n## More\n+ `AC-8` It adds up',
  ],
])('%s gives the criteria', (_, text) => {
  expect(parse(text)).toEqual(criteria);
});

test.each([
  ['', 'line 1: no criterion found'],
  ['1. `A` a\n2. b', 'line 2: this list item has no id'],
  ['1. `A` a\n2. `B` (proof: film) b', 'line 2: [1].proof: expected one of report'],
  ['1. `A` a\n2. `B C` b', 'line 2: [1].id: expected 1 to 64 letters'],
  ['1. `A` a\n2. `B` b\n3. `A` c', 'line 3: [2].id: "A" is the id of an earlier criterion'],
  ['- id: A\n  txet: a', 'line 2: [0].txet: unknown key; did you mean "text"?'],
  ['{ "criteria": [] }', 'line 1: expected a list'],
])('%j is refused with its line', (text, message) => {
  expect(() => parse(text)).toThrow(UsageError);
  expect(() => parse(text)).toThrow(message);
});

test('a list nested without end is refused', () => {
  expect(() => parse(`${'* '.repeat(5000)}a`)).toThrow('line 1: this line is nested');
});

test('1,000 long criteria fit in every form, and one more is refused', () => {
  const list = Array.from({ length: 1001 }, (_, index) => ({
    id: `AC-${index}`,
    text: 'word '.repeat(80).trim(),
  }));
  const markdown = (some: typeof list) => some.map(({ id, text }) => `- \`${id}\` ${text}`).join('\n');
  for (const write of [JSON.stringify, stringify, markdown]) {
    expect(parse(write(list.slice(1)))).toEqual(list.slice(1));
    expect(() => parse(write(list))).toThrow('at most 1000');
  }
});
