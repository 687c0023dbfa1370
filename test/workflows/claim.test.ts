import { Context } from '@temporalio/activity';
import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { NotNow } from '../../activities/attempt.ts';
import { failed, SUCCEEDED } from '../../shared/claims/failed.ts';
import { TEST_RUNS } from '../../shared/stages.ts';
import type { PlanOutline } from '../../shared/temporal/contracts.ts';
import { SIGNALS } from '../../shared/temporal/messages.ts';
import { CONTROL_QUEUE, ITEM_WORKFLOW, itemWorkflowId } from '../../shared/temporal/names.ts';
import { ASSIGNMENT, held, inTurn, UNTIL_LOST, useStubClaims } from './stub-claim.ts';
import { FOR_EVER, type Script } from './stubs.ts';

const startClaim = useStubClaims();

const BUILD = ['assign', 'startClaim', 'provision', 'runCommand', 'fixHeads'];
const END = ['tearDown', 'release'];
const BROKEN = failed('broken', 'It broke.');

describe.concurrent('the stages', () => {
  const OF_TWO = { tests: true, otherTests: ['acme/web'], checks: ['unit', 'acme/web:unit'] };

  test("of a merge run each repository's tests at the head and on the base alone", async () => {
    const claim = await startClaim({ plan: OF_TWO, input: { queue: 'merge' } });
    await claim.outcome;
    expect(claim.steps.slice(BUILD.length, -END.length)).toEqual([
      'runTests head 1',
      'runTests base 1',
      'recordTests',
      'runTests acme/web head 1',
      'runTests acme/web base 1',
      'recordTests acme/web',
      'runCheck unit',
      'runCheck acme/web:unit',
    ]);
  });

  test("leave out another repository's checks for a supervisor from before an upgrade", async () => {
    const claim = await startClaim({ plan: OF_TWO, assignment: { protocol: 1 } });
    expect(await claim.outcome).toEqual(SUCCEEDED);
    expect(claim.steps.filter((step) => /runCheck|acme/.test(step))).toEqual(['runCheck unit']);
  });

  test('run in their order, a judge in groups of twelve, and a flaky run of the tests twice', async () => {
    const judges: PlanOutline['judges'] = [
      { name: 'criteria', asks: 25 },
      { name: 'decided', asks: 0 },
      { name: 'review', asks: 'whole change' },
    ];
    const claim = await startClaim({
      plan: { proofs: true, tests: true, judges, checks: ['unit', 'lint'] },
      script: { 'runTests base 1': () => ({ ...SUCCEEDED, runAgain: true }) },
    });

    expect(await claim.outcome).toEqual(SUCCEEDED);
    expect(claim.steps).toEqual([
      ...BUILD,
      'recordProofs',
      'runTests head 1',
      'runTests base 1',
      'runTests base 2',
      'runTests base tests on head 1',
      'runTests head tests on base 1',
      'recordTests',
      'judgeGroup criteria 0-12 1',
      'judgeGroup criteria 12-24 1',
      'judgeGroup criteria 24-25 1',
      'concludeJudge criteria',
      'concludeJudge decided',
      'judgeGroup review 0-0 1',
      'concludeJudge review',
      'runCheck unit',
      'runCheck lint',
      ...END,
    ]);
    expect(claim.given('startClaim')).toEqual([ASSIGNMENT]);
  });

  test('leave out the command where no agent is to run', async () => {
    const claim = await startClaim({
      input: { queue: 'amend' },
      script: { startClaim: () => ({ ...SUCCEEDED, runsAgent: false }) },
    });
    expect(await claim.outcome).toEqual(SUCCEEDED);
    expect(claim.steps).toEqual(['assign', 'startClaim', 'provision', 'fixHeads', ...END]);
  });

  test("ask as many of a judge's groups at once as the host allows, and after a failure no more", async ({
    expect,
  }) => {
    const [first, second, third] = [held(), held(BROKEN), held()];
    const claim = await startClaim({
      plan: { judges: [{ name: 'j', asks: 48 }], checks: ['unit'] },
      assignment: { judgeConcurrency: 2 },
      script: { 'judgeGroup j 0-12 1': first, 'judgeGroup j 12-24 1': second, 'judgeGroup j 24-36 1': third },
    });

    await Promise.all([claim.reached('judgeGroup j 0-12 1'), claim.reached('judgeGroup j 12-24 1')]);
    expect(await atWork(claim)).toBe(2);
    first.open();
    await claim.reached('judgeGroup j 24-36 1');
    second.open();
    await expect.poll(() => atWork(claim)).toBe(1);
    third.open();

    expect(await claim.outcome).toEqual(BROKEN);
    expect(claim.steps.slice(BUILD.length + 2)).toEqual(['judgeGroup j 24-36 1', ...END]);
  });

  test('run the checks that ask for it beside the judge and the other checks, as many as the host allows', async () => {
    const [judge, one, free] = [held(), held(), held()];
    const claim = await startClaim({
      plan: {
        judges: [{ name: 'j', asks: 1 }],
        checks: ['free', 'one', 'later', 'two'],
        parallelChecks: ['free', 'later'],
      },
      assignment: { checkConcurrency: 2 },
      script: { judgeGroup: judge, 'runCheck one': one, 'runCheck free': free },
    });

    await Promise.all(['judgeGroup j 0-1 1', 'runCheck one', 'runCheck free'].map(claim.reached));
    expect(await atWork(claim)).toBe(3);
    free.open();
    await claim.reached('runCheck later');
    one.open();
    await claim.reached('runCheck two');
    judge.open();

    expect(await claim.outcome).toEqual(SUCCEEDED);
    expect(claim.steps.slice(BUILD.length + 3)).toEqual([
      'runCheck later',
      'runCheck two',
      'concludeJudge j',
      ...END,
    ]);
  });

  test("show in Temporal's query, attributes and details", async () => {
    const check = held(BROKEN);
    const claim = await startClaim({
      plan: { checks: ['unit'] },
      script: { provision: () => ({ ...SUCCEEDED, snapshot: 'used `abc`' }), runCheck: check },
    });
    const attributes = async () => (await claim.handle.describe()).searchAttributes;

    await claim.reached('runCheck unit');
    expect(await claim.status()).toEqual({ stage: 'check unit', host: 'host-1' });
    expect(await attributes()).toMatchObject({ Stage: ['check'], Host: ['host-1'] });
    check.open();
    await claim.outcome;

    expect(await claim.status()).toEqual({ stage: 'ended', host: 'host-1' });
    expect(await attributes()).toMatchObject({ Stage: ['ended'], Outcome: ['broken'] });
    expect(await claim.handle.query('__temporal_workflow_metadata')).toMatchObject({
      currentDetails: expect.stringContaining(
        "- Outcome: `broken`\n- Host: `host-1`\n- Snapshot (provision): `used 'abc'`",
      ),
    });
  });

  async function atWork({ handle }: Awaited<ReturnType<typeof startClaim>>) {
    return (await handle.describe()).raw.pendingActivities!.length;
  }
});

