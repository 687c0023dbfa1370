// A test tool exits 0 when a test is skipped, or is never found. So a proof also needs its test to have passed.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { excerpt } from '../../shared/documents/problem.ts';
import { namesCriterion } from '../../shared/proofs/names-criterion.ts';
import { byTitle, declaredTests, type DeclaredTest } from '../../supervisor/stages/tests/declared-tests.ts';
import { BadReport, type TestCase } from '../../supervisor/stages/tests/junit.ts';
import { parseReport } from '../../supervisor/stages/tests/report.ts';
import { NotRecorded } from './not-recorded.ts';
import type { Run } from './runs.ts';

/** Undefined when the run wrote none. */
export function reportOf({ report }: Run): TestCase[] | undefined {
  const stats = statSync(report, { throwIfNoEntry: false });
  if (!stats) return undefined;
  const files = stats.isDirectory()
    ? readdirSync(report, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.xml'))
    : [''];
  try {
    return parseReport(files.map((name) => readFileSync(join(report, name), 'utf8')).join(''));
  } catch (error) {
    throw error instanceof BadReport ? new NotRecorded(`the tests' report ${error.message}`) : error;
  }
}

/** Throws `NotRecorded` unless a test that names the id in these files passed, and none failed. */
export function confirmPassed(
  id: string,
  files: Map<string, string>,
  run: Run,
  report: TestCase[] | undefined,
): void {
  const declared = [...files].flatMap(([path, text]) => testsNaming(id, path, text));
  const live = declared.filter(({ isSkipped }) => !isSkipped);
  const refuse = (title: string, problem: string): never => {
    throw new NotRecorded(`its test "${excerpt(title)}" ${problem}`);
  };
  const titled = byTitle(report ?? []);
  const named = (report ?? []).filter(({ name }) => namesCriterion(name, id));
  const results = named.length > 0 ? named : live.flatMap(({ title }) => titled.get(title) ?? []);
  const failure = results.find(({ status }) => status === 'failed');
  if (failure) refuse(failure.name, 'failed');
  // jest-junit lists a test that is still to do like a pass.
  const off = new Set(declared.flatMap(({ title, isTodo }) => (isTodo ? (titled.get(title) ?? []) : [])));
  if (results.some((test) => test.status === 'passed' && !off.has(test))) return;
  const skipped = results[0]?.name ?? (live.length === 0 ? declared[0]?.title : undefined);
  if (skipped !== undefined) refuse(skipped, 'is skipped');
  if (!report || !live[0]) return;
  // Such as a browser test, which the command of tests.yaml leaves to another.
  const output = readFileSync(run.outputFile, 'utf8');
  if (!live.some(({ title }) => output.includes(title)))
    refuse(
      live[0].title,
      'is in neither the output nor a report; have its command write one to $OUTERLAYER_TEST_REPORT',
    );
}

/** For each line that names the id: the test that it is a part of, or else the one below it. */
function testsNaming(id: string, path: string, text: string): DeclaredTest[] {
  const tests = declaredTests(path, text);
  const depthAt = (index: number): number => text.slice(text.lastIndexOf('\n', index) + 1).search(/\S/);
  return Array.from(text.matchAll(/.+/g)).flatMap(({ 0: line, index }) => {
    if (!line.includes(id) || !namesCriterion(line, id)) return [];
    const above = tests.findLast((test) => test.index < index);
    if (above && depthAt(index) > depthAt(above.index) && !/\b(describe|suite|context)\b/.test(line))
      return above;
    return tests.find((test) => test.index >= index) ?? above ?? [];
  });
}
