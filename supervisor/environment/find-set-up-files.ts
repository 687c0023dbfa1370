import { SETUP_SCRIPT, VERSION_FILES } from '../../shared/prepare/files.ts';
import type { SetUpSteps, StepContext } from './set-up-steps.ts';

/** Uses only shell built-ins, since every build runs this script. */
const SCRIPT = `
for file do [ -f "$file" ] && printf '%s ' "$file"; done; echo
command -v mise || echo
[ -f ${SETUP_SCRIPT} ] || exit 0
IFS= read -r line < ${SETUP_SCRIPT}
printf '%s\\n' "$line"
`;

export interface SetUpFiles {
  versionFiles: string[];
  hasMise: boolean;
  /** Undefined when there is no setup script. */
  scriptFirstLine: string | undefined;
}

/** Finds a checkout's version files and setup script, and whether the sandbox has mise. */
export async function findSetUpFiles(
  steps: SetUpSteps,
  name: string,
  context: StepContext,
): Promise<SetUpFiles> {
  const argv = ['sh', '-c', SCRIPT, 'survey', ...VERSION_FILES];
  const output = await steps.read(`Looking at ${name}`, { ...context, argv });
  const [files = '', mise = '', scriptFirstLine] = output.split('\n').slice(0, -1);
  return { versionFiles: files.split(' ').filter(Boolean), hasMise: mise !== '', scriptFirstLine };
}
