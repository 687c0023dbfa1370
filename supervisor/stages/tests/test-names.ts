import { cut, oneLine, printable } from '../../../shared/text.ts';
import { paths } from '../../sandboxes/protocol.ts';
import type { Listing } from './attempts.ts';

const MAX_NAME_LENGTH = 500;
const CHECKOUT = new RegExp(`^${paths.work}/[^/]+/[^/]+/`);

type Attributes = Record<string, string | undefined>;
type Mask = (text: string) => string;

export interface TestName {
  /** What people call it. It does not depend on its file, so it stays the same when that moves. */
  name: string;
  /** The last part of the name: what the source calls the test itself. */
  title: string;
  /** Whatever the report says of where it is: a file, a module, a class or a package. */
  location: string;
}

/** What a `<testsuite>` gives the tests in it. Each text is cut, so that many tests cannot multiply a long one. */
export interface Scope {
  /** The names of the suites, from the outermost one. */
  names: string;
  /** The same without the outermost one, which for most tools is a file or a package. */
  innerNames: string;
  file: string | undefined;
  tool: 'mocha' | 'libtest' | undefined;
}

export function scopeOf(suite: Attributes, outer: Scope | undefined, mask: Mask): Scope {
  const name = fitted(suite.name ?? '', mask);
  const isLibtest = name === 'test' && suite.package === 'test';
  return {
    names: joined(outer?.names, name),
    innerNames: outer ? joined(outer.innerNames, name) : '',
    file: suite.file === undefined ? outer?.file : fitted(suite.file, mask),
    tool: name === 'Mocha Tests' ? 'mocha' : isLibtest ? 'libtest' : undefined,
  };
}

/** Names a `<testcase>`. Each tool means something else by its `classname`. */
export function nameOf(test: Attributes, scope: Scope | undefined, mask: Mask): TestName {
  const [own, classname] = [fitted(test.name ?? '', mask), fitted(test.classname ?? '', mask)];
  const file = test.file === undefined ? scope?.file : fitted(test.file, mask);
  const named = (scopes: string | undefined, title: string, location: string = ''): TestName => ({
    name: joined(scopes, title) || '(no name)',
    title: title.split(' > ').at(-1) ?? '',
    location: file ?? location,
  });
  if (scope?.tool === 'mocha') return named(classname, own);
  // Rust's harness gives a unit test's module, or else the kind of test.
  if (scope?.tool === 'libtest')
    return named('', /^(crate|integration|unknown)$/.test(classname) ? own : `${classname}::${own}`);
  // Node's runner gives every test the class "test", and has a suite for each `describe`. It escapes quotes twice.
  if (classname === 'test')
    return named(scope?.names.replaceAll('&quot;', '"'), own.replaceAll('&quot;', '"'));
  // gotestsum gives a package that does not compile a test with no class.
  if (classname === '' && own === 'TestMain') return named('', own, scope?.names);
  if (classname === own) return named(scope?.innerNames, own);
  // pytest and Surefire put the test's classes after its module or package.
  const parts = /^[\w$.-]+$/.test(classname) ? classname.split('.') : [];
  const classes = parts.slice(parts.findLastIndex((part) => !/^[A-Z]/.test(part)) + 1).join('$');
  return named(joined(scope?.innerNames, classes.replaceAll('$', ' > ')), own, classname);
}

/** Undefined for a tool that lists a test once, however often it ran. Entries that share a name are then several tests. */
export function listingOf(
  { name = '', classname = '' }: Attributes,
  scope: Scope | undefined,
): Listing | undefined {
  if (scope?.tool || classname === 'test' || classname === name || /\.[cm]?[jt]sx?$/.test(classname))
    return undefined;
  if (scope?.names === 'pytest' || name.startsWith('test_')) return 'pytest';
  return classname === scope?.names && /^(Test|Example|Fuzz)\S*$/.test(name) ? 'go' : undefined;
}

/** Node's runner reports a file that loads and holds no test, such as a helper, as a passing test with its path. */
export function isNodeFile({ name = '', classname }: Attributes, scope: Scope | undefined): boolean {
  const isPath = name.startsWith('/') || (!name.includes(' ') && /\/|test/.test(name));
  return classname === 'test' && !scope && isPath && /\.[cm]?[jt]sx?$/.test(name);
}

export function fitted(text: string, mask: Mask): string {
  return oneLine(printable(cut(mask(text).replace(CHECKOUT, ''), MAX_NAME_LENGTH)));
}

export function joined(outer: string | undefined, inner: string | undefined): string {
  const name = outer && inner ? `${outer} > ${inner}` : outer || inner || '';
  // The end of a name tells it from its neighbours.
  return name.length > MAX_NAME_LENGTH
    ? `…${name.slice(1 - MAX_NAME_LENGTH).replace(/^[\udc00-\udfff]/, '')}`
    : name;
}
