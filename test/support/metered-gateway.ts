import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { RunnerSettings } from '../../shared/schemas/settings.ts';
import type { Failed } from '../../shared/temporal/contracts.ts';
import { modelRoute } from '../../supervisor/agents/claude/model.ts';
import type { ModelOptions } from '../../supervisor/gateway/model/options.ts';
import { Spending } from '../../supervisor/gateway/model/spending.ts';
import { ModelWait } from '../../supervisor/gateway/model/wait.ts';
import { startGateway } from './gateway.ts';
import { temporaryFolder } from './git.ts';

/** What `USAGE` costs on Haiku 4.5: 100 in, 400 written to the cache at 1.25, 3000 read at 0.1 and 20 out at 5. */
export const REPLY_USD = 0.001;

/** Settings with a credential file of this content. */
export function settingsWith(credential: string | Buffer | object, claude: object, runner: object = {}) {
  const credentialFile = join(temporaryFolder(), 'credential');
  const save = (content: typeof credential) =>
    writeFileSync(
      credentialFile,
      typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content, null, 2),
    );
  save(credential);
  return {
    settings: RunnerSettings.parse({ ...runner, claude: { ...claude, credentialFile } }),
    credentialFile,
    save,
  };
}

/** A gateway as a build has it, for Claude's provider at `baseUrl`, with all that it tells its claim. */
export async function startMetered(
  credential: string | object,
  claude: { baseUrl: string; [setting: string]: string },
  runner: object = {},
  options: Partial<ModelOptions> = {},
) {
  const saved = settingsWith(credential, claude, runner);
  const spending = new Spending(saved.settings);
  const waits: (string | undefined)[] = [];
  const fatal: Failed[] = [];
  const started = await startGateway({
    model: {
      routes: [modelRoute(saved.settings)!],
      meter: { spending, add: (charge) => spending.add('build', charge) },
      wait: new ModelWait((waitingFor) => waits.push(waitingFor)),
      onFatal: (failure) => fatal.push(failure),
      ...options,
    },
  });
  const post = (path: string, body: object, init: RequestInit = {}) =>
    fetch(`${started.url}/model${path}`, { method: 'POST', body: JSON.stringify(body), ...init });
  /** Posts, and reads the reply to its end. */
  const ask = async (...request: Parameters<typeof post>) => {
    const reply = await post(...request);
    return { status: reply.status, text: await reply.text() };
  };
  return { ...saved, ...started, post, ask, waits, fatal, spent: () => spending.parts.build };
}
