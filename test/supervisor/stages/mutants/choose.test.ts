import { expect, test } from 'vitest';
import { Mirror } from '../../../../shared/git/mirror.ts';
import { chooseMutants } from '../../../../supervisor/stages/mutants/choose.ts';
import { divideChange } from '../../../../supervisor/stages/tests/change.ts';
import { temporaryFolder, TestRepository, type Files } from '../../../support/git.ts';

async function mutantsOf(before: Files, after: Files, removed: string[] = []) {
  const repository = TestRepository.create({ 'README.md': '', ...before });
  const [base, head] = [repository.head(), repository.commit(after)];
  const mirror = await Mirror.open(temporaryFolder());
  await mirror.fetch({ url: repository.folder });
  const { sources } = await divideChange(mirror, base, head, { command: 'test', paths: [] });
  return chooseMutants(mirror, sources, removed);
}

/** Each line is the source, and after `➜` its mutant, if it has one. */
test.for([
  [
    'a.ts',
    `import { log } from './log.ts';
    type Size = 1 | 2;
    export function fee(amount: number, items: Item[]) {
      if (amount < 0) throw new Error('Below ' + 0); ➜ if (false && (amount < 0)) throw new Error('Below ' + 0);
      console.log('fee', amount + 1);
      if (verbose) logger.info('x');
      if (amount >= 10) notify(); ➜ if (amount < 10) notify();
      if (items[0]) notify(); ➜ if (!(items[0])) notify();
      const both = a && b; ➜ const both = a || b;
      const name = 'é😀' + a; ➜ const name = 'é😀?' + a;
      warnings.push(Math.log(true)); ➜ warnings.push(Math.log(false));
      items.push(both); ➜ ;
      return round(amount); ➜ return null;
    }`,
  ],
  [
    'a.py',
    `__all__ = ["fee"]
def fee(amount: Literal[1], items):
    """Adds 1."""
    if amount < 0: ➜ if False and (amount < 0):
        raise ValueError("Below %d" % 0)
    logging.info("fee %s", amount + 1)
    if items: ➜ if not (items):
        items.append(amount) ➜ pass
    elif amount == 3: ➜ elif amount != 3:
        return round(amount) ➜ return None
    label = "a" + name ➜ label = "a?" + name
    return amount * 2 ➜ return amount + 2
if __name__ == "__main__":
    fee(1, [])`,
  ],
  [
    'a.go',
    `package a
    import "log"
    func Fee(amount int) int {
      log.Printf("%d", amount+1)
      items := make([]int, 0, 8)
      if err != nil {
        return 0, err
      }
      if amount < 0 { ➜ if false && (amount < 0) {
        panic("below 0")
      }
      if isOn(amount) { ➜ if !(isOn(amount)) {
        amount += rate ➜ amount -= rate
      }
      notify(items) ➜ {}
      return round(amount) ➜ return func(int) (none int) { return }(round(amount))
    }`,
  ],
  [
    'src/a.rs',
    `#[repr(align(8))]
    struct A;
    fn fee(amount: i32) -> i32 {
      println!("{}", 1);
      if amount < 0 { ➜ if false && (amount < 0) {
        panic!("below");
      }
      if let Some(x) = rate(amount) {
        return x * 2; ➜ return x + 2;
      }
      let limit = 10; ➜ let limit = 11;
      notify(limit); ➜ ;
      round(amount) ➜ Default::default()
    }`,
  ],
  [
    'A.java',
    `class A {
      @Timeout(5)
      String fee(int amount) {
        LOGGER.info("fee " + 1);
        if (amount < 0) { ➜ if (false && (amount < 0)) {
          throw new Error("Below " + 0);
        }
        double rate = 0.5; ➜ double rate = 1.5;
        int part = isOn ? a : b; ➜ int part = !(isOn) ? a : b;
        notify(part); ➜ ;
        return label(amount); ➜ return null;
      }
    }`,
  ],
] as const)('%s gets a fault in each line that is worth a test', async ([path, marked]) => {
  const text = marked.replace(/ ➜ .*/g, '');
  for (const saved of [text, `\ufeff${text.replaceAll('\n', '\r\n')}`]) {
    const mutants = await mutantsOf({}, { [path]: saved });
    expect(mutants.map(({ line, after }) => [line, after])).toEqual(
      marked.split('\n').flatMap((line, at) => (line.includes('➜') ? [[at + 1, line.split(' ➜ ')[1]]] : [])),
    );
    for (const one of mutants) expect(one.text().split('\n')[one.line - 1]!.trim()).toBe(one.after);
  }
});

test('only changed lines get one: not those that are indented anew, moved from a deleted file, or tests', async () => {
  const mutants = await mutantsOf(
    { 'a.js': 'let a = 1;\nlet b = 2;\n', 'src/lib.rs': '' },
    {
      'a.js': '{\n  let a = 1;\n  let b = 3;\n}\n',
      'b.js': 'let moved = 4;\nlet c = 5;\n',
      'a.test.js': 'let d = 6;\n',
      'src/lib.rs': 'const E: i32 = 7;\n#[cfg(test)]\nmod tests {\n  const F: i32 = 8;\n}\n',
    },
    ['  let moved = 4;\n'],
  );
  expect(mutants.map(({ after }) => after)).toEqual(['let b = 4;', 'let c = 6;', 'const E: i32 = 8;']);
});

test('a large change gets ten, and the same ten each time', async () => {
  const text = Array.from({ length: 20_000 }, (_, at) => `let a${at} = ${at};\n`).join('');
  const [first, second] = [
    await mutantsOf({}, { 'a.js': text }),
    await mutantsOf({ other: '' }, { 'a.js': text }),
  ];
  expect(first).toHaveLength(10);
  expect(second.map(({ after }) => after)).toEqual(first.map(({ after }) => after));
});
