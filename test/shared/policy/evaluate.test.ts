import { describe, expect, test } from 'vitest';
import { hostChecksToRun } from '../../../shared/policy/evaluate.ts';
import { Facts, type ResultFact } from '../../../shared/schemas/facts.ts';
import { evidenceOf, type GivenFacts, policyOf, statesOf, validators } from '../../support/policy.ts';

type Keys = Record<string, unknown>;

const ci = { run: { where: 'ci', emit: 'e' } };
const host = (emit = 'e') => ({ run: { where: 'host', emit, command: 'make' } });
const video = { artifact: { kind: 'video', for: 'AC-1' } };
const ranMake: GivenFacts = { commands: [{ command: 'make', status: 'ok' }] };
const rowOf = (keys: Keys, facts: GivenFacts = {}) => evidenceOf(validators({ a: keys }), facts).rows[0];

/** Results of the name `e` from a list such as `ci fail, old person pass`. */
function results(list: string): ResultFact[] {
  return list.split(', ').map((entry) => {
    const [recorder, result] = entry.split(' ').slice(-2);
    return { name: 'e', recorder, result, current: !entry.startsWith('old') } as ResultFact;
  });
}

describe('scope', () => {
  const both = { paths: ['a/*', 'b/*'], repositories: ['acme/web', 'acme/app'] };

  test.each<[Keys, GivenFacts, boolean]>([
    [both, { changedPaths: ['x', 'b/1'], repositories: ['acme/api', 'acme/app'] }, true],
    [both, { changedPaths: ['b/1'], repositories: ['acme/api'] }, false],
    [both, { changedPaths: ['x'], repositories: ['acme/app'] }, false],
    [{ 'issue.labels': ['ui', 'api'] }, { issue: { labels: ['x', 'api'] } }, true],
    [{ 'issue.labels': ['ui'] }, { issue: null }, false],
    [{ 'issue.type': 'bug' }, { issue: null }, false],
    [{ 'issue.type': 'bug' }, { issue: { type: null } }, false],
  ])('when %j and %j, a row is rendered: %s', (when, facts, rendered) => {
    expect(rowOf({ when }, facts) !== undefined).toBe(rendered);
  });

  test('an unlinked repository is named in the error row, and the file still loads', () => {
    const files = validators({ a: { when: { repositories: ['acme/web', 'acme/gone'] } } });
    expect(
      evidenceOf(files, { repositories: ['acme/web'], linkedRepositories: ['Acme/Web'] }).rows,
    ).toMatchObject([
      { id: 'policy:error', reason: expect.stringMatching(/a\.yaml.*"acme\/gone"$/) },
      { id: 'a' },
    ]);
  });
});

