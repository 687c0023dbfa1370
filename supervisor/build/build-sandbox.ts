import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Client } from '../../shared/client/client.ts';
import { Refusal } from '../../shared/errors.ts';
import type { Candidate } from '../../shared/schemas/claims.ts';
import { STAGES } from '../../shared/stages.ts';
import type { Failed } from '../../shared/temporal/contracts.ts';
import { checkoutContext, checkoutPath, type Checkout } from '../checkout/checkout.ts';
import type { ClaimContext } from '../claim/context.ts';
import { SetUpFailed } from '../environment/set-up-steps.ts';
import { setUp, type SetUpResult } from '../environment/set-up.ts';
import type { PreparedSandbox, PreparedSandboxes } from '../environment/snapshots/prepared-sandboxes.ts';
import { unneededOf } from '../environment/unneeded.ts';
import { PLACEHOLDER_KEY } from '../gateway/addresses.ts';
import type { Gateway } from '../gateway/gateway.ts';
import { CapturedOutput } from '../logs/captured-output.ts';
import type { Sandbox, Step } from '../sandboxes/sandbox.ts';
import { SecretSearch } from '../secrets/search.ts';
import { BuildSessions } from '../sessions/build-sessions.ts';
import { storeOfClaim } from '../sessions/store.ts';
import { GovernedContext } from './governed-context.ts';
import { runProvisionHook } from './provision-hook.ts';

/** The sandbox that the agent works in, and that proofs are recorded in. */
export class BuildSandbox {
  readonly sandbox: Sandbox;
  readonly gateway: Gateway;
  readonly sessions: BuildSessions;
  readonly context: GovernedContext | undefined;
  readonly promptFile: string;
  readonly attachmentFolder: string;
  /** What no transcript may hold. */
  readonly secrets: SecretSearch;
  /** Which snapshot it started from, or why none. */
  readonly origin: string;
  readonly #snapshot: Pick<PreparedSandbox, 'prepared' | 'readInputs'>;
  readonly #claim: ClaimContext;
  readonly #checkouts: Checkout[];
  #variables: Record<string, string> = {};
  #ready: SetUpResult | undefined;
  /** The repositories whose set-up has been put off, and has not succeeded since. */
  #deferred = new Set<string>();

  private constructor(
    claim: ClaimContext,
    { sandbox, gateway, origin, prepared, readInputs }: PreparedSandbox,
    secrets: SecretSearch,
    checkouts: Checkout[],
    context: GovernedContext | undefined,
  ) {
    this.sandbox = sandbox;
    this.gateway = gateway;
    const { api, params, folder, logs, unfinished } = claim.job;
    const sessions = (this.sessions = new BuildSessions({
      sandbox,
      agents: claim.agents.inBuild,
      store: storeOfClaim(api, params.claim),
      folder: folder.sessions,
      secrets,
      note: (line) => logs.note(line),
    }));
    unfinished.set('sessions', { finish: () => sessions.finishReading(), upload: () => sessions.upload() });
    this.secrets = secrets;
    this.context = context;
    this.promptFile = `${sandbox.paths.scratch}/prompt.md`;
    this.attachmentFolder = `${sandbox.paths.scratch}/attachments`;
    this.origin = origin;
    this.#snapshot = { prepared, readInputs };
    this.#claim = claim;
    this.#checkouts = checkouts;
  }

  /** Without a candidate, it checks out the commits that the claim starts from. */
  static async start(
    claim: ClaimContext,
    sandboxes: PreparedSandboxes,
    candidate: Candidate = {},
  ): Promise<BuildSandbox> {
    const checkouts = claim.sources.map((source) => ({
      ...source,
      commit: candidate[source.repository.name]?.commit ?? source.repository.start,
    }));
    const { api, params, folder, runnerFolder, stopping } = claim.job;
    const { secret } = await api.call('POST /v1/claims/:claim/key', { params, signal: stopping });
    await writeFile(folder.itemKey, secret, { mode: 0o600 });
    const client = new Client(() => ({ url: runnerFolder.endpoint().url, key: secret }), {
      patienceMs: Infinity,
    });
    const context = await GovernedContext.fetch(claim);
    const [claimSandbox] = await Promise.all([
      sandboxes.open(
        {
          purpose: 'build',
          serves: {
            git: claim.gitRemote('fetch and push'),
            api: { client, spoolFolder: join(folder.transient, 'spool'), redactor: claim.job.redactor },
            model: claim.models.forBuild(),
            setUp: (name) => build.setUpLater(name),
          },
          inputs: context ? [context.input] : [],
        },
        candidate[claim.primary.repository.name]?.commit ?? claim.primary.repository.start,
      ),
      ...checkouts.map(async (checkout) => {
        await claim.fetch(checkout, [checkout.repository.base, checkout.commit]);
        await checkout.seed?.make();
      }),
    ]);
    claim.job.logs.note(`snapshot for the build: ${claimSandbox.origin}`);
    const secrets = new SecretSearch([secret, runnerFolder.endpoint().key, ...claim.job.hidden]);
    const build: BuildSandbox = new BuildSandbox(claim, claimSandbox, secrets, checkouts, context);
    return build;
  }

