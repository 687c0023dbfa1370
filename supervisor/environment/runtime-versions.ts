import type { SetUpSteps, StepContext } from './set-up-steps.ts';

/** For each version file that holds a plain number: the runtime, and the command that prints its version. */
const RUNTIMES: Record<string, [title: string, command: string]> = {
  '.nvmrc': ['Node', 'node --version'],
  '.node-version': ['Node', 'node --version'],
  '.python-version': ['Python', 'python3 --version'],
  '.ruby-version': ['Ruby', 'ruby --version'],
  '.java-version': ['Java', 'javac -version'],
};
/** Python and Ruby change with their second number. */
const RELEASE = /(?<![\d.])(?:[23]\.\d+|(?:1\.(?=8))?\d+)/;

/** A sentence for each runtime of the sandbox that is of another release than its version file names. */
export async function wrongVersions(
  steps: SetUpSteps,
  files: string[],
  context: StepContext,
): Promise<string[]> {
  const found = files.map(async (file) => {
    const [title, command] = RUNTIMES[file] ?? [];
    if (command === undefined) return [];
    const argv = ['sh', '-c', `echo $(head -c 100 ${file}); ${command} 2>/dev/null || :`];
    const lines = (await steps.read(`Reading ${file}`, { ...context, argv })).split('\n');
    const [wanted, present] = lines.map((line) => RELEASE.exec(line)?.[0]);
    if (wanted === undefined || present === undefined || `${present}.`.startsWith(`${wanted}.`)) return [];
    return `${file} asks for ${title} ${wanted}, and the sandbox has ${present}.`;
  });
  return (await Promise.all(found)).flat();
}
