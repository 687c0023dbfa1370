import { posix } from 'node:path';
import { parseDocument, visit } from 'yaml';
import type { Subject } from '../../shared/check-changes/compare.ts';
import { looksLikeScript } from '../../shared/check-changes/script-files.ts';
import { followSetUp } from '../../shared/check-changes/set-up.ts';
import type { Trace } from '../../shared/check-changes/trace.ts';
import { hostChecksToRun } from '../../shared/policy/evaluate.ts';
import type { Policy } from '../../shared/policy/policy.ts';
import { rendersRow } from '../../shared/policy/scope.ts';
import { commandsIn } from '../../shared/policy/tests-file.ts';
import { listedSorter } from '../../shared/policy/test-paths.ts';
import { repositoryOf, unqualified } from '../../shared/qualified-name.ts';
import type { Facts } from '../../shared/schemas/facts.ts';
import { suitesOf } from '../stages/tests/rows.ts';

const OWN_FILES = /^(\.outerlayer(\/|$)|\.outerlayer-proofs\.yaml$|\.devcontainer\/(?!.*\.md$))/;
const CI_FILES = /^(\.(github|gitea|forgejo)\/workflows\/[^/]+|\.gitlab-ci|\.circleci\/config)\.ya?ml$/;

/** How one repository's change is checked. It is plain JSON, so that it can be a cache's key. */
export interface CheckInputs {
  commands: string[];
  briefs: string[];
  /** The names of the results that CI records. */
  emits: string[];
  /** The `paths` of `tests.yaml`. */
  testPaths: string[];
}

/** `repository` is undefined for the item's own. One with no checks still has its set-up run beside the others. */
export function checkInputsOf(whole: Policy, facts: Facts, repository: string | undefined): CheckInputs {
  const policy = {
    ...whole,
    validators: whole.validators.filter(({ id }) => repositoryOf(id) === repository),
  };
  const tests = suitesOf(whole).find((one) => one.repository === repository);
  const rendered = policy.validators.filter((one) => rendersRow(one, { ...facts, claim: 'live' }));
  const required = rendered.flatMap(({ require = [] }) => require);
  const runs = hostChecksToRun(policy, facts).map(({ run }) => run);
  return {
    commands: [
      ...runs.flatMap(({ command }) => command ?? []),
      ...required.flatMap((one) => (one.type === 'session.ran' ? one.command : [])),
      ...(tests ? commandsIn(tests) : []),
    ],
    briefs: runs.flatMap(({ judge }) => (judge ? posix.normalize(judge.brief) : [])),
    emits: [
      ...rendered.flatMap(({ run }) => (run?.where === 'ci' ? run.emit : [])),
      ...required.flatMap((one) => (one.type === 'emitted' ? one.name : [])),
    ].map(unqualified),
    testPaths: tests?.paths ?? [],
  };
}

export function subjectOfChecking({ commands, briefs, emits, testPaths }: CheckInputs): Subject {
  const listed = listedSorter(testPaths);
  return {
    isScript: (path, use) => listed(path) !== 'code' && looksLikeScript(path, use),
    follow: async (trace) => {
      await followSetUp(trace);
      for (const command of commands) await trace.shell(command, '.');
      for (const path of emits.length > 0 ? trace.tree.matching(CI_FILES) : [])
        await followWorkflow(trace, path, emits);
      for (const path of [...trace.tree.matching(OWN_FILES), ...briefs]) trace.noteFile(path);
    },
  };
}

/** A forge runs the branch's own workflow, so one that records a result is part of that check. */
async function followWorkflow(trace: Trace, path: string, emits: string[]): Promise<void> {
  const text = await trace.tree.text(path);
  if (!/outerlayer/i.test(text) || !emits.some((name) => text.includes(name))) return;
  // A newer version of an action is a newer dependency.
  trace.note(path, text.replace(/(uses: *[^\s@]+)@.*/g, '$1'));
  const commands: string[] = [];
  visit(parseDocument(text), {
    Scalar(_key, { value }) {
      if (typeof value === 'string') commands.push(value);
    },
  });
  for (const command of commands) await trace.shell(command, '.');
}