  async setUp(): Promise<SetUpResult | Failed> {
    const hook = await runProvisionHook(this.#claim, this.sandbox, this.stepContext().env);
    if (hook.status === 'failed') return hook;
    const outcome = await setUp(this.#claim, this.sandbox, {
      checkouts: this.#checkouts,
      unneeded: await unneededOf(this.#claim, this.#checkouts, {
        commands: [this.#claim.settings.command ?? ''],
      }),
      log: STAGES.provision.log(),
      ...this.#snapshot,
    });
    if (outcome.status === 'failed') return outcome;
    this.#variables = outcome.variables;
    this.#deferred = new Set(outcome.deferred);
    return (this.#ready = outcome);
  }

  /** Sets up those of these repositories that were put off, as far as it can. Returns whether there were any. */
  async catchUp(names: string[]): Promise<boolean> {
    const due = names.filter((name) => this.#deferred.has(name));
    for (const name of due) {
      await this.setUpLater(name).catch((error: unknown) => {
        if (!(error instanceof Refusal)) throw error;
        this.#claim.job.logs.note(error.message);
      });
    }
    return due.length > 0;
  }

  /** Sets up a repository that was put off, and returns its variables. */
  async setUpLater(name: string): Promise<Record<string, string>> {
    const ready = this.#ready;
    const others = ready?.checkedOut.slice(1) ?? [];
    if (!ready || !others.includes(name))
      throw new Refusal(404, 'not_found', `Expected one of the other repositories: ${others.join(', ')}.`);
    if (this.#deferred.has(name)) {
      await this.#refuseEdits(name);
      this.#variables = await ready.add(name);
    }
    try {
      const variables = await ready.variablesIn(name);
      this.#deferred.delete(name);
      return variables;
    } catch (error) {
      if (!(error instanceof SetUpFailed)) throw error;
      const log = this.#claim.job.logs.excerpt(STAGES.provision.log()) ?? '';
      throw new Refusal(409, 'set_up_failed', `${error.message}\n${log}`);
    }
  }

  /** A prepare step may clean the checkout. */
  async #refuseEdits(name: string): Promise<void> {
    const stdout = new CapturedOutput(1);
    const cwd = checkoutPath(this.sandbox, { name });
    await this.sandbox.run({
      cwd,
      argv: ['git', 'status', '--porcelain', '--untracked-files=normal'],
      stdout,
    });
    if (stdout.text() !== '')
      throw new Refusal(
        409,
        'set_up_failed',
        `Setting up ${name} could remove its edits. Commit them first.`,
      );
  }

  /** The folder and the variables of a step in it. */
  stepContext(): Pick<Step, 'cwd' | 'env'> {
    const { details } = this.#claim;
    const { sandbox } = this;
    const { cwd, env } = checkoutContext(sandbox, details.repositories);
    return {
      cwd,
      env: {
        // Set-up lists the repositories that it could check out.
        ...env,
        ...this.#variables,
        OUTERLAYER_ITEM: String(details.item),
        OUTERLAYER_QUEUE: details.queue,
        OUTERLAYER_URL: sandbox.gatewayUrl,
        OUTERLAYER_API_KEY: PLACEHOLDER_KEY,
        OUTERLAYER_PROMPT_FILE: this.promptFile,
        // So that the agent can run the tests' command as it is.
        OUTERLAYER_TEST_REPORT: `${sandbox.paths.scratch}/test-report.xml`,
        OUTERLAYER_ATTACHMENTS: this.attachmentFolder,
        ...(this.context && { OUTERLAYER_CONTEXT: this.context.folderIn(sandbox) }),
      },
    };
  }
}
