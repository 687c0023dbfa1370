import { execFileSync } from 'node:child_process';
import { permits, type Token } from './app.ts';
import type { GitHubRepository } from './repository.ts';

const TIMED_OUT =
  'Unable to determine if workflow can be created or updated due to timeout; `workflows` scope may be required.';

/**
 * The reply that refuses a push over `.github/workflows/`, if GitHub would. Without the permission, each file there
 * must be at the tip of some branch already, whether or not the pushed commits touch it.
 */
export function refusalOverWorkflows(repository: GitHubRepository, token: Token, push: Buffer) {
  const [, to, ref, capabilities = ''] =
    /^\w{44} (\w{40}) ([^\0]+)\0(.*)/.exec(push.toString('latin1')) ?? [];
  if (!to) return undefined;
  const reason =
    repository.workflowCheckTimeOuts-- > 0 ? TIMED_OUT : changedWorkflow(repository, token, push, to);
  if (!reason) return undefined;
  const report = `${packet('unpack ok\n')}${packet(`ng ${ref} ${reason}\n`)}0000`;
  return capabilities.includes('side-band-64k') ? `${packet(`\x01${report}`)}0000` : report;
}

function changedWorkflow({ bare }: GitHubRepository, token: Token, push: Buffer, commit: string) {
  if (!token.installation || permits(token.permissions, 'workflows:write')) return undefined;
  const input = push.subarray(push.indexOf('0000PACK') + 4);
  execFileSync('git', ['index-pack', '--stdin', '--fix-thin'], { cwd: bare.folder, input });
  const filesAt = (tip: string) => bare.git('ls-tree', '-r', tip, '.github/workflows/').match(/.+/g) ?? [];
  const path = filesAt(commit)
    .find((file) => !bare.branches().some((branch) => filesAt(branch).includes(file)))
    ?.split('\t')[1];
  return (
    path &&
    `refusing to allow a GitHub App to create or update workflow \`${path}\` without \`workflows\` permission`
  );
}

function packet(text: string) {
  return (text.length + 4).toString(16).padStart(4, '0') + text;
}
