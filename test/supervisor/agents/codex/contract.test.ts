import { AGENTS } from '../../../../supervisor/agents/registry.ts';
import { fetchedCodex } from '../../../support/codex.ts';
import {
  OPENAI_KEY,
  shellCall,
  startOpenAiModel,
  useTools,
  type OpenAiReply,
} from '../../../support/openai-model.ts';
import { OPENAI_ERRORS } from '../../../support/provider-errors.ts';
import { agentContract, type Turn } from '../contract.ts';

const executable = await fetchedCodex();

agentContract({
  kind: AGENTS.codex,
  credential: OPENAI_KEY,
  lastingError: { turn: OPENAI_ERRORS.tooLarge, words: 'Limit 30000, Requested 40000' },
  settings: (baseUrl, credentialFile) => ({ codex: { baseUrl, credentialFile, executable } }),
  async startModel(turns) {
    const model = await startOpenAiModel(
      Array.isArray(turns)
        ? turns.map(replyOf)
        : async ({ body }) => replyOf(await turns(JSON.stringify(body))),
    );
    return { url: model.url, received: () => JSON.stringify(model.requests) };
  },
});

function replyOf(turn: Turn): OpenAiReply {
  if ('run' in turn) return useTools(shellCall(turn.run));
  if ('view' in turn)
    return { script: `image(await tools.view_image(${JSON.stringify({ path: turn.view })}));` };
  if ('answer' in turn) return { text: JSON.stringify(turn.answer) };
  return 'say' in turn ? { text: turn.say } : turn;
}
