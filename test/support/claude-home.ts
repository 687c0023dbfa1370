import { onTestFinished } from 'vitest';
import { TestHome } from './home.ts';
import { startModel, type ModelScript } from './model.ts';

export const API_KEY = 'sk-ant-api03-dummy-for-tests';
export const OAUTH_TOKEN = 'sk-ant-oat01-dummy-for-tests';

/** A home whose runner has a dummy credential for a scripted model. */
export async function homeWithModel(
  script: ModelScript,
  {
    runner = {},
    claude = {},
    control = {},
    env = {},
  }: { runner?: object; claude?: object; control?: object; env?: Record<string, string> } = {},
) {
  const model = await startModel(script);
  onTestFinished(() => model.close());
  const settings = { ...runner, claude: { credentialFile: 'credential', baseUrl: model.url, ...claude } };
  const home = new TestHome({ runner: settings, control }, env);
  home.write('credential', API_KEY);
  return { home, model };
}
