import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { temporaryFolder, TestRepository } from '../support/git.ts';
import { COMMIT_AND_PUSH, statesOf, TestHome } from '../support/home.ts';
import { TURNS } from '../support/long-transcripts.ts';
import { memoryMb } from '../support/processes.ts';
import { atMost, show, timed } from './measure.ts';

const RULE = {
  '.outerlayer/validators/ran.yaml':
    'id: ran\nkind: validation\nrow: The tests ran\nrequire:\n  session.ran: { command: npm test }\n',
};
const LINE = '✓ the cart sums the prices of its lines, and shows the "total" (3 ms)\n';
/** Most outputs are short, some reach the agents' own limit, and one in a thousand is as large as a screenshot. */
const outputOf = (turn: number) => LINE.repeat(turn % 1000 === 999 ? 15_000 : turn % 4 === 0 ? 400 : 60);
const PLACES = {
  claude: '.claude/projects/p/s.jsonl',
  codex: '.codex/sessions/rollout-2026-01-01T00-00-00-00000000-0000-0000-0000-000000000000.jsonl',
};

/** Returns how many turns it wrote. The last one runs `npm test`. */
function writeTranscript(agent: keyof typeof TURNS, file: string, megabytes: number) {
  writeFileSync(file, agent === 'codex' ? '{"type":"session_meta","payload":{"id":"s"}}\n' : '');
  let turn = 0;
  for (let bytes = 0; bytes < megabytes * 1e6; turn++) {
    const text = TURNS[agent](turn, `cat src/file-${turn}.ts`, outputOf(turn));
    appendFileSync(file, text);
    bytes += Buffer.byteLength(text);
  }
  appendFileSync(file, TURNS[agent](turn, 'npm test', ''));
  return turn + 1;
}

function launcherBelow(pid: number | undefined): number | undefined {
  try {
    if (readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes('launcher') && !isBubblewrap(pid)) return pid;
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g) ?? [];
    return children.map((child) => launcherBelow(Number(child))).find(Boolean);
  } catch {
    return undefined;
  }
}

const isBubblewrap = (pid: number | undefined) => readFileSync(`/proc/${pid}/comm`, 'utf8') === 'bwrap\n';

/** The peak memory of each of the processes while `work` runs. */
async function peaks(pids: () => Record<string, number | undefined>, work: () => Promise<unknown>) {
  const found: Record<string, number> = {};
  const sample = () => {
    for (const [name, pid] of Object.entries(pids())) {
      try {
        found[name] = Math.max(found[name] ?? 0, memoryMb(pid!, 'VmHWM'));
      } catch {
        // It has not started, or has ended.
      }
    }
  };
  const timer = setInterval(sample, 50);
  await work().finally(() => clearInterval(timer));
  sample();
  return found;
}

/** Returns a function that fetches a page as the stack's member. */
async function visitor(home: TestHome) {
  const { url, keys } = home.stack();
  const { headers } = await fetch(`${url}/login`, {
    method: 'POST',
    body: new URLSearchParams({ key: keys.member }),
    headers: { origin: url },
    redirect: 'manual',
  });
  const cookie = headers
    .getSetCookie()
    .map((one) => one.split(';')[0])
    .join('; ');
  return async (path: string) => (await fetch(url + path, { headers: { cookie } })).text();
}

test.each(['claude', 'codex'] as const)(
  'a transcript of %s of 200 MB, against one of 1 MB',
  async (agent) => {
    const toolFolder = join(temporaryFolder(), 'shown');
    mkdirSync(toolFolder);
    const file = join(toolFolder, 's.jsonl');
    const place = `~/${PLACES[agent]}`;
    const runner = {
      isolation: 'builtin:bubblewrap',
      toolFolders: [toolFolder],
      agent,
      // The command stands in for the agent, so no program of its own is fetched.
      codex: { executable: '/bin/true' },
      secrets: { TOKEN: { value: 'a-secret-of-the-runner' } },
      command: `mkdir -p $(dirname ${place}) && cp ${file} ${place} && ${COMMIT_AND_PUSH}`,
    };
    const home = new TestHome({ runner });
    const stack = await home.dev();
    const visit = await visitor(home);
    const repository = TestRepository.bare(RULE);

    async function read(megabytes: number) {
      const turns = writeTranscript(agent, file, megabytes);
      const [built, synced] = [await home.item(repository), await home.item(repository)];
      let sync: number | undefined;
      const pids = () => ({
        'the control plane and runner': stack.pid,
        'the supervisor': home.supervisors()[0]?.pid,
        "the sandbox's launcher": launcherBelow(home.supervisors()[0]?.pid),
        'work sync': sync,
      });
      // This resets the peak.
      writeFileSync(`/proc/${stack.pid}/clear_refs`, '5');
      return peaks(pids, async () => {
        const ms = await timed(() => home.cli('work', 'build', '--item', built, '--wait'));
        show(`${agent}: a claim with ${megabytes} MB, ${turns} turns`, ms / 1000, 's');
        const child = home.cli('work', 'sync', file, '--item', synced);
        sync = child.pid;
        expect((await child).exitCode).toBe(0);

        const [build, member] = [await home.show(built), await home.show(synced)];
        expect(statesOf(build)).toEqual({ ran: 'pass' });
        for (const { sessions, cost } of [build, member])
          expect([sessions[0]!.turns, sessions[0]!.incomplete, cost.complete]).toEqual([
            turns,
            undefined,
            true,
          ]);
        const path = `/factories/local/items/${built}/sessions/${build.sessions[0]!.traceId}`;
        for (const share of [0, 0.25, 0.5, 0.75])
          expect(await visit(`${path}?from=${share * megabytes * 1e6}`)).toContain('cat src/file-');
      });
    }

    await read(1);
    const [small, large] = [await read(1), await read(200)];

    expect(Object.keys(large)).toHaveLength(4);
    for (const [name, peak] of Object.entries(large))
      atMost(100, `${agent}: what it adds to ${name}`, peak - small[name]!, 'MB');
  },
);
