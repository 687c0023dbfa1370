import { stringify } from 'yaml';
import { STARTER_BRIEF, STARTER_JUDGE_ID } from '../../shared/judge/starter-brief.ts';
import { TESTS_PATHS } from '../../shared/policy/tests-file.ts';
import { PREPARE_PATHS, SETUP_SCRIPT } from '../../shared/prepare/files.ts';
import { PROOFS_FILE } from '../../shared/proofs/proofs-file.ts';
import type { Project } from './project.ts';
import { prepareFile, setupScript } from './scripts.ts';
import { reporterInstalls, suitesOf, testsFile, withoutReport, yamlOf } from './tests-file.ts';
import type { Toolchain } from './toolchain.ts';

/** With no known toolchain the check fails and says why, since a check that cannot fail proves nothing. */
const NO_TEST_COMMAND = 'echo Put the test command in .outerlayer/validators/unit-tests.yaml; exit 1';

const POLICY = `extends: outerlayer:recommended@v1

# Change a check's level here: warn, info or off.
# validators:
#   unit-tests: info
`;

const SHARES_RUN =
  '# While this command is the same as in tests.yaml, the check takes its result from that run.\n';

const PROOFS_HEAD = '# How to run the tests that name a criterion, in order to record its proof.\n';

/** The starter files' contents, by path. */
export function starterFiles(project: Project, toolchains: Toolchain[]): Record<string, string> {
  const skillsHome = project.exists('AGENTS.md') ? '.agents' : '.outerlayer';
  const brief = `${skillsHome}/skills/criteria-judge/SKILL.md`;
  const preparePath = PREPARE_PATHS.find((path) => project.exists(path)) ?? '.outerlayer/prepare.yaml';
  const runners = toolchains.flatMap(({ proofs }) => proofs);
  const testsPath = TESTS_PATHS.find((path) => project.exists(path)) ?? '.outerlayer/tests.yaml';
  const suites = suitesOf(toolchains);
  const reporters = reporterInstalls(suites);
  const hasOwnInstall = project.exists(SETUP_SCRIPT) || project.exists(preparePath);
  const tests =
    suites.length > 0 && !project.exists(testsPath) ? testsFile(suites, hasOwnInstall) : undefined;
  const others = tests && testCommand(withoutReport(toolchains));
  return {
    '.outerlayer/policy.yaml': POLICY,
    [`.outerlayer/validators/${STARTER_JUDGE_ID}.yaml`]: `id: ${STARTER_JUDGE_ID}
kind: validation
row: A judge found a test that proves each acceptance criterion
run:
  where: host
  emit: ${STARTER_JUDGE_ID}
  judge:
    brief: ${brief}
`,
    ...hostCheck(
      'unit-tests',
      'The tests',
      tests?.command ?? testCommand(toolchains) ?? NO_TEST_COMMAND,
      tests && SHARES_RUN,
    ),
    ...(others && hostCheck('other-tests', 'The tests that leave no report', others)),
    ...(suites.length > 0 && { [testsPath]: tests?.text ?? '' }),
    [brief]: STARTER_BRIEF,
    ...(toolchains.length > 0 &&
      !hasOnlySetupScript(project) && {
        [preparePath]: prepareFile(toolchains, reporters, hasRecipeStep(project)),
      }),
    [SETUP_SCRIPT]: setupScript(toolchains),
    ...(runners.length > 0 && {
      [PROOFS_FILE]: PROOFS_HEAD + stringify({ runners }, { lineWidth: 0, singleQuote: true }),
    }),
  };
}

function hostCheck(id: string, tests: string, command: string, comment = ''): Record<string, string> {
  const row = `${tests} pass in a clean sandbox, at the pushed commit`;
  const check = { id, kind: 'validation', row, run: { where: 'host', emit: id, command } };
  return { [`.outerlayer/validators/${id}.yaml`]: comment + yamlOf(check) };
}

/** Such a script installs the project already, so a prepare step would install it a second time. */
export function hasOnlySetupScript(project: Project): boolean {
  return project.exists(SETUP_SCRIPT) && !PREPARE_PATHS.some((path) => project.exists(path));
}

function hasRecipeStep(project: Project): boolean {
  return project.files.some(
    (path) =>
      path.endsWith('devcontainer.json') && /"(onCreate|updateContent)Command"/.test(project.text(path)),
  );
}

export function testCommand(toolchains: Toolchain[]): string | undefined {
  return toolchains.flatMap(({ test }) => test ?? []).join(' && ') || undefined;
}
