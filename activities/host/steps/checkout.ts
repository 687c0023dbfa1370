import type { Writable } from 'node:stream';
import { failed, SUCCEEDED } from '../../../shared/claims/failed.ts';
import type { ClaimRepository } from '../../../shared/schemas/claims.ts';
import type { StepOutcome } from '../../../shared/temporal/contracts.ts';
import { gitRemotePath } from '../gateway/gateway.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { runLimited, type TimeLimit } from './run-limited.ts';
import { seedPath, type Seed } from './seed.ts';

/**
 * Git runs inside the sandbox, since the host never runs anything in a folder that a sandbox can write.
 * There it trusts every owner, since a step that runs as root may give a checkout away.
 */
const CHECK_OUT = `
set -e
url=$1 path=$2 branch=$3 commit=$4 is_cloned=$5 seed=$6
clone() {
  printf '[safe]\\ndirectory = *\\n' >> "$HOME/.gitconfig"
  [ ! -d "$seed" ] || set -- --reference "$seed"
  git -c core.fsync=none clone --quiet --no-checkout "$@" \\
    -c user.name='OuterLayer build' -c user.email=build@outerlayer.invalid \\
    -c push.default=current -c branch."$branch".remote=origin -c branch."$branch".merge=refs/heads/"$branch" \\
    "$url" "$path"
  cd "$path"
  if [ -d "$seed" ]; then
    cp "$seed"/objects/pack/* .git/objects/pack
    rm .git/objects/info/alternates
  fi
  obtain
}
obtain() {
  git cat-file -e "$commit" 2>/dev/null || git fetch --quiet origin "$commit"
}
# Gives what a new clone would. Attributes can change how any file is written, so new ones need a new clone.
catch_up() {
  cd "$path" && git fetch --quiet --force --prune --prune-tags && obtain &&
    git diff --quiet HEAD "$commit" -- ':(glob)**/.gitattributes' &&
    default=$(git symbolic-ref --short refs/remotes/origin/HEAD) &&
    git update-ref "refs/heads/\${default#origin/}" "refs/remotes/$default"
}
if [ "$is_cloned" = false ]; then clone
elif ! catch_up; then cd /; rm -rf "$path"; clone
fi
git checkout --quiet -B "$branch" "$commit"
echo "Checked out $branch at $commit in $path"
`;

export interface Checkout {
  repository: ClaimRepository;
  seed?: Seed | undefined;
  commit: string;
  /** The sandbox has an untouched checkout of an earlier commit. */
  isCloned?: boolean;
}

export async function checkOut(
  sandbox: Sandbox,
  checkouts: Checkout[],
  limit: TimeLimit,
  log: Writable,
): Promise<StepOutcome> {
  for (const { repository, seed, commit, isCloned = false } of checkouts) {
    const { name, branch } = repository;
    const url = sandbox.gatewayUrl + gitRemotePath(name);
    const path = checkoutPath(sandbox, repository);
    const args = [url, path, branch, commit, String(isCloned), seedPath(sandbox, name)];
    await seed?.make();
    const outcome = await runLimited(sandbox, `Checking out ${name}`, limit, {
      argv: ['sh', '-c', CHECK_OUT, 'checkout', ...args],
      stdout: log,
    });
    if (outcome.status === 'failed') return failed('environment_failed', outcome.reason);
  }
  return SUCCEEDED;
}

export function checkoutPath(sandbox: Sandbox, { name }: Pick<ClaimRepository, 'name'>): string {
  return `${sandbox.paths.work}/${name}`;
}

/** The folder that commands start in, and the variables that tell them about the checkouts. */
export function workplace(
  sandbox: Sandbox,
  repositories: ClaimRepository[],
): { cwd: string | undefined; env: Record<string, string> } {
  const listed = repositories.map(({ name, branch, primary }) => ({
    name,
    branch,
    path: checkoutPath(sandbox, { name }),
    primary,
  }));
  return {
    cwd: listed[0]?.path,
    env: { OUTERLAYER_BRANCH: listed[0]?.branch ?? '', OUTERLAYER_REPOSITORIES: JSON.stringify(listed) },
  };
}