describe.concurrent('a claim that has not started', () => {
  test('is cancelled with no tear-down while it waits for a runner', async () => {
    const claim = await startClaim({ input: { factoryQueue: 'no runner' } });
    expect(await claim.status()).toEqual({ stage: 'assign' });
    await claim.handle.cancel();

    expect(await claim.outcome).toBe('CANCELLED');
    expect([claim.steps, claim.given('release')]).toEqual([['release'], [{ status: 'cancelled' }]]);
  });

  test('gives its slot back when it is requeued, and asks for a runner again half a minute later', async () => {
    const starts = inTurn({ status: 'requeue', code: 'forge_away' }, { ...SUCCEEDED, runsAgent: true });
    const claim = await startClaim({ script: { startClaim: starts } });
    await vi.waitFor(async () => expect(await claim.timers('Wait after')).toEqual([30_000]), 200_000);
    await claim.skip('Wait after forge_away');

    expect(await claim.outcome).toEqual(SUCCEEDED);
    expect(claim.steps).toEqual(['assign', 'startClaim', 'tearDown', ...BUILD, ...END]);
    expect(claim.given('tearDown')).toMatchObject([{ code: 'forge_away' }, SUCCEEDED]);
  });

  test('is not torn down again when it is cancelled after a requeue', async ({ expect }) => {
    const claim = await startClaim({ script: { startClaim: () => ({ status: 'requeue', code: 'busy' }) } });
    await expect.poll(() => claim.timers('Wait after')).toHaveLength(1);
    await claim.handle.cancel();

    expect(await claim.outcome).toBe('CANCELLED');
    expect(claim.steps).toEqual(['assign', 'startClaim', ...END]);
  });
});

