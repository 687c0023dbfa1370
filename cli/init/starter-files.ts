import { STARTER_BRIEF, STARTER_JUDGE_ID } from '../../shared/judge/starter-brief.ts';
import type { Toolchain } from './toolchains.ts';

/** With no known toolchain the check fails and says why, since a check that cannot fail proves nothing. */
const NO_TEST_COMMAND = 'echo Put the test command in .outerlayer/validators/unit-tests.yaml; exit 1';

const POLICY = `extends: outerlayer:recommended@v1

# Change a check's level here: warn, info or off.
# validators:
#   unit-tests: info
`;

/** The contents of a new \`.outerlayer/\`, by path. */
export function starterFiles(
  toolchain: Toolchain | undefined,
  skillsHome: '.agents' | '.outerlayer',
): Record<string, string> {
  const brief = `${skillsHome}/skills/criteria-judge/SKILL.md`;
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
    '.outerlayer/validators/unit-tests.yaml': `id: unit-tests
kind: validation
row: The tests pass in a clean sandbox, at the pushed commit
run:
  where: host
  emit: unit-tests
  command: ${JSON.stringify(toolchain?.test ?? NO_TEST_COMMAND)}
`,
    [brief]: STARTER_BRIEF,
    '.outerlayer/setup.sh': `#!/bin/sh
# Runs in the checkout before the build, and again before the host checks.
set -e

${toolchain?.install ?? "# Install the project's dependencies here."}
`,
  };
}
