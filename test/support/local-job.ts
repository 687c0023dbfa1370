import { join } from 'node:path';
import { LocalJob } from '../../cli/local/local-job.ts';
import { RunnerSettings } from '../../shared/schemas/settings.ts';
import { openJob } from '../../supervisor/environment/open-job.ts';
import { PreparedSandboxes } from '../../supervisor/environment/snapshots/prepared-sandboxes.ts';
import { addLocalJob } from '../../supervisor/job/local-jobs.ts';
import { RunnerFolder } from '../../supervisor/job/runner-folder.ts';
import { temporaryFolder, type TestRepository } from './git.ts';

export const NAME = 'local/shop';

/** A job in bubblewrap, with no stack, whose base is the repository's HEAD. Jobs of one `home` share its snapshots. */
export async function openLocalJob(
  repository: TestRepository,
  runner: object = {},
  home = temporaryFolder(),
) {
  const base = repository.head();
  const held = await addLocalJob(new RunnerFolder(join(home, 'runner')), {
    owner: 'local',
    settings: RunnerSettings.parse({ isolation: 'builtin:bubblewrap', ...runner }),
  });
  const job = new LocalJob(held);
  job.origins.set(NAME, repository.folder);
  const context = await openJob(job, {
    factory: 'local',
    repositories: [{ name: NAME, primary: true, branch: 'change', defaultBranch: 'main', base, start: base }],
    linked: [{ name: NAME, url: repository.folder }],
    overrides: {},
    mayHaveRecipe: false,
    mayPrepare: true,
  });
  const prepared = new PreparedSandboxes(context);

  return {
    context,
    prepared,
    close: async () => {
      job.stop();
      const areStopped = await context.sandboxes.close();
      await job.logs.close();
      await held.remove(areStopped);
    },
  };
}
