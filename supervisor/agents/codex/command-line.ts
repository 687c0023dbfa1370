import { shellQuoted } from '../../../shared/text.ts';
import type { Sandbox } from '../../sandboxes/sandbox.ts';
import { openAiUrl } from './openai.ts';

/** Codex's settings by their dotted keys. On the command line, they win over every file. */
export type Config = Record<string, string | number | boolean | string[]>;

export const PROVIDER_ID = 'outerlayer';
const PROVIDER = `model_providers.${PROVIDER_ID}`;

/** What would need a network or an account, which a sandbox does not have. */
const OFFLINE: Config = {
  web_search: 'disabled',
  check_for_update_on_startup: false,
  'analytics.enabled': false,
  'features.apps': false,
  'features.plugins': false,
  'features.image_generation': false,
};

interface Invocation {
  /** How often in a row Codex asks again after a reply that failed or broke off. */
  retries: number;
  config: Config;
}

/** One unattended run through the sandbox's gateway, with the prompt on standard input and JSON events as output. */
export function codexExec(sandbox: Sandbox, run: Invocation & { model: string; flags: string[] }): string[] {
  const flags = ['--json', '--skip-git-repo-check', `--model=${run.model}`, ...run.flags];
  return ['codex', 'exec', ...flags, ...settingsOf(sandbox, run), '-'];
}

/** A JSON-RPC server on standard input and output, which uses the settings, rules and hooks of the folder `trusted`. */
export function codexAppServer(sandbox: Sandbox, run: Invocation & { trusted: string }): string[] {
  // A dotted key could not hold a path that has a dot.
  const trust = `projects={${JSON.stringify(run.trusted)}={trust_level="trusted"}}`;
  return ['codex', 'app-server', ...settingsOf(sandbox, run), '-c', trust];
}

/** The shell line with which a person goes on with a build's session, in the current folder. */
export function codexResume(sessionId: string): string {
  // The session would keep its build's freedom from any sandbox and approval, now on a person's machine.
  const guarded = '--sandbox workspace-write --ask-for-approval on-request';
  // Codex refuses a session whose provider it does not know. This one uses the person's own login.
  const provider = `-c ${PROVIDER}.name=OpenAI -c ${PROVIDER}.requires_openai_auth=true`;
  return `codex resume ${shellQuoted(sessionId)} --cd . ${guarded} ${provider}`;
}

function settingsOf(sandbox: Sandbox, { retries, config }: Invocation): string[] {
  const all: Config = {
    ...OFFLINE,
    // Codex's own provider would try WebSockets first, which the gateway does not serve.
    model_provider: PROVIDER_ID,
    [`${PROVIDER}.name`]: 'OuterLayer',
    [`${PROVIDER}.base_url`]: openAiUrl(sandbox),
    [`${PROVIDER}.env_key`]: 'OPENAI_API_KEY',
    [`${PROVIDER}.wire_api`]: 'responses',
    [`${PROVIDER}.request_max_retries`]: 0,
    [`${PROVIDER}.stream_max_retries`]: retries,
    ...config,
  };
  // These values read the same in JSON and in TOML.
  return Object.entries(all).flatMap(([key, value]) => ['-c', `${key}=${JSON.stringify(value)}`]);
}
