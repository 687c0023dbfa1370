import type { RunnerSettings } from '../../../shared/schemas/settings.ts';
import { MODEL_PLACEHOLDER, MODEL_PREFIX } from '../../gateway/addresses.ts';
import { jsonUsageReader } from '../../gateway/model/events.ts';
import type { ModelRoute } from '../../gateway/model/route.ts';
import type { Sandbox } from '../../sandboxes/sandbox.ts';
import {
  nameOfCredential,
  orRefuse,
  readKey,
  untilWritten,
  type CredentialFile,
} from '../credential-file.ts';
import { inspectRequest, PATHS } from './requests.ts';
import { OpenAiUsage } from './usage.ts';

type CodexSettings = Pick<RunnerSettings, 'codex'>;

const PREFIX = `${MODEL_PREFIX}/openai/v1`;

/** `OpenAI-Organization` and `OpenAI-Project` are left out, since they would let a sandbox choose who pays. */
const REQUEST_HEADERS =
  /^(accept|content-type|user-agent|originator|openai-beta|(session|thread|x-client-request)-id|x-openai-(subagent|internal-codex-.*)|x-(codex|stainless)-.*)$/;
const REPLY_HEADERS =
  /^(content-type|retry-after(-ms)?|openai-model|x-(request-id|should-retry|reasoning-included|codex-turn-state|ratelimit-.*))$/;

/** OpenAI's own API, or any server that speaks its Responses API or Chat Completions. */
export function openAiRoute(settings: CodexSettings): ModelRoute {
  const file = fileOf(settings);
  return {
    prefix: PREFIX,
    baseUrl: settings.codex.baseUrl,
    setting: 'codex.baseUrl',
    credential: nameOfCredential(file),
    serves: (path) => Object.values(PATHS).includes(path),
    requestHeaders: REQUEST_HEADERS,
    replyHeaders: REPLY_HEADERS,
    inspect: inspectRequest,
    async authorize({ headers }) {
      await untilWritten(file);
      return { ...headers, authorization: `Bearer ${orRefuse(readKey(file))}` };
    },
    refusesCredential: (status) => status === 401,
    renewCredential: () => false,
    cutsBusyReply: true,
    readUsage: (headers) => jsonUsageReader(headers, new OpenAiUsage()),
  };
}

export function openAiUrl({ gatewayUrl }: Pick<Sandbox, 'gatewayUrl'>): string {
  return gatewayUrl + PREFIX;
}

/** OpenAI's client libraries read the first two. */
export function openAiVariables(sandbox: Pick<Sandbox, 'gatewayUrl'>, model: string): Record<string, string> {
  return { OPENAI_BASE_URL: openAiUrl(sandbox), OPENAI_API_KEY: MODEL_PLACEHOLDER, OPENAI_MODEL: model };
}

export function credentialProblem(settings: CodexSettings): string | undefined {
  const read = readKey(fileOf(settings));
  return 'problem' in read ? read.problem : undefined;
}

export function credentialSecrets(settings: CodexSettings): string[] {
  const read = readKey(fileOf(settings));
  return 'value' in read ? [read.value] : [];
}

function fileOf({ codex }: CodexSettings): CredentialFile {
  return { path: codex.credentialFile, setting: 'codex.credentialFile', content: 'an OpenAI API key' };
}
