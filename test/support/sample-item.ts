import fc from 'fast-check';
import type { Item } from '../../shared/schemas/items.ts';

export function itemWith(parts: Partial<Item>): Item {
  return {
    item: 7,
    title: 'Add a cart',
    repository: 'acme/web',
    state: 'open',
    verdict: 'pass',
    priority: 'normal',
    createdAt: '2026-01-01T00:00:00.000Z',
    rows: [],
    factory: 'acme',
    body: '',
    criteria: [],
    criteriaByAgent: false,
    pullRequests: [],
    claims: [],
    artifacts: [],
    findings: [],
    sessions: [],
    judging: { runs: 0, tokens: {}, cost: { usd: 0, complete: true } },
    cost: { usd: 0, complete: true },
    ...parts,
  };
}

/** An item with one of everything. With `text`, every field that a user can write holds it. */
export function fullItem(text?: string): Item {
  const said = (usual: string) => text ?? usual;
  return itemWith({
    title: said('Add a cart'),
    verdict: 'flag',
    rows: [
      { id: 'e2e', state: 'pass', level: 'warn', text: said('The browser tests ran'), reportedByBuild: true },
      {
        id: 'docs',
        state: 'not_checkable',
        level: 'info',
        text: 'The docs built',
        reason: said('No commands.'),
      },
      {
        id: 'unit-tests',
        state: 'fail',
        level: 'warn',
        name: said('Unit'),
        text: said('The unit tests pass'),
        reason: said('The command exited with status 1.'),
        code: 'exit_status',
        log: 'checks/unit-tests.log',
        items: [
          { id: 'adds', result: 'pass' },
          {
            id: said('sums'),
            result: 'fail',
            title: said('Sums prices'),
            reason: said('Got 3.'),
            tests: [said('cart.test.ts')],
          },
        ],
      },
    ],
    criteria: [{ id: 'AC-1', text: said('The total is shown'), proof: 'video' }],
    criteriaByAgent: true,
    pullRequests: [
      {
        repository: 'acme/web',
        number: 3,
        branch: said('outerlayer/acme/7'),
        base: 'main',
        head: 'ab12'.repeat(10),
        state: 'open',
        title: 'Cart',
      },
    ],
    claims: (['failed', 'succeeded'] as const).map((status) => ({
      id: status,
      item: 7,
      queue: 'build',
      status,
      reason: said(status === 'failed' ? 'The host was lost.' : 'Checks that do not pass: docs, unit-tests'),
      ranAgent: true,
      requestedBy: 'owner',
      workflowId: status,
      createdAt: '2026-01-01T00:00:00.000Z',
      stages: [],
    })),
    artifacts: [
      {
        id: 'a',
        name: said('cart.webm'),
        kind: 'video',
        mediaType: 'video/webm',
        bytes: 2048,
        for: 'AC-1',
        caption: said('The cart'),
        recorder: 'item',
        current: false,
      },
    ],
    findings: [
      {
        title: said('Rounding'),
        severity: said('low'),
        file: said('cart.ts'),
        line: 4,
        detail: said('Use cents.'),
        recorder: 'runner',
      },
    ],
  });
}

const PIECES = [
  ...'` `` ``` * ** _ ~~ # - + = --- > | :-: \\ ! [ ] ( ) [x] [^1] [a](b) 1. 2) : . a é 😀 $x$'.split(' '),
  ...'<b> <!-- --> &amp; &#64; @name a@b.co #1 GH-1 http://a.example www.a.example :smile:'.split(' '),
  ...' , ,    ,\n,\n\n,\r,\t,\0,\x1b[2J,\x9b,\u202e,\u2028,\u00a0'.split(','),
];

/** Text that is not blank, made of what Markdown, HTML, GitHub or a terminal would act on. */
export const awkwardText = fc
  .string({ unit: fc.constantFrom(...PIECES), minLength: 1, maxLength: 8 })
  .filter((text) => text.trim() !== '');