describe.concurrent('an error of the machinery', () => {
  const errors = (count: number) => Array.from({ length: count }, (_, at) => new Error(`Error ${at + 1}`));

  test.for(['startClaim', 'provision', 'fixHeads', 'concludeJudge j'])(
    'in %s is retried with back-off, and the sixth ends the claim',
    async (step) => {
      const plan = { judges: [{ name: 'j', asks: 0 }], checks: ['unit'] };
      const claim = await startClaim({ plan, script: { [step]: inTurn(...errors(7)) } });
      await claim.skip('Back off');

      expect(await claim.outcome).toEqual(failed('machinery_failed', 'Error 6'));
      expect(claim.steps.slice(claim.steps.indexOf(step))).toEqual([...Array(6).fill(step), ...END]);
      expect(await claim.timers('Back off')).toEqual([1000, 2000, 4000, 8000, 16_000]);
    },
  );

  test('counts for its own step alone, and attaching again does not count', async () => {
    const claim = await startClaim({
      script: { provision: inTurn(...errors(5), new NotNow('Restarting')), runCommand: inTurn(...errors(1)) },
    });
    await claim.skip('Back off');

    expect(await claim.outcome).toEqual(SUCCEEDED);
    expect(await claim.timers('Back off')).toEqual([1000, 2000, 4000, 8000, 16_000, 1000]);
  });

  test('in tear-down and in the release changes no outcome', async () => {
    const claim = await startClaim({
      script: { tearDown: inTurn(...errors(7)), release: inTurn(...errors(1), { wasCancelled: false }) },
    });
    await claim.skip('Back off');

    expect(await claim.outcome).toEqual(SUCCEEDED);
    expect(claim.given('release')).toEqual([SUCCEEDED, SUCCEEDED]);
  });

  test("in the workflow's own code ends the claim, and does not leave it stuck", async () => {
    const claim = await startClaim({ script: { fixHeads: () => ({}) } });
    expect(await claim.outcome).toMatchObject({ code: 'machinery_failed' });
    expect(claim.steps).toEqual([...BUILD, ...END]);
  });
});

test.concurrent('a cancel that only the store knows of wins over a success', async () => {
  const claim = await startClaim({ script: { release: () => ({ wasCancelled: true }) } });
  expect(await claim.outcome).toEqual({ status: 'cancelled' });
});

const EVENTS = ['cancel', 'key expiry', 'time limit', 'host loss', 'amend'] as const;
type Event = (typeof EVENTS)[number];

/** A claim that is held `at` one of its steps while the `events` arrive. Left alone, it would fail at `fails`. */
interface Story {
  proofs: boolean;
  tests: boolean;
  judge: boolean;
  fails?: string | undefined;
  at: string;
  events: Event[];
}

const isOnHost = (step: string) => !/^(assign|startClaim|fixHeads|concludeJudge|release)/.test(step);

/** The steps up to tear-down, if nothing came between. */
function stepsOf({ proofs, tests, judge, fails }: Omit<Story, 'at' | 'events'>) {
  const steps = [
    ...BUILD,
    ...(proofs ? ['recordProofs'] : []),
    ...(tests ? [...TEST_RUNS.map((name) => `runTests ${name} 1`), 'recordTests'] : []),
    ...(judge ? ['judgeGroup j 0-1 1', 'concludeJudge j'] : []),
    'runCheck unit',
  ];
  return fails ? steps.slice(0, steps.indexOf(fails) + 1) : steps;
}

