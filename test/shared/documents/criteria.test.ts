import fc from 'fast-check';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { OrderForm, readOrder } from '../../../control/pages/order/input.ts';
import { readCriteria } from '../../../shared/documents/criteria/read-criteria.ts';

function parse(text: string) {
  const read = readCriteria(text, 'file');
  if ('value' in read) return read.value;
  throw new Error(read.problems.map(({ line, message }) => `line ${line}: ${message}`)[0]);
}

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
  [
    'a page with a title, an introduction and notes',
    '# Cart\n[Design](a.md)\n<!--\n- `Y` no\n-->\n\n1) `AC-7` (proof: video) The total is `shown`\n+ `AC-8`: It adds up\n## Notes\n- no',
  ],
])('%s gives the criteria', (_, text) => {
  expect(parse(text)).toEqual(criteria);
});

const texts = (text: string) =>
  parse(text).map(({ id, text, proof }) => [id, text, proof].filter(Boolean).join('|'));

test.each([
  [
    'a checklist under a heading',
    '# Cart\n- a note\n## Acceptance criteria\n- [ ] It is empty\n- [x] It adds\n- [ ]\n## Notes\n- no',
    ['AC-1|It is empty', 'AC-2|It adds'],
  ],
  ['a list with no heading', '1. One\n2. Two', ['AC-1|One', 'AC-2|Two']],
  [
    'several headings',
    'Criteria\n===\n### Cart\n- One\n# Notes\n- no\n# More criteria\n- Two',
    ['AC-1|Cart: One', 'AC-2|More criteria: Two'],
  ],
  [
    'labels in place of headings',
    'Steps:\n1. no\n\n**Acceptance Criteria**\n\nMust:\n- One\n\n**Out of scope**\n- no',
    ['AC-1|Must: One'],
  ],
  ['a line that says "Criteria:"', 'Criteria:\n- One', ['AC-1|One']],
  [
    'nested boxes',
    '- **Guests:**\n  - [ ] See a banner\n- [ ] Sums\n  - [ ] Round up\n    - to cents',
    ['AC-1|Guests: See a banner', 'AC-2|Sums', 'AC-3|Round up - to cents'],
  ],
  [
    'nested ids',
    '- `AC-1` Sums\n  - `AC-1.1` Round up\n- `AC-2` Calls\n  - `save` first',
    ['AC-1|Sums', 'AC-1.1|Round up', 'AC-2|Calls - `save` first'],
  ],
  [
    'code at the start',
    '- [ ] `init` writes a file\n- [ ] `GET /health` answers\n- [ ] UTF-8 is read',
    ['AC-1|`init` writes a file', 'AC-2|`GET /health` answers', 'AC-3|UTF-8 is read'],
  ],
  ['ids that are words', '- `empty` It is empty\n- `adds` It adds', ['empty|It is empty', 'adds|It adds']],
  [
    'ids without backticks',
    '- **AC-1:** a\n- AC-2 - b\n- [AC3] c\n- _AC-4_. d\n- AC-5 e\n- R6: f\n- **AC-7: g**',
    ['AC-1|a', 'AC-2|b', 'AC3|c', 'AC-4|d', 'AC-5|e', 'R6|f', 'AC-7|**g**'],
  ],
  [
    'a proof anywhere',
    '1. `AC-1` It survives (proof: video)\n2. `AC-2` It *(Proof: `log`)* logs\n3. `AC-3` It shows\n   well [proof: screenshot].',
    ['AC-1|It survives|video', 'AC-2|It logs|log', 'AC-3|It shows well.|screenshot'],
  ],
  ['a proof with no id', '- [ ] It survives (proof: video)', ['AC-1|It survives|video']],
  [
    'the word proof in a sentence',
    '- The proof of purchase is a file',
    ['AC-1|The proof of purchase is a file'],
  ],
  ["a word processor's bullets", '•\tOne\n• Two\n-[ ] Three', ['AC-1|One', 'AC-2|Two', 'AC-3|Three']],
  ['what a terminal or a chat left', '\x1b[31m- One\x1b[0m\n\u200b- Two', ['AC-1|One', 'AC-2|Two']],
  [
    'word ids in several sections',
    '## Cart\n1. `AC-1` One\n## Speed\n- `fast-load` Two',
    ['AC-1|Cart: One', 'fast-load|Speed: Two'],
  ],
  ['word ids in a checklist', '- [ ] `cart-empty` the cart is empty', ['cart-empty|the cart is empty']],
  ['word ids with details', '- `login` It works\n  - with a key', ['login|It works - with a key']],
  [
    'codes below an id',
    '1. `AC-1` Errors map\n   - `E404` to a page\n   - IE11: too',
    ['AC-1|Errors map - `E404` to a page - IE11: too'],
  ],
  [
    'labels that are no ids',
    '- [ ] iOS: works\n- [ ] IE11: works\n- [ ] P1: a\n- [ ] P1: b',
    ['AC-1|iOS: works', 'AC-2|IE11: works', 'AC-3|P1: a', 'AC-4|P1: b'],
  ],
  [
    'groups below a label',
    '**Acceptance criteria**\n\nLogin:\n- [ ] a\n\n**Edge cases**\n- [ ] b',
    ['AC-1|Login: a', 'AC-2|Edge cases: b'],
  ],
  [
    'other matter within the section',
    '## ✅ Acceptance Criteria\n- a\n### Out of scope\n- no\n### Mobile\n- b\n## Notes\n- no',
    ['AC-1|a', 'AC-2|Mobile: b'],
  ],
  [
    'a title about criteria',
    '# Criteria editor crashes\n1. Open it\n## Acceptance criteria\n- a',
    ['AC-1|a'],
  ],
  ["a comment's start as code", '- [ ] `<!--` is escaped (proof: video)', ['AC-1|`<!--` is escaped|video']],
  ['a quotation with comments', '> - One\n> <!-- why -->\n>   more\n> - Two', ['AC-1|One more', 'AC-2|Two']],
  [
    'items with a colon',
    '- admin: can log in\n- guest: cannot',
    ['AC-1|admin: can log in', 'AC-2|guest: cannot'],
  ],
  [
    'other lists beside ids',
    '## Criteria\n- `AC-1` One\n## Files\n- `src/a.ts` changes\n- WEB-12: related',
    ['AC-1|One'],
  ],
])('Markdown with %s is read', (_, text, expected) => {
  expect(texts(text)).toEqual(expected);
});

