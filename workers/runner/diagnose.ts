import { devNull } from 'node:os';
import { join } from 'node:path';
import { Failure, messageOf } from '../../shared/errors.ts';
import { git } from '../../shared/git/run.ts';
import { Isolation, type RunnerSettings } from '../../shared/schemas/settings.ts';
import { findProgram } from '../../shared/system/package-files.ts';
import { openSqliteFile } from '../../shared/system/sqlite.ts';
import { oneLine } from '../../shared/text.ts';
import { agentsInUse, openAgents, unknownPrice } from '../../supervisor/agents/choose.ts';
import { AGENTS } from '../../supervisor/agents/registry.ts';
import { describeEngine, mountProblem } from '../../supervisor/docker/engine-advice.ts';
import { findEngineSocket } from '../../supervisor/docker/engine-socket.ts';
import { checkEngine, engineInfo } from '../../supervisor/docker/engine.ts';
import { buildUniversalImage } from '../../supervisor/docker/universal.ts';
import { RunnerFolder } from '../../supervisor/job/runner-folder.ts';
import { namedImage, type ImageSource } from '../../supervisor/sandboxes/image-source.ts';
import { BACK_ENDS, DEFAULTS } from '../../supervisor/sandboxes/registry.ts';
import { loadHostKey } from './host-key.ts';
import { trySandbox } from './try-sandbox.ts';

export interface Diagnosis {
  name: string;
  ok: boolean;
  /** What was found, or what to do. */
  detail: string;
}

/** Tries what a runner on this host would use, each back end for real. */
export async function* diagnose(home: string, settings: RunnerSettings): AsyncGenerator<Diagnosis> {
  yield await attempt('git', checkGit);
  yield await attempt('sqlite', checkSqlite);
  yield await attempt(
    'temporal',
    () => findProgram('temporal') ?? fail('Only `run` and `dev` need it. Install the Temporal CLI.'),
  );
  const folder = new RunnerFolder(join(home, 'runner'));
  const agents = agentsInUse(settings);
  for (const name of agents) {
    yield await attempt(name === settings.agent ? 'model credential' : `${name} credential`, () => {
      const problem = AGENTS[name].credentialProblem(settings);
      return problem === undefined ? `in ${settings[name].credentialFile}` : fail(problem);
    });
  }
  if (typeof settings.maxUsd === 'number') {
    yield await attempt('prices', async () => {
      const problem = unknownPrice(settings, await openAgents(settings, folder));
      return problem === undefined ? `A claim may spend $${settings.maxUsd}.` : fail(problem);
    });
  }
  yield await attempt('container engine', inspectEngine);
  const images = imagesOf(folder, settings);
  for (const isolation of Isolation.options.filter(
    (one) => BACK_ENDS[one].isolates || one === settings.isolation,
  )) {
    yield await attempt(isolation, () => trySandbox(folder, { ...settings, isolation }, images));
  }
  const checks = BACK_ENDS[settings.isolation ?? DEFAULTS.fallback].hostChecks(settings);
  for (const [name, check] of Object.entries(checks)) yield await attempt(name, check);
}

async function attempt(name: string, check: () => string | Promise<string>): Promise<Diagnosis> {
  try {
    return { name, ok: true, detail: await check() };
  } catch (error) {
    return { name, ok: false, detail: oneLine(messageOf(error)) };
  }
}

async function checkGit(): Promise<string> {
  const found = String(await git(devNull, ['version'])).trim();
  const [major = 0, minor = 0] = (/\d+\.\d+/.exec(found)?.[0] ?? '').split('.').map(Number);
  return major > 2 || (major === 2 && minor >= 39)
    ? found
    : fail(`Found ${found}. Install git 2.39 or later.`);
}

function checkSqlite(): string {
  const database = openSqliteFile(':memory:');
  const version = String(database.prepare('select sqlite_version()').pluck().get());
  database.close();
  return `${version}, in Node ${process.versions.node}`;
}

async function inspectEngine(): Promise<string> {
  await checkEngine();
  const info = await engineInfo();
  const problem = mountProblem(info);
  return problem === undefined ? describeEngine(info, findEngineSocket()) : fail(problem);
}

/** The image of a repository with no recipe. The universal one is built once, and claims then find it. */
function imagesOf(folder: RunnerFolder, settings: RunnerSettings): ImageSource {
  if (settings.image !== undefined) return namedImage(settings.image);
  const lastUseFolder = folder.subfolder('images');
  let built: Promise<string> | undefined;
  return {
    obtain: async () => {
      built ??= buildUniversalImage({ settings, lastUseFolder, owner: loadHostKey(folder.path).fingerprint });
      return { image: await built };
    },
  };
}

function fail(message: string): never {
  throw new Failure(message);
}