/** The rules: the first event that ends the claim gives its outcome, and a lost host gets no more steps. */
function expectedOf(story: Story) {
  const { at, events, fails } = story;
  const planned = stepsOf(story);
  const isOver = END.includes(at);
  const ending = isOver
    ? undefined
    : events.find((one) => one === 'cancel' || one === 'key expiry' || (one === 'host loss' && isOnHost(at)));
  const seen = ending ? events.slice(0, events.indexOf(ending) + 1) : events;
  const isLost = !isOver && seen.includes('host loss');
  const isStopped = at === 'runCommand' && seen.includes('time limit');

  const steps = ending || isLost || isStopped ? planned.slice(0, planned.indexOf(at) + 1) : planned;
  const endings = {
    cancelled: ending === 'cancel',
    key_expired: ending === 'key expiry',
    host_lost: isLost && (isOnHost(at) || fails !== at),
    time_limit: isStopped,
    broken: fails !== undefined,
    succeeded: true,
  };
  return {
    steps: [...steps, ...(isStopped ? ['stopCommand'] : []), ...(isLost ? ['release'] : END)],
    ending: Object.entries(endings).find(([, holds]) => holds)![0],
    isTornDown: !isLost,
    isCutShort: ending !== undefined,
  };
}

/** Tells the story, and returns what happened beside what should have. */
async function tell(story: Story) {
  const { at, events, fails, proofs, tests, judge } = story;
  const { steps, ending, isTornDown, isCutShort } = expectedOf(story);
  const plan = { proofs, tests, judges: judge ? [{ name: 'j', asks: 1 }] : [], checks: ['unit'] };
  const answers: Record<string, unknown> = {
    startClaim: { ...SUCCEEDED, runsAgent: true },
    fixHeads: plan,
    stopCommand: failed('time_limit', 'It took too long.'),
    release: { wasCancelled: events.includes('cancel') },
    ...(fails && { [fails]: BROKEN }),
  };
  // Whatever step an event leads to is held too, so that the next event finds the claim there.
  const waits = Object.fromEntries([at, 'stopCommand', ...END].map((step) => [step, held(answers[step])]));
  const script: Script = {
    ...Object.fromEntries(Object.entries(answers).map(([step, answer]) => [step, () => answer])),
    ...(at === 'release' ? { release: waits.release! } : waits),
    ...(isCutShort && { [at]: () => FOR_EVER }),
    advanceItem: () => (claim.steps.includes('release') ? null : claim.input),
  };
  const claim = await startClaim({ script });
  const item = { factory: claim.input.factory, item: 1 };
  const send: Record<Event, () => Promise<unknown>> = {
    cancel: () => claim.handle.cancel(),
    'key expiry': () => claim.skip('The item key expires'),
    'time limit': () => claim.skip("The command's time limit"),
    'host loss': () => claim.silence(UNTIL_LOST),
    amend: async () => {
      await claim.client.workflow.signalWithStart(ITEM_WORKFLOW, {
        workflowId: itemWorkflowId(item),
        taskQueue: CONTROL_QUEUE,
        args: [item, { isUrgent: true, requests: [], cancels: [] }],
        signal: SIGNALS.amendRequested,
        signalArgs: [{ reason: 'Round the total' }],
      });
      await claim.reached('advanceItem');
    },
  };

  const ownSteps = () =>
    claim.steps.filter((step) => !/^(advanceItem|storeRequests|publishEvidence)/.test(step));

  await claim.reached(at);
  for (const [index, event] of events.entries()) {
    await send[event]();
    await claim.status();
    const sofar = expectedOf({ ...story, events: events.slice(0, index + 1) });
    const ledTo = sofar.steps.findIndex((step) =>
      sofar.isCutShort ? END.includes(step) : step === 'stopCommand',
    );
    await claim.until(() => ownSteps().length > ledTo);
  }
  for (const wait of Object.values(waits)) wait.open();

  const nameOf = (outcome: unknown) => {
    const { code, status } = outcome as { code?: string; status: string };
    return code ?? status ?? outcome;
  };
  return [
    {
      result: nameOf(await claim.outcome),
      steps: ownSteps(),
      tornDownAs: claim.given('tearDown').map(nameOf),
      releasedAs: claim.given('release').map(nameOf),
    },
    {
      result: events.includes('cancel') ? 'CANCELLED' : ending,
      steps,
      tornDownAs: isTornDown ? [ending] : [],
      releasedAs: [ending],
    },
  ];
}

