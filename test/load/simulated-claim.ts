import { randomBytes } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { SUCCEEDED } from '../../shared/claims/failed.ts';
import { git } from '../../shared/git/run.ts';
import { RunnerSettings } from '../../shared/schemas/settings.ts';
import type { ClaimRef } from '../../shared/temporal/contracts.ts';
import { ClaimJob } from '../../supervisor/claim/claim-job.ts';
import type { RunnerFolder } from '../../supervisor/job/runner-folder.ts';
import { Listener } from '../../supervisor/stages/command/listener.ts';

/** What the agent does, and how often. A real supervisor sends a transcript and a checkpoint only when they have grown. */
const LOG_LINES = { ms: 1000, text: `${'A line of output. '.repeat(5)}\n`.repeat(4) };
const MODEL_TURN = { ms: 1000 * Number(process.env.LOAD_TURN_SECONDS ?? 30), transcriptBytes: 8000 };
const CHECKPOINT = { ms: 27_000, bytes: 20_000 };

const SETTINGS = RunnerSettings.parse({});

export interface Work {
  /** The origin's folder, and a tree in it that differs from its base. */
  origin: { folder: string; tree: string };
  commandMs: number;
}

/**
 * A supervisor with no sandbox. Its logs, its reports and its watch for comments are the product's own code, so they
 * reach the control plane at the product's rates.
 */
export function simulateClaim(runner: RunnerFolder, ref: ClaimRef, { origin, commandMs }: Work) {
  const folder = runner.job(ref);
  mkdirSync(folder.path);
  const spec = { ref, runnerFolder: runner.path, owner: '', settings: SETTINGS, honoursOverrides: false };
  const job = new ClaimJob(folder, spec, { values: {}, setupValues: {} });
  const { api, params } = job;
  void job.watch.untilEnded(api, ref.claim);
  let primary;

  async function provision() {
    job.beginStage('provision');
    [primary] = (await api.call('GET /v1/claims/:claim', { params })).repositories;
    await api.call('PUT /v1/claims/:claim/isolation', {
      params,
      body: { isolation: 'builtin:bubblewrap', agent: 'claude' },
    });
    await job.access({ repository: primary.name, kind: 'read' });
    await api.call('POST /v1/claims/:claim/key', { params });
    for (const part of ['item', 'policy', 'backlog'] as const)
      await api.call(`GET /v1/claims/:claim/${part}`, { params });
  }

  async function command() {
    job.beginStage('command');
    const listener = new Listener(job, { add: async () => {} } as never, SETTINGS);
    const endsAt = Date.now() + commandMs;
    async function every(ms: number, work: (count: number) => unknown) {
      const startedAt = Date.now();
      for (let count = 1; startedAt + count * ms <= endsAt; count++) {
        await sleep(Math.max(0, startedAt + count * ms - Date.now()));
        await work(count);
      }
    }
    await Promise.all([
      every(LOG_LINES.ms, () => job.logs.open('command.log').write(LOG_LINES.text)),
      every(MODEL_TURN.ms, takeTurn),
      every(CHECKPOINT.ms, saveCheckpoint),
    ]);
    await listener.stop();
    await job.access({ repository: primary.name, kind: 'push' });
    const commit = await git(
      origin.folder,
      ['commit-tree', origin.tree, '-p', primary.base, '-m', `Item ${ref.item}`],
      {
        variables: {
          GIT_AUTHOR_NAME: 'Agent',
          GIT_AUTHOR_EMAIL: 'agent@example.com',
          GIT_COMMITTER_NAME: 'Agent',
          GIT_COMMITTER_EMAIL: 'agent@example.com',
        },
      },
    );
    await git(origin.folder, ['update-ref', `refs/heads/${primary.branch}`, String(commit).trim()]);
    await api.call('PUT /v1/claims/:claim/checkpoint', {
      params,
      query: checkpointAt(),
      body: Buffer.alloc(0),
    });
  }

  async function takeTurn(turns: number) {
    const usd = turns * 0.02;
    job.reportModelUse({ build: { usd, complete: true, tokens: {} } });
    const session = { ...params, id: `session-${ref.claim}` };
    const digest = { turns, tokens: {}, costUsd: usd, commands: [], edits: [] };
    await api.call('PUT /v1/claims/:claim/sessions/:id', {
      params: session,
      body: { subagent: false, digest },
    });
    const { transcriptBytes } = MODEL_TURN;
    const query = { copy: 'first', offset: (turns - 1) * transcriptBytes };
    await api.call('PUT /v1/claims/:claim/sessions/:id/transcript', {
      params: session,
      query,
      body: Buffer.alloc(transcriptBytes, 'x'),
    });
  }

  function saveCheckpoint(count: number) {
    const commitOf = (number: number) => String(number).padStart(40, '0');
    const query = {
      ...checkpointAt(),
      commit: commitOf(count),
      from: primary.base,
      after: count > 1 ? commitOf(count - 1) : undefined,
    };
    return api.call('PUT /v1/claims/:claim/checkpoint', {
      params,
      query,
      body: randomBytes(CHECKPOINT.bytes),
    });
  }

  async function check(name: string) {
    job.beginStage(`check ${name}`);
    await job.plan();
    await api.call('GET /v1/claims/:claim/item', { params });
    job.logs.open(`checks/${name}.log`).write(LOG_LINES.text);
    await api.call('PUT /v1/claims/:claim/results/:name', {
      params: { ...params, name },
      body: { result: 'pass' },
    });
  }

  const started = new Map<string, Promise<unknown>>();
  return {
    /** As in a supervisor, a step that is asked for again is attached to. */
    step({ step, name = '' }: { step: string; name?: string }) {
      if (!started.has(step + name)) started.set(step + name, { provision, command, check }[step]!(name));
      return started.get(step + name)!.then(() => SUCCEEDED);
    },
    tearDown: () => (job.beginStage('tear down'), job.deliver()),
  };
}

function checkpointAt() {
  return { savedAt: new Date().toISOString(), commits: 0, files: 1, leftOut: 0 };
}
