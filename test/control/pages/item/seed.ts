import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { onTestFinished } from 'vitest';
import type { Claim } from '../../../../shared/schemas/claims.ts';
import type { CheckItem, Criterion } from '../../../../shared/schemas/evidence.ts';
import type { RunnerResult, TestResults } from '../../../../shared/schemas/runner-results.ts';
import { hostCheck, type TestItem, type TestPlane } from '../../../support/control-plane.ts';
import type { Files } from '../../../support/git.ts';
import { judgeCheck } from '../../../support/judge.ts';

export const PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30"/>';

/** A row of Claude Code's transcript, written now. */
export const row = (type: 'user' | 'assistant', block: object) => ({
  type,
  timestamp: new Date().toISOString(),
  message: { content: [block] },
});
export const words = (text: string) => row('assistant', { type: 'text', text });

export const widthOf = (page: Page, selector: string) =>
  page.locator(selector).evaluate((image: HTMLImageElement) => (image.scrollIntoView(), image.naturalWidth));

export const textOf = (page: Page, selector: string) => page.locator(selector).innerText();

/** Plays a runner's part in a claim, without a sandbox. */
export async function runClaim({ runner, activities }: TestPlane, work: TestItem) {
  const claim = await work.start();
  const { params, ref, build } = claim;
  const sizes = new Map<string, number>();

  const stage = (name: string) =>
    runner.call('POST /v1/claims/:claim/stages', { params, body: { name, at: new Date().toISOString() } });

  async function print(name: string, output: string | Buffer) {
    const bytes = Buffer.from(output);
    for (let at = 0; at < bytes.length; at += 2 ** 20) {
      const [offset, body] = [sizes.get(name) ?? 0, bytes.subarray(at, at + 2 ** 20)];
      await runner.call('PUT /v1/claims/:claim/logs/:name', {
        params: { ...params, name },
        query: { offset },
        body,
      });
      sizes.set(name, offset + body.length);
    }
  }

  return {
    ...claim,
    stage,
    print,
    /** Starts the command. */
    async begin(agent: Claim['agent']) {
      await runner.call('PUT /v1/claims/:claim/isolation', {
        params,
        body: { isolation: 'builtin:bubblewrap', agent },
      });
      await stage('command');
    },
    /** Adds rows to a transcript of Claude Code's. */
    async say(id: string, rows: object[], continues?: string) {
      const digest = { turns: 1, tokens: {}, costUsd: 0, commands: [], edits: [] };
      const session = { ...params, id };
      await runner.call('PUT /v1/claims/:claim/sessions/:id', {
        params: session,
        body: { subagent: false, agent: 'claude', digest, continues },
      });
      const [offset, body] = [
        sizes.get(id) ?? 0,
        Buffer.from(rows.map((one) => `${JSON.stringify(one)}\n`).join('')),
      ];
      await runner.call('PUT /v1/claims/:claim/sessions/:id/transcript', {
        params: session,
        query: { copy: 'a', offset },
        body,
      });
      sizes.set(id, offset + body.length);
    },
    ask: (text: string) =>
      build.call('POST /v1/items/:item/question', { params: work.params, body: { text } }),
    /** Stores a checkpoint of one commit and some edits, on top of the base or the branch. */
    async leave(committed: Files, edited: Files, start = 'main') {
      const clone = mkdtempSync(join(tmpdir(), 'unpushed-'));
      onTestFinished(() => rmSync(clone, { recursive: true }));
      work.origin.git('clone', '--quiet', '--branch', start, '.', clone);
      const git = (...words: string[]) =>
        work.origin
          .git('-C', clone, '-c', 'user.name=A', '-c', 'user.email=a@example.invalid', ...words)
          .trim();
      const from = git('rev-parse', 'HEAD');
      for (const files of [committed, edited]) {
        for (const [name, text] of Object.entries(files)) writeFileSync(join(clone, name), text as string);
        git('add', '.');
        git('commit', '--allow-empty', '-m', 'Work');
      }
      const body = execFileSync('git', ['pack-objects', '--revs', '--stdout'], {
        cwd: clone,
        input: `HEAD\n^${from}\n`,
      });
      const counts = { commits: 1, files: Object.keys(edited).length };
      const query = { savedAt: new Date().toISOString(), commit: git('rev-parse', 'HEAD'), from, ...counts };
      await runner.call('PUT /v1/claims/:claim/checkpoint', { params, query, body });
    },
    /** Pushes a change, and ends the command. */
    async propose(changes?: Files) {
      const commit = work.push(changes);
      await activities.fixHeads(ref);
      return commit;
    },
    async check(name: string, result: RunnerResult) {
      const log = `checks/${name}.log`;
      await stage(`check ${name}`);
      await print(log, result.output ?? '');
      await runner.call('PUT /v1/claims/:claim/results/:name', {
        params: { ...params, name },
        body: { ...result, log },
      });
    },
    async test(rows: Partial<TestResults['rows']>, passedFiles: string[] = []) {
      const pass = { result: 'pass' } as const;
      const body = {
        rows: { 'tests:pass': pass, 'tests:kept': pass, 'tests:new': pass, ...rows },
        passedFiles,
      };
      await stage('tests head');
      await runner.call('PUT /v1/claims/:claim/tests', { params, body });
    },
    async judge(name: string, rulings: CheckItem[]) {
      const results = rulings.map(({ id, result, reason = '', tests = [] }) => ({
        id,
        result,
        reason,
        tests,
      }));
      await stage(`judge ${name}`);
      await print('judge.log', 'ruled\n');
      await runner.call('POST /v1/claims/:claim/judges/:name/groups', {
        params: { ...params, name },
        body: {
          from: 0,
          to: results.length,
          attempt: 1,
          tokens: {},
          outcome: { status: 'answered', answer: { results } },
        },
      });
      await activities.concludeJudge(ref, name);
    },
    attach: (
      query: { name: string; for?: string; caption?: string; commit?: string },
      body: string | Buffer,
    ) =>
      build.call('POST /v1/items/:item/artifacts', { params: work.params, query, body: Buffer.from(body) }),
    fail: (code: string, reason: string) => activities.release(ref, { status: 'failed', code, reason }),
  };
}