describe('requirements', () => {
  test('a row carries its sentence, name and level, and a pass from a transcript is marked', () => {
    expect(rowOf({ name: 'Make', level: 'info' }, ranMake)).toEqual({
      id: 'a',
      state: 'pass',
      level: 'info',
      text: 'It holds',
      name: 'Make',
      reportedByBuild: true,
    });
  });

  test.each([
    ['vitest', 'error', 'vitest run', 'error', 'pass'],
    ['vitest', 'error', 'vitest run', 'ok', 'fail'],
    ['vitest', 'error', 'vitest run', 'rejected', 'fail'],
    ['vitest', 'ok', 'vitest --version', 'ok', 'fail'],
    ['npm publish', 'ok', 'npm publish --dry-run', 'ok', 'fail'],
    ['vitest', 'ok', 'node --version && vitest', 'ok', 'pass'],
    ['vitest run', 'ok', 'vitest', 'ok', 'fail'],
    ['cd web && CI=1 npx vitest "run"', 'ok', 'vitest run', 'ok', 'pass'],
    ['yarn lint && yarn test', 'ok', 'yarn lint', 'ok', 'fail'],
    ['yarn lint && yarn test', 'ok', 'npm run lint; npm test', 'ok', 'pass'],
    ['test -f a', 'ok', 'yarn test -f a', 'ok', 'fail'],
  ] as const)(
    'session.ran %j with status %s, on %j (%s), is a %s',
    (command, status, typed, ended, state) => {
      const facts = { commands: [{ command: typed, status: ended }] };
      expect(rowOf({ require: { 'session.ran': { command, status } } }, facts)?.state).toBe(state);
    },
  );

  test('a failing session.ran tells a failed run from none', () => {
    expect(rowOf({})?.reason).toBe('No session ran "make".');
    expect(rowOf({}, { commands: [{ command: 'make', status: 'error' }] })?.reason).toContain(
      'A session ran "make"',
    );
  });

  test.each([
    ['live', 'waiting'],
    ['ended', 'fail'],
    ['never', 'fail'],
  ] as const)('with nothing found and the claim %s, each requirement is %s', (claim, state) => {
    const files = validators({
      a: {},
      b: { require: video },
      c: ci,
      d: { require: { emitted: 'e' } },
      e: { require: { validator: 'a' } },
    });
    expect(statesOf(files, { claim })).toEqual({ a: state, b: state, c: state, d: state, e: state });
  });

  test('a validator requirement takes on a pass with its mark, and is not checkable on one with no row', () => {
    const files = validators({
      a: { require: { validator: 'x' } },
      b: { require: { validator: 'y' } },
      c: { require: { validator: 'z' } },
      x: {},
      y: { when: { paths: ['none'] } },
      z: { kind: 'signal' },
    });
    expect(statesOf(files, ranMake)).toEqual({
      a: 'pass',
      b: 'not_checkable',
      c: 'not_checkable',
      x: 'pass',
    });
    expect(evidenceOf(files, ranMake).rows[0]?.reportedByBuild).toBe(true);
  });

  test('validators that each name the next one many times are evaluated once each', () => {
    const link = (index: number) => ({
      require: { any: Array.from({ length: 9 }, () => ({ validator: `v${index + 1}` })) },
    });
    const chain = Object.fromEntries(Array.from({ length: 19 }, (_, index) => [`v${index}`, link(index)]));
    expect(statesOf(validators({ ...chain, v19: {} }), ranMake)['v0']).toBe('pass');
  });

  test.each<[GivenFacts['artifacts'], string]>([
    [[{ kind: 'screenshot', for: 'AC-1' }], 'of another kind: screenshot'],
    [[{ kind: 'video', for: 'AC-10' }, { kind: 'video' }], 'No video artifact is attached for AC-1.'],
    [[{ kind: 'video', for: 'AC-1', current: false }], 'out of date'],
  ])('the artifacts %j do not satisfy a video for AC-1', (artifacts, reason) => {
    expect(rowOf({ require: video }, { artifacts })).toMatchObject({
      state: 'fail',
      reason: expect.stringContaining(reason),
    });
  });

  test('any prefers waiting to not checkable, and that to a fail, and gives every reason', () => {
    const require = { any: [video, { 'session.ran': { command: 'make' } }] };
    expect(rowOf({ require }, { commands: null, claim: 'live' })?.state).toBe('waiting');
    expect(rowOf({ require }, { commands: null })?.state).toBe('not_checkable');
    expect(rowOf({ require })).toMatchObject({
      state: 'fail',
      reason: expect.stringMatching(/No video.*No session/),
    });
  });

  test("any is not marked as the build's when another alternative passes without it", () => {
    const require = { any: [{ 'session.ran': { command: 'make' } }, video] };
    const row = rowOf(
      { require },
      { ...ranMake, artifacts: [{ kind: 'video', for: 'AC-1', recorder: 'ci' }] },
    );
    expect([row?.state, row?.reportedByBuild]).toEqual(['pass', undefined]);
  });

  test('sessions that are recorded in part pass only a rule whose command is in that part', () => {
    const part = { sessionsIncomplete: 'A line is too long.' };
    const failed = { state: 'fail', reason: expect.stringContaining('A line is too long.') };
    const require = { 'session.ran': { command: 'make' } };
    const reads = { ...host(), needs: ['commands'] };

    expect(rowOf({ require }, { ...part, ...ranMake })?.state).toBe('pass');
    expect(rowOf({ require }, part)).toMatchObject(failed);
    expect(rowOf({ require, needs: ['commands'] }, { ...part, commands: null })).toMatchObject(failed);
    expect(rowOf(reads, { ...part, results: results('runner pass') })).toMatchObject(failed);
    expect(rowOf(host(), { ...part, results: results('runner pass') })?.state).toBe('pass');
  });

  test("a missing need makes a recorded check not checkable, but hides no person's fail", () => {
    const keys = { ...host(), needs: ['commands'] };
    expect(rowOf(keys, { commands: null, results: results('runner fail') })?.state).toBe('not_checkable');
    expect(rowOf(keys, { commands: null, results: results('person fail') })?.state).toBe('fail');
    expect(rowOf(keys, { results: results('runner pass') })).toMatchObject({
      state: 'pass',
      reportedByBuild: true,
    });
  });
});

