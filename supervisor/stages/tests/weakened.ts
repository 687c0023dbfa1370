/** Finds the tests that a change alters so that they assert less. */
import { cut, oneLine, printable } from '../../../shared/text.ts';
import { titlesOf } from './definitions.ts';
import type { TestCase } from './junit.ts';
import type { Source } from './sources.ts';

const MAX_SHOWN_LENGTH = 200;
/** It asks only that there is a value, of some kind or within some bound, or that something is thrown. */
const LOOSE = new RegExp(
  [
    String.raw`\b(toBe(Truthy|Falsy|Defined|InstanceOf|TypeOf|(Greater|Less)Than\w*)|toContain\w*|toMatchObject|toHaveBeenCalled|anything)\(`,
    String.raw`\b(ok|truthy|assert(True|NotNull|IsNotNone|IsInstance|In|NotEquals?|Greater\w*|Less\w*)|Not(Nil|Empty|Equal)|not\w*Equal|Contains)\(`,
    String.raw`toThrow\w*\(\)|raises\((Base)?Exception\b|\bis not None\b|\btypeof\b|\bisinstance\(|\.is_(ok|some|err)\(\)|^assert_ne!`,
    String.raw`^assert(!?\(| )(?!.*(==|\bis\b))|^if (?!.*(!=|!\w))`,
  ].join('|'),
  's',
);

/** Says for a test of the base which of its assertions is gone, where it is left with fewer, or with fewer exact ones. */
export function weakenings(
  sources: Record<'base' | 'head', Source[]>,
): (test: TestCase) => string | undefined {
  const [before, after] = [assertionsByTitle(sources.base), assertionsByTitle(sources.head)];
  const kept = new Set([...after.values()].flat().map(plain));
  const exact = (assertions: string[]): number => assertions.filter((one) => !LOOSE.test(one)).length;
  return (test) => {
    const title = titlesOf(test).find((one) => before.has(one)) ?? '';
    const [old = [], current] = [before.get(title), after.get(title)];
    // Each case of a table would say the same.
    before.set(title, []);
    const gone = old.find((one) => !kept.has(plain(one)));
    if (gone === undefined || !current || (current.length >= old.length && exact(current) >= exact(old)))
      return undefined;
    return `It asserts less at the head, and no longer has: ${cut(oneLine(printable(gone)), MAX_SHOWN_LENGTH)}`;
  };
}

/** An assertion belongs to the innermost test around it. */
function assertionsByTitle(sources: Source[]): Map<string, string[]> {
  const byTitle = new Map<string, string[]>();
  for (const { code, definitions, assertions } of sources) {
    for (const { title } of definitions) if (!byTitle.has(title)) byTitle.set(title, []);
    const open: Source['definitions'] = [];
    let next = 0;
    for (const [start, end] of assertions) {
      for (let one; (one = definitions[next]) && one.body[0] <= start; next++) open.push(one);
      while ((open.at(-1)?.body[1] ?? Infinity) <= start) open.pop();
      byTitle.get(open.at(-1)?.title ?? '\n')?.push(code.slice(start, Math.min(end, start + 2000)));
    }
  }
  return byTitle;
}

function plain(assertion: string): string {
  return assertion.replace(/[\s'"`;,]+/g, '');
}
