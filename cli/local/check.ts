import pMap from 'p-map';
import { commitsIn } from '../../shared/claims/candidate.ts';
import { headline } from '../../shared/evidence/headline.ts';
import { isFailing, mutantLines } from '../../shared/evidence/mutants.ts';
import { isNoteworthy } from '../../shared/evidence/test-rows.ts';
import { readPolicy } from '../../shared/git/read-policy.ts';
import { validatorRows, verdictOf } from '../../shared/policy/evaluate.ts';
import type { HostCheck } from '../../shared/policy/policy.ts';
import type { PlannedCheck } from '../../shared/schemas/claims.ts';
import type { Evidence, Row } from '../../shared/schemas/evidence.ts';
import { Facts } from '../../shared/schemas/facts.ts';
import { CheckRunner, type CheckReport } from '../../supervisor/stages/checks/runner.ts';
import { ENVIRONMENT_LOG, type CheckTarget } from '../../supervisor/stages/checks/sandboxes.ts';
import type { SandboxOptions } from '../input/sandbox-options.ts';
import { print, table, type Printing } from '../output.ts';
import { chooseChecks } from './choose-checks.ts';
import { runLocally, type LocalRun, type OpenedJob } from './local-run.ts';
import { targetOf } from './local-change.ts';
import { chooseTestRows, runTestRows } from './test-rows.ts';
import { readWorkingTree, type WorkingTree } from './working-tree.ts';

export interface CheckOptions extends Printing, SandboxOptions {
  only?: string[];
}

const SET_UP_ROW = { id: 'environment:set-up', level: 'warn', text: 'The sandbox can be set up' } as const;

interface Checked {
  evidence: Pick<Evidence, 'verdict' | 'rows'>;
  text: string;
}

export async function check(dir: string, options: CheckOptions): Promise<void> {
  const { evidence, text } = await checked(options, async (run) =>
    rowsOf(run, await readWorkingTree(run.job, dir), options.only),
  );
  print(options, evidence, text);
  if (evidence.rows.some(({ state }) => state === 'fail')) process.exitCode = 1;
}

/** Checks the working tree as its own base. A set-up that fails is the only row. */
export function tryOut(dir: string, options: Parameters<typeof runLocally>[0]): Promise<Checked> {
  return checked(options, async (run) => {
    const read = await readWorkingTree(run.job, dir);
    const [{ name, base }] = read.repositories;
    const tree = { ...read, candidate: { [name]: { head: base, base, commit: base } } };
    const opened = await run.open(tree);
    const setUp = await setUpRow(opened, targetOf(tree));
    if (setUp.state === 'fail') return [setUp];
    const rows = await rowsOf({ ...run, open: async () => opened }, tree, undefined);
    return [setUp, ...rows.filter(({ id, code }) => id !== 'tests:kept' && code !== 'skipped')];
  });
}

async function checked(
  options: Parameters<typeof runLocally>[0],
  work: (run: LocalRun) => Promise<Row[]>,
): Promise<Checked> {
  const rows = await runLocally(options, async (run) => run.job.redactor.data(await work(run)));
  const evidence = { verdict: verdictOf(rows), rows };
  return { evidence, text: `${table(rows.flatMap(linesOf))}\n\n${headline(evidence)}` };
}

async function rowsOf(run: LocalRun, tree: WorkingTree, only: string[] | undefined): Promise<Row[]> {
  const { mirror, candidate, repositories } = tree;
  const { base, commit } = commitsIn(candidate, repositories[0]);
  const [policy, changedPaths] = await Promise.all([
    readPolicy(mirror, commit),
    mirror.changedPaths(base, commit),
  ]);
  for (const { file, line, message } of policy.errors)
    run.job.logs.note(`${file}:${line}: error: ${message}`);
  const facts = Facts.parse({ changedPaths, repositories: tree.names });
  const errorRows = validatorRows({ ...policy, validators: [] }, facts);
  const choices = chooseChecks(policy, facts, only);
  const planned = choices.flatMap((choice) => ('planned' in choice ? choice.planned : []));
  const testIds = chooseTestRows(policy, only);
  const skipsAll = planned.length + testIds.length === 0;
  if (skipsAll && errorRows.length > 0) return errorRows;

  const opened = await run.open(tree);
  const target = targetOf(
    tree,
    planned.map(({ command }) => command),
  );
  // A check may take its result from the tests.
  const testRows = await runTestRows(opened, tree, policy, testIds);
  const reports = await runChecks(opened, planned, target);
  const rows = choices.map((choice): Row => ({
    ...labelOf(choice.validator),
    ...('skipped' in choice
      ? { state: 'not_checkable', code: 'skipped', reason: choice.skipped }
      : outcomeOf(reports.get(choice.planned))),
  }));
  return [...errorRows, ...(skipsAll ? [await setUpRow(opened, target)] : []), ...rows, ...testRows];
}

/** As in a claim, the checks that share a sandbox take turns, and each `parallel` one runs beside them. */
async function runChecks(
  { context, sandboxes }: OpenedJob,
  checks: PlannedCheck[],
  target: CheckTarget,
): Promise<Map<PlannedCheck, CheckReport>> {
  const runner = new CheckRunner(context, sandboxes);
  const reports = new Map<PlannedCheck, CheckReport>();
  const lanes = [
    checks.filter(({ parallel }) => !parallel),
    ...checks.filter(({ parallel }) => parallel).map((one) => [one]),
  ];
  const runLane = async (lane: PlannedCheck[]): Promise<void> => {
    for (const one of lane) reports.set(one, await runner.run(one, target));
  };
  await pMap(lanes, runLane, { concurrency: context.settings.checks.concurrency });
  return reports;
}

/** Where no check runs, the set-up is still worth trying. */
async function setUpRow({ sandboxes }: OpenedJob, target: CheckTarget): Promise<Row> {
  const opened = await sandboxes.open(target, ENVIRONMENT_LOG);
  if (opened.status === 'failed') return { ...SET_UP_ROW, ...outcomeOf({ failure: opened }) };
  await opened.close();
  return { ...SET_UP_ROW, state: 'pass', reason: opened.notes.join(' ') || undefined };
}

function labelOf({ id, level, row, name }: HostCheck): Pick<Row, 'id' | 'level' | 'text' | 'name'> {
  return { id, level: level === 'warn' ? 'warn' : 'info', text: row ?? id, name };
}

function outcomeOf(report: CheckReport | undefined): Pick<Row, 'state' | 'code' | 'reason' | 'items'> {
  const { failure, items } = report ?? {};
  return { state: report && !failure ? 'pass' : 'fail', code: failure?.code, reason: failure?.reason, items };
}

function linesOf({ state, id, reason, text, items = [] }: Row): string[][] {
  const label = state === 'pass' ? '✓ pass' : state === 'fail' ? '✗ fail' : '- skip';
  const shown = items.filter((item) => isNoteworthy(id, item));
  return [
    [label, id, reason ?? text],
    ...shown.flatMap((item) => {
      const mark = item.result === 'pass' ? '✓' : isFailing({ state }, item) ? '✗' : '-';
      const lines = [
        `${mark} ${item.id} ${item.reason ?? ''}`,
        ...(item.mutant ? mutantLines(item.mutant) : []),
      ];
      return lines.map((line, at) => ['', '', at > 0 ? `    ${line}` : line]);
    }),
  ];
}
