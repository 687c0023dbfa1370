import { Failure } from '../../../shared/errors.ts';
import { git } from '../../../shared/git/run.ts';
import { counted } from '../../../shared/text.ts';
import { BUILD_EMAIL } from '../addresses.ts';
import type { Delivery } from './deliver.ts';

/** Throws if the push would drop a commit that someone else pushed during the build, or that a person wrote before it. */
export async function keepOthersCommits(delivery: Delivery, lease: string | undefined): Promise<void> {
  const { remote, update, quarantine, signal } = delivery;
  const { repository, mirror, ownCommits } = remote;
  // These commits existed before the claim, so the build may rewrite them.
  const earlier = [repository.base, repository.start];
  if (repository.merged && (await mirror.hasCommits([repository.merged]))) earlier.push(repository.merged);
  const range = lease === undefined ? [update.to] : [`${update.to}...${lease}`];
  const args = ['rev-list', '--left-right', ...range, '--not', ...earlier, '--'];
  const lines = (await git(mirror.folder, args, { variables: quarantine, signal })).toString().split('\n');
  const side = (mark: string): string[] =>
    lines.filter((line) => line[0] === mark).map((line) => line.slice(1));
  const [added, dropped] = lease === undefined ? [side('>'), []] : [side('<'), side('>')];
  const others = dropped.filter((commit) => !ownCommits.has(commit));
  if (others.length > 0) {
    throw new Failure(
      `This would drop ${counted(others.length, 'commit')} that someone else pushed during the build, such as ${others[0]}. ` +
        `Fetch, merge origin/${repository.branch} into your work, and push again.`,
    );
  }
  await keepPersonsCommits(delivery);
  // Noted before the push, which can land without our learning of it.
  for (const commit of added) ownCommits.add(commit);
}

/** A commit that is rebased or amended keeps its author and their date, and so counts as kept. */
async function keepPersonsCommits({ remote, update, quarantine, signal }: Delivery): Promise<void> {
  const { start, base } = remote.repository;
  if (start === base) return;
  const commitsIn = async (...range: string[]): Promise<{ id: string; author: string }[]> => {
    const args = ['log', '--no-merges', '--format=%H %ae %at', ...range, '--'];
    const log = await git(remote.mirror.folder, args, { variables: quarantine, signal });
    return Array.from(log.toString().matchAll(/^(\w+) (.*)/gm), ([, id = '', author = '']) => ({
      id,
      author,
    }));
  };
  const dropped = await commitsIn(start, `^${update.to}`, `^${base}`);
  if (dropped.length === 0) return;
  const kept = new Set((await commitsIn(update.to, `^${start}`)).map(({ author }) => author));
  const lost = dropped.filter(({ author }) => !kept.has(author) && !author.startsWith(`${BUILD_EMAIL} `));
  if (lost.length === 0) return;
  throw new Failure(
    `This would drop ${counted(lost.length, 'commit')} that a person wrote, such as ${lost[0]?.id}. ` +
      'Keep each as a commit of its own, and undo it with git revert if you must.',
  );
}