test.each([
  ['Steps\n1. Open it\n\n- [x] I searched for duplicates', []],
  ['### Acceptance criteria\n\n_No response_', []],
  ['Seen in:\n- IE11: broken', []],
  ['It should:\n- [ ] Add up', [{ id: 'AC-1', text: 'It should: Add up' }]],
])('the issue %j has the criteria %j', (text, value) => {
  expect(readCriteria(text, 'issue')).toEqual({ value });
});

test.each([
  ['- One\n- Two, proof: video', 'line 2: this looks like a proof'],
  ['- One (proof video)', 'line 1: this looks like a proof'],
  ['- One (prof: video)', 'line 1: this looks like a proof'],
  ['- One (proof: video) (proof: log)', 'line 1: this criterion has several proofs'],
  ['- One\n- Two (AC-7)', 'line 2: "AC-7" looks like an id'],
  ['## Criteria\n- `AC-1` One\n## More\nAC-2: Two', 'line 4: this looks like a criterion'],
  ['| Id | Text |\n| - | - |\n| AC-1 | One |', 'line 1: a table is not read'],
  ['**Acceptance criteria**\n- [ ] a\n### Toolbar\n- [ ] b', 'line 4: this looks like a criterion'],
  ['- One (video proof)', 'line 1: this looks like a proof'],
  ['- One — proof: screen recording', 'line 1: this looks like a proof'],
  ['- One\n\n(proof: video)', 'line 3: this proof belongs to no criterion'],
  ['- R1: a\n- R2: b\n- c', 'line 3: this line has no id'],
  ['## Search criteria\n- name\n## Done when\n- [ ] a', 'line 4: this looks like a criterion'],
  ['- `login-ok` Works\n## Exit criteria\n- Signed off', 'line 1: this looks like a criterion'],
  ['- One\n- ~~Two~~', 'line 2: this criterion is struck out'],
  ['## Criteria\n- `AC-1` One\n## More criteria\n- Two', 'line 4: this line has no id'],
  ['', 'line 1: no criterion found'],
  ['1. `A` a\n2. b', 'line 2: this line has no id'],
  ['1. `A` a\n2. `B` (proof: film) b', 'line 2: [1].proof: expected one of report'],
  ['1. `A` a\n2. `B C` b', 'line 2: this line has no id'],
  ['1. `A` a\n2. `B` b\n3. `A` c', 'line 3: [2].id: "A" is the id of an earlier criterion'],
  ['- id: A\n  txet: a', 'line 2: [0].txet: unknown key; did you mean "text"?'],
  ['{ "criteria": [] }', 'line 1: expected a list'],
])('%j is refused with its line', (text, message) => {
  expect(() => parse(text)).toThrow(message);
});

