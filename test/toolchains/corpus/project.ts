import { subjectOfChecking } from '../../../control/evidence/checking.ts';
import { changedParts } from '../../../shared/check-changes/compare.ts';
import { TEST_RUNS } from '../../../shared/stages.ts';
import { tryMutants } from '../../../supervisor/stages/mutants/trial.ts';
import { TestComparison } from '../../../supervisor/stages/tests/comparison.ts';
import { TestRepository, type Files } from '../../support/git.ts';
import { NAME, openLocalJob } from '../../support/local-job.ts';
import type { Corpus } from './change.ts';

export interface Tools {
  command: string;
  select?: string;
  /** What `prepare.yaml` holds. */
  prepare?: object;
  toolFolders: string[];
  env?: Record<string, string>;
}

/** One job in bubblewrap for all changes to a project, so that they share its snapshot and the base's run. */
export async function openProject(
  { files, later = {} }: Corpus,
  { command, select, prepare, ...runner }: Tools,
) {
  const repository = TestRepository.create({
    ...files,
    ...(prepare && { '.outerlayer/prepare.yaml': JSON.stringify(prepare) }),
  });
  const earlier = repository.head();
  const base = repository.commit(later);
  const { context, prepared, close } = await openLocalJob(repository, runner);

  return {
    async rowsOf(change: { files: Files; isBehind?: boolean }, withMutants = true) {
      repository.git('switch', '--force-create', 'change', change.isBehind ? earlier : base);
      const head = repository.commit(change.files);
      const candidate = { [NAME]: { head, base, commit: head } };
      const comparison = await TestComparison.open(
        context,
        prepared,
        { command, select, paths: [] },
        candidate,
      );
      for (const name of TEST_RUNS) {
        if ((await comparison.run({ name, attempt: 1 })).runAgain) await comparison.run({ name, attempt: 2 });
      }
      const checking = subjectOfChecking({ commands: [command], briefs: [], emits: [], testPaths: [] });
      const parts = await changedParts(context.primary.mirror, base, head, checking);
      const items = parts.map(({ id }) => ({ id, result: 'fail' }));
      const changed = { result: items.length > 0 ? 'fail' : 'pass', code: undefined, items };
      const { rows } = await comparison.results();
      const proven = withMutants && comparison.provenChange();
      const mutants = proven && { 'tests:mutants': await tryMutants(context, prepared, proven) };
      return { ...rows, ...mutants, 'checks:changed': changed };
    },
    close,
  };
}
