import { expect, test } from 'vitest';
import { RunnerSettings } from '../../../shared/schemas/settings.ts';
import { knownCostOf } from '../../../shared/sessions/cost.ts';
import { withChoices } from '../../../supervisor/agents/choose.ts';
import { AGENTS } from '../../../supervisor/agents/registry.ts';

test.for([
  [undefined, undefined, undefined],
  [undefined, 200, 200],
  [10, 200, 10],
  [null, undefined, null],
  [null, 5, 5],
])("a runner's limit of %s and a claim's of %s make %s", ([runner, claim, limit]) => {
  expect(withChoices(RunnerSettings.parse({ maxUsd: runner }), { maxUsd: claim }).maxUsd).toBe(limit);
});

const usage = { input_tokens: 0, output_tokens: 100_000 };

test.for([
  [
    'claude',
    { type: 'assistant', message: { id: 'msg_1', model: 'claude-sonnet-5', usage, content: [] } },
    { type: 'system', subtype: 'compact_boundary' },
  ],
  [
    'codex',
    {
      type: 'token_usage_record',
      payload: { thread_id: 't', response_id: 'r', model: 'gpt-6.2-sol', usage },
    },
    { type: 'response_item', payload: { type: 'web_search_call' } },
  ],
] as const)(
  "work that %s's transcript has no figures for makes its cost a lower bound",
  ([name, reply, work]) => {
    const reader = AGENTS[name].transcripts.newReader();
    reader.add(JSON.stringify(reply));
    expect(reader.digest().costUsd).toBe(1);
    reader.add(JSON.stringify(work));
    expect(reader.digest().costUsd).toBeNull();
    expect(knownCostOf(reader.digest().tokens)).toEqual({ usd: 1, complete: false });
  },
);