test('a list nested without end is refused', () => {
  expect(() => parse(`${'* '.repeat(5000)}a`)).toThrow('line 1: this line is nested');
});

test('a long heading is refused before it is copied into each criterion', () => {
  expect(() => parse(`## ${'a'.repeat(1e6)}\n${'- a\n'.repeat(1000)}`)).toThrow('line 2: the headings');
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

/** The criteria that each place gives for the same text, or the line that it refuses. */
function everywhere(text: string) {
  const lineOf = (message = '') => Number(/line (\d+):/i.exec(message)?.[1]);
  const form = readOrder(OrderForm.parse({ title: 'A', criteria: text }));
  const issue = readCriteria(`It is broken.\n\n# Acceptance criteria\n${text}`, 'issue');
  const inFile = () => {
    try {
      return parse(text);
    } catch (error) {
      return lineOf((error as Error).message);
    }
  };
  return {
    form: 'value' in form ? form.value.criteria : lineOf(form.problems.criteria),
    file: inFile(),
    issue: 'value' in issue ? issue.value : issue.problems[0]!.line - 3,
  };
}

test.each([
  [
    'groups whose names start like other sections',
    '## Acceptance criteria\n### Toolbar\n- [ ] a\n### Context menu\n- [ ] b\n### Background sync\n- [ ] c\n### Related products\n- [ ] d',
    ['Toolbar: a', 'Context menu: b', 'Background sync: c', 'Related products: d'],
  ],
  [
    'lines before a list',
    'Passwords are never logged\nThe form rejects:\n- an empty name\n- a bad email\nIt is fast',
    [
      'Passwords are never logged',
      'The form rejects: an empty name',
      'The form rejects: a bad email',
      'It is fast',
    ],
  ],
  [
    'a line after a list',
    '- Login works\n- Logout works\n\nErrors are shown in red',
    ['Login works', 'Logout works', 'Errors are shown in red'],
  ],
  ['a first line that says what follows', 'Acceptance criteria:\nLogin works', ['Login works']],
  [
    'lines that all start with code',
    '`parseDate` returns null\n`dry-run` prints nothing',
    ['`parseDate` returns null', '`dry-run` prints nothing'],
  ],
  ['names that look like ids', '`UTF-8` is read\n`S3` is used', ['`UTF-8` is read', '`S3` is used']],
  ['an unclosed fence', '- One\n```\n- Two', ['One ```', 'Two']],
  ['a greater-than sign', '> 100 items are paged\n- > 5 fail', ['> 100 items are paged', '> 5 fail']],
  ['a number sign', '# of retries is at most 3\nLogin works', ['# of retries is at most 3', 'Login works']],
  ["a word processor's bullet", '• Login works', ['Login works']],
  [
    'an indented second line',
    'Login works\n  With a key\nIt is fast',
    ['Login works With a key', 'It is fast'],
  ],
  ['a wrapped item', '- The total is\nshown\nIt is fast', ['The total is shown', 'It is fast']],
  ['a wrapped paragraph', `${'Word '.repeat(13)}\nand more`, [`${'Word '.repeat(13)}and more`]],
  ['slashes at the start', '// starts a comment\n/* does too', ['// starts a comment', '/* does too']],
  ['a mark with no space', '- Login works\n-The cart is empty', ['Login works', 'The cart is empty']],
  ['a flag or a sign at the start', '-v prints more\n-5 is refused', ['-v prints more', '-5 is refused']],
  ['one on each line', 'login works\nlogout works', ['login works', 'logout works']],
  ['JSON in a fence', '```json\n[{ "id": "AC-1", "text": "One" }]\n```', ['One']],
  ['YAML in a fence', 'Here are the criteria:\n\n~~~yaml\n- id: AC-1\n  text: One\n~~~\n', ['One']],
  ['a list in a fence', '```markdown\n- One\n- Two\n```', ['One', 'Two']],
  ['an example in a fence', '- It prints:\n```\n- a\n```\n- Two', ['It prints: ``` - a ```', 'Two']],
  ['a comment within a line', 'It strips <!-- this --> out', ['It strips <!-- this --> out']],
  ['a label that ends in "criteria"', 'One\nSearch criteria:\n- name', ['One', 'Search criteria: name']],
])('the form, a file and an issue read %s alike', (_, text, expected) => {
  const all = expected.map((one, at) => ({ id: `AC-${at + 1}`, text: one }));
  expect(everywhere(text)).toEqual({ form: all, file: all, issue: all });
});

test.each([
  ['a line with no id', '- AC-1: One\n\nErrors are shown in red', 3],
  ['a part that may hold no criteria', '## Acceptance criteria\n- a\n### Links\n- open in a new tab', 3],
  [
    'a group after a label that sets a part aside',
    '## Acceptance criteria\n- a\n\nOut of scope:\n- b\n\nAlso required:\n- c',
    4,
  ],
  ['a heading with nothing under it', 'One\n### Retries are few', 2],
  ['words on the line of a fence', '```One\nTwo\n```', 1],
  ['a line beside JSON in a fence', '```\n[{ "id": "A", "text": "One" }]\n```\nTwo', 1],
  ['a comment that cuts a text', '- id: A\n  text: The button is #ff0000 and bold', 2],
  ['a mistake in a fence', '\n```yaml\n- id: A\n  txet: One\n```', 4],
])('the form, a file and an issue refuse %s by its line', (_, text, line) => {
  expect(everywhere(text)).toEqual({ form: line, file: line, issue: line });
});

test('a file is refused for an open box outside its criteria', () => {
  expect(() => parse('## Acceptance criteria\n- a\n## Errors\n- [ ] b')).toThrow('line 4');
});

test('the form refuses what a page may leave out', () => {
  expect(everywhere('One\n### Out of scope\n- Two')).toMatchObject({ form: 2, issue: [{ text: 'One' }] });
});

test('every word that is typed is in a criterion, or a line is refused', () => {
  const oneOf = (choices: string) => fc.constantFrom(...choices.split('¦'));
  // An indent, a mark and a text. Each "w" becomes a word of its own.
  const line = fc.tuple(
    oneOf('¦¦¦\n¦ ¦  ¦    ¦\t¦> ¦\n  '),
    oneOf('¦¦¦- ¦- ¦* ¦-¦1. ¦2)¦• ¦- [ ] ¦- [x] ¦## ¦### ¦# of ¦- AC-#: ¦`R#` ¦```¦---\n¦| '),
    oneOf(
      'W¦w w¦W w.¦W w¦W:¦**W**¦`w` w¦`w` W¦W #w¦W <!-- w --> w¦w: w¦W (proof: log)¦Context w¦Notes w:¦W\n```\nw\n```¦W\n---¦![w](w)',
    ),
  );
  const counts = { read: 0, refused: 0 };
  fc.assert(
    fc.property(fc.array(line, { minLength: 1, maxLength: 6 }), (lines) => {
      const words: string[] = [];
      const text = lines
        .map(([indent, mark, rest], at) => indent + mark.replace(/(?<=[-R])#/, String(at + 1)) + rest)
        .join('\n')
        .replace(/\bw\b/gi, (letter) => words[words.push(`${letter}o${'r'.repeat(words.length)}d`) - 1]!);
      for (const read of Object.values(everywhere(text))) {
        counts[typeof read === 'number' ? 'refused' : 'read']++;
        const isNamed = typeof read === 'number' && /\S/.test(text.split('\n')[read - 1] ?? '');
        expect(isNamed ? [] : words.filter((word) => !JSON.stringify(read).includes(word))).toEqual([]);
      }
    }),
    { seed: 25, numRuns: 300 },
  );
  expect(counts.read).toBeGreaterThan(counts.refused / 2);
});