/** An item whose judge, tests and host check each found a fault. Each text that a user can write is `said`. */
export async function flaggedItem(plane: TestPlane, said = (text: string) => text) {
  const { member } = plane;
  const work = await plane.newItem(
    { ...hostCheck('lint'), ...judgeCheck('judged'), '.outerlayer/tests.yaml': 'command: npm test' },
    { automations: false },
  );
  const { params } = work;
  const criteria: Criterion[] = [
    { id: 'AC-1', text: said('The cart shows its total'), proof: 'screenshot' },
    { id: 'AC-2', text: said('An empty cart says so') },
  ];
  await member.call('PUT /v1/items/:item/criteria', { params, body: { criteria } });
  const claim = await runClaim(plane, work);
  const { build } = claim;
  await claim.stage('command');
  const commit = work.push({ 'cart.js': 'total\n', 'cart.test.js': 'AC-1\n' });
  await build.call('PUT /v1/items/:item/pull-request', {
    params,
    body: { title: said('Add the total'), body: said('Sums the prices') },
  });
  await build.call('POST /v1/items/:item/comments', { params, body: { body: said('Ready for review') } });
  const finding = {
    title: said('Rounding'),
    severity: 'low',
    file: said('cart.js'),
    detail: said('Use cents'),
  };
  await build.call('POST /v1/items/:item/findings', { params, body: { findings: [finding] } });
  await claim.attach(
    { name: `${said('total')}.svg`, for: 'AC-1', caption: said('Two things in the cart'), commit },
    PICTURE,
  );
  const tokens = { [said('a-model')]: { input: 1200, output: 30, cacheRead: 0, cacheWrite: 0 } };
  await build.call('PUT /v1/items/:item/sessions/:id', {
    params: { ...params, id: 'trace-1' },
    body: { subagent: false, digest: { turns: 3, tokens, costUsd: 1.25, commands: [], edits: [] } },
  });
  await claim.stage(said('a stage'));
  await plane.activities.fixHeads(claim.ref);
  const kept: CheckItem = { id: said('rounds down'), result: 'fail', reason: said('Expected 3, got 4') };
  await claim.test(
    {
      'tests:pass': {
        result: 'pass',
        items: [{ id: said('AC-1 sums two prices'), result: 'pass', title: 'cart.test.js' }],
      },
      'tests:kept': {
        result: 'fail',
        code: 'tests_failed',
        reason: '1 test of the base fails.',
        items: [kept],
      },
      'tests:new': { result: 'fail', code: 'no_new_test', reason: 'No test needs the change.' },
    },
    ['cart.test.js'],
  );
  await claim.judge('judged', [
    { id: 'AC-1', result: 'pass', reason: said('The test adds two prices'), tests: ['cart.test.js'] },
    { id: 'AC-2', result: 'fail', reason: said('No test has an empty cart') },
  ]);
  await claim.check('lint', {
    result: 'fail',
    code: 'exit_status',
    reason: said('It exited with 1'),
    output: said('cart.js:1 unused'),
  });
  await claim.succeed();
  return work;
}
