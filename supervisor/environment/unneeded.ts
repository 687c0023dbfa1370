import { posix } from 'node:path';
import { tryGit } from '../../shared/git/run.ts';
import type { Checkout } from '../checkout/checkout.ts';
import type { JobContext } from '../claim/context.ts';

/** The two ways from one checkout to another: a path such as `../web` or `'..', 'web'`, and the list of them all. */
const LIST = 'OUTERLAYER_REPOSITORIES';
const WAY_OUT = String.raw`\.\.((/|["'], *["'])[A-Za-z0-9_.-]+)+|${LIST}`;

const MAX_LINK_BYTES = 4096;

export interface Needs {
  /** The repositories that the item changes. */
  required?: string[];
  /** What will run in the sandbox. */
  commands?: string[];
}

/**
 * The names of the repositories that a sandbox can do without, so that a large factory does not slow its claims: those
 * that are unchanged, and that neither a command nor a file of a needed repository names. A few count as needed anyway.
 */
export async function unneededOf(
  claim: JobContext,
  checkouts: Checkout[],
  { required = [], commands = [] }: Needs,
): Promise<string[]> {
  let rest = checkouts.filter(
    ({ repository: { name, primary, base }, commit }) =>
      !primary && commit === base && !required.includes(name),
  );
  if (rest.length <= claim.settings.build.setUpOthers) return [];
  const ways = commands.flatMap((command) => command.match(new RegExp(WAY_OUT, 'g')) ?? []);
  for (let needed = checkouts.filter((one) => !rest.includes(one)); needed.length > 0;) {
    const found = await Promise.all(needed.map((one) => waysOutOf(claim, one)));
    const names = new Set([...ways, ...found.flat()].flatMap((way) => way.split(/[/"', ]+/)));
    needed = rest.filter(({ repository }) => names.has(LIST) || names.has(posix.basename(repository.name)));
    rest = rest.filter((one) => !needed.includes(one));
  }
  return rest.map(({ repository }) => repository.name);
}

async function waysOutOf(claim: JobContext, checkout: Checkout): Promise<string[]> {
  const { mirror, commit } = checkout;
  if (!(await mirror.hasCommits([commit]))) await claim.fetch(checkout, [commit]);
  const [{ exitCode, stdout }, files] = await Promise.all([
    tryGit(mirror.folder, ['grep', '-EIoh', '-e', WAY_OUT, commit, '--', ':!*.md']),
    mirror.listFiles(commit),
  ]);
  if (exitCode > 1) return [LIST];
  const links = files.flatMap(({ path, mode }) => (mode === '120000' ? path : []));
  const targets = [...(await mirror.readFiles(commit, links, MAX_LINK_BYTES)).values()].map(String);
  return [...stdout.toString().split('\n'), ...targets.filter((target) => target.startsWith('..'))];
}