function ordersOf<Item>(items: readonly Item[]): Item[][] {
  if (items.length === 0) return [[]];
  return items.flatMap((first) =>
    ordersOf(items.filter((one) => one !== first)).map((rest) => [first, ...rest]),
  );
}

describe.concurrent(
  'a claim starts no step twice or after its end, is torn down, and is released once and last',
  () => {
    const inCommand = { proofs: false, tests: false, judge: false, at: 'runCommand' };

    // An event that ends the claim cancels the command's timer, so the time limit matters only before them all.
    const endings = ['cancel', 'key expiry', 'host loss'] as const;
    const orders: Event[][] = [
      ...ordersOf<Event>([...endings, 'amend']),
      ...ordersOf<Event>(endings).map((rest): Event[] => ['time limit', ...rest]),
      ['amend', 'time limit'],
    ];

    test.for(orders.map((events) => ({ ...inCommand, events })))(
      'when its command meets $events',
      async (story) => {
        const [happened, expected] = await tell(story);
        expect(happened).toEqual(expected);
      },
    );

    const stories = fc
      .record({ proofs: fc.boolean(), tests: fc.boolean(), judge: fc.boolean() })
      .chain((plan) => {
        const fallible = stepsOf(plan).filter((step) => step === 'startClaim' || isOnHost(step));
        return fc
          .option(fc.constantFrom(...fallible), { nil: undefined, freq: 2 })
          .map((fails) => ({ ...plan, fails }));
      })
      .chain((plan) =>
        fc
          .tuple(
            fc.constantFrom(...stepsOf(plan).slice(1), ...END),
            fc.shuffledSubarray([...EVENTS], { maxLength: 3 }),
          )
          // The command's timer cannot end before it has begun.
          .filter(([at, events]) => !(BUILD.slice(0, 3).includes(at) && events.includes('time limit')))
          .map(([at, events]): Story => ({ ...plan, at, events })),
      );

    test.for(fc.sample(fc.noBias(stories), { seed: 1, numRuns: 30 }))(
      'when it meets $events at $at, and would fail at $fails',
      async (story) => {
        const [happened, expected] = await tell(story);
        expect(happened).toEqual(expected);
      },
    );
  },
);

describe.concurrent('its turn', () => {
  const keyOf = () => Context.current().info.priority?.priorityKey;

  test('a held claim asks for no runner, and one whose priority changes asks again', async () => {
    const keys: unknown[] = [];
    const assign = () => (keys.push(keyOf()) === 1 ? FOR_EVER : ASSIGNMENT);
    const claim = await startClaim({
      input: { turn: { priorityKey: 5, heldFor: 'Item 3.' } },
      script: { assign },
    });
    expect([await claim.status(), claim.steps]).toEqual([{ stage: 'held' }, []]);
    await claim.handle.signal('turnChanged', { priorityKey: 5 });
    await claim.reached('assign');
    for (const priorityKey of [5, 1]) await claim.handle.signal('turnChanged', { priorityKey });
    expect([await claim.outcome, keys]).toEqual([SUCCEEDED, [5, 1]]);
  });

  test('a claim that is held as it starts gives its slot back, and can be cancelled', async () => {
    const claim = await startClaim({ script: { startClaim: () => ({ status: 'requeue', code: 'held' }) } });
    await claim.reached('tearDown');
    await claim.handle.signal('turnChanged', { priorityKey: 3, heldFor: 'The budget.' });
    await vi.waitFor(async () => expect((await claim.status()).stage).toBe('held'), 200_000);
    await claim.handle.cancel();
    expect([await claim.outcome, claim.steps]).toEqual(['CANCELLED', ['assign', 'startClaim', ...END]]);
  });
});