describe('which result counts', () => {
  test.each([
    ['ci pass, item fail', 'fail', 'fail'],
    ['item fail, item pass', 'pass', 'fail'],
    ['ci fail, item fail, item pass', 'fail', 'fail'],
    ['old ci fail, item pass', 'pass', 'fail'],
    ['runner fail, item pass', 'fail', 'fail'],
    ['runner pass, item fail', 'fail', 'pass'],
    ['runner pass, ci fail', 'fail', 'pass'],
    ['runner pass, old runner fail', 'pass', 'pass'],
    ['person pass', 'pass', 'fail'],
    ['runner fail, person pass', 'pass', 'fail'],
    ['old person fail, runner pass, ci pass', 'fail', 'fail'],
    ['runner pass, person fail, person pass', 'pass', 'pass'],
    ['runner pass, person fail, old person pass', 'pass', 'pass'],
    ['old person fail, old person pass', 'fail', 'fail'],
  ])('after %s, an emitted requirement is a %s and the host check a %s', (list, emitted, declaring) => {
    const files = validators({ a: { require: { emitted: 'e' } }, b: host() });
    expect(statesOf(files, { results: results(list) })).toEqual({ a: emitted, b: declaring });
  });

  test('an earlier result is out of date, which waits while a claim is live', () => {
    const reason = expect.stringContaining('out of date');
    expect(rowOf(ci, { results: results('old ci pass') })).toMatchObject({ state: 'fail', reason });
    expect(rowOf(host(), { results: results('old runner fail'), claim: 'live' })).toMatchObject({
      state: 'waiting',
      reason,
    });
  });

  test("only an item key's pass is marked as reported by the build", () => {
    const policy = validators({ a: { require: { emitted: 'e' } }, b: { ...ci, level: 'off' } });
    const markOf = (list: string) => evidenceOf(policy, { results: results(list) }).rows[0]?.reportedByBuild;
    expect([markOf('item pass'), markOf('ci pass')]).toEqual([true, undefined]);
  });

  test.each([
    ['item pass', 'fail'],
    ['ci pass, item fail', 'fail'],
    ['old ci pass, item pass', 'fail'],
    ['item pass, person pass', 'pass'],
  ])('after %s, a check in CI is a %s', (list, state) => {
    expect(rowOf(ci, { results: results(list) })?.state).toBe(state);
  });

  test('a failing row carries the reason, code, log and items of its result', () => {
    const detail = {
      reason: 'One item failed.',
      code: 'item_failed',
      log: 'checks/e.log',
      items: [{ id: 'x', result: 'fail' as const }],
    };
    expect(rowOf(host(), { results: [{ ...results('runner fail')[0]!, ...detail }] })).toMatchObject(detail);
  });
});

describe('rows of the engine', () => {
  test('one error row names the first problem and counts the rest', () => {
    const files = { ...validators({ b: { level: 'x' }, a: { kind: 'x', name: [] }, ok: {} }) };
    expect(evidenceOf(files).rows).toMatchObject([
      {
        id: 'policy:error',
        level: 'warn',
        reason: expect.stringMatching(/^\S+\/a\.yaml:2: kind: .* \(and 2 more\)$/),
      },
      { id: 'ok' },
    ]);
  });

  test('each declared proof has a row', () => {
    const { rows, verdict } = evidenceOf(
      {},
      {
        criteria: [
          { id: 'A', text: 'a', proof: 'video' },
          { id: 'B', text: 'b', proof: 'test' },
          { id: 'C', text: 'c' },
        ],
        artifacts: [{ kind: 'video', for: 'A', recorder: 'item' }],
      },
    );
    expect(rows).toMatchObject([
      { id: 'proof:A', state: 'pass', level: 'warn', reportedByBuild: true },
      { id: 'proof:B', state: 'fail', level: 'warn' },
    ]);
    expect(verdict).toBe('flag');
  });

  test('a failing row outweighs a waiting one, and an info row never waits', () => {
    expect(
      evidenceOf(validators({ a: {}, b: ci }), { claim: 'live', results: results('ci fail') }).verdict,
    ).toBe('flag');
    expect(evidenceOf(validators({ a: { level: 'info' } }), { claim: 'live' }).verdict).toBe('pass');
  });
});

test('a runner runs the host checks that render, and those whose result a rendered check reads', () => {
  const files = validators({
    ci,
    judge: { run: { where: 'host', emit: 'j', judge: { brief: 'b.md' } } },
    needed: { ...host('n'), level: 'off' },
    reader: { require: { any: [{ emitted: 'n' }, { validator: 'skipped' }] } },
    rendered: host('r'),
    silent: { level: 'off', require: { emitted: 's' } },
    skipped: { ...host('s'), when: { paths: ['none'] } },
  });
  expect(hostChecksToRun(policyOf(files), Facts.parse({})).map(({ id }) => id)).toEqual([
    'judge',
    'needed',
    'rendered',
  ]);
});
