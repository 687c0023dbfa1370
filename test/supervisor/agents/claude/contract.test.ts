import { onTestFinished } from 'vitest';
import { AGENTS } from '../../../../supervisor/agents/registry.ts';
import { API_KEY } from '../../../support/claude-home.ts';
import { call, inTurns, startModel, type ModelReply } from '../../../support/model.ts';
import { ANTHROPIC_ERRORS } from '../../../support/provider-errors.ts';
import { agentContract, type Turn } from '../contract.ts';

agentContract({
  kind: AGENTS.claude,
  credential: API_KEY,
  lastingError: { turn: ANTHROPIC_ERRORS.monthlyCap, words: 'monthly API usage threshold' },
  settings: (baseUrl, credentialFile) => ({ claude: { baseUrl, credentialFile } }),
  async startModel(turns) {
    const model = await startModel(
      Array.isArray(turns)
        ? inTurns(...turns.map(replyOf))
        : async ({ body }) => replyOf(await turns(JSON.stringify(body))),
    );
    onTestFinished(() => model.close());
    return { url: model.url, received: () => JSON.stringify(model.requests) };
  },
});

function replyOf(turn: Turn): ModelReply {
  if ('run' in turn) return call('Bash', { command: turn.run });
  if ('view' in turn) return call('Read', { file_path: turn.view });
  if ('answer' in turn) return call('StructuredOutput', turn.answer);
  return 'say' in turn ? { text: turn.say } : turn;
}
