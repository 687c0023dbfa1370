import { sizeOf } from '../../../shared/evidence/outline.ts';
import { entryFor, hostRules } from '../../../shared/network/allow-list.ts';
import { repositoryOf } from '../../../shared/qualified-name.ts';
import type { Backlog } from '../../../shared/schemas/amends.ts';
import type { ClaimRepository } from '../../../shared/schemas/claims.ts';
import type { Item } from '../../../shared/schemas/items.ts';
import type { OutlinedCheck } from '../../../shared/schemas/policy-outline.ts';
import type { ContextSummary } from '../../build/governed-context.ts';
import { backlogSection } from './backlog-section.ts';
import {
  continuationSection,
  earlierWorkSection,
  threadSection,
  type Continuation,
} from './earlier-sections.ts';
import type { EarlierWork } from './earlier-work.ts';
import { quoted, QUOTING_NOTE } from './quote.ts';

const MAX_INSTRUCTIONS_LENGTH = 32_000;

const PROOFS = `## Proofs

A criterion marked \`(proof: <kind>)\` needs a recording. After you finish, the runner makes it at your last pushed
commit, from the test files that hold the criterion's id as a whole word. Put the id in the test's name, and commit
\`.outerlayer-proofs.yaml\` at the repository's root unless one there covers your test:

\`\`\`yaml
setup: ['yarn db:setup'] # optional
runners:
  - glob: 'e2e/**/*.spec.ts'
    command: 'yarn playwright test {files}'
\`\`\`

The command must pass, and write \`<criterion id>.<extension>\` into the folder \`$OUTERLAYER_PROOF_DIR\`. For the
kind \`test\`, its output is the proof and no file is needed. Leave no uncommitted change behind.`;

const STEPS = `## How to work

1. Read the repository's own instructions and the code around the change, and follow their conventions.
2. For each criterion, or each behaviour asked for, write a test that would fail without that behaviour. See it fail.
3. Make the change. Keep to what the item asks for.
4. Run the project's tests and the checks' commands until they pass. Never skip or weaken a test to get there.
5. Commit, and run \`git push\`. Only what you push counts.
6. Run \`outerlayer work open-pr --body-file <file>\`. In that file, kept outside the checkout, say what changed and how you tested it.

In the pull request, also say what you decided where the item was unclear, and what you could not finish or test. Your
work ends with your last message, so wait for background commands first.`;

const ASKING = `Decide small matters yourself, and say so. Ask only where the item and the code leave a choice open that would be costly
to get wrong: run \`outerlayer ask "<question>"\`, with the options and the one that you would pick. It prints the answer,
which can take minutes, so give it a long timeout and keep waiting while it runs. If none comes, you are stopped. Your work and this session are
kept, and you go on when a member has answered. A question in a comment or in your last message reaches nobody in time.`;

const NOT_ASKING =
  'Nobody can answer a question while you work. Where the item is unclear, take the most reasonable reading.';

const MAY_NEED_NOTHING =
  'This item was made for many repositories, or recurs. If this repository needs no change for it, say why, leave every file as it is, and end. The item is then closed.';

const INBOX =
  'Members may comment while you work. Run `outerlayer inbox` now and then, and before you finish, to read that.';

const OTHER_REPOSITORIES =
  "One whose id starts with a repository's name applies only if you change that repository, and runs in its checkout.";

/** The entries of `runner.allowHosts`, where they apply. */
type NetworkAccess = string[] | 'any host';

export interface SandboxSummary {
  /** The repositories that are checked out. */
  repositories: ClaimRepository[];
  network: NetworkAccess;
  /** What could not be set up. */
  notes: string[];
  /** Whether a repository is set up only when the agent asks. */
  hasDeferred?: boolean;
  earlierWork: EarlierWork[];
  context: ContextSummary | undefined;
  canAsk: boolean;
  /** Whether comments are brought to the agent as it works. */
  isSteered: boolean;
}

interface PromptParts {
  item: Item;
  checks: OutlinedCheck[];
  backlog: Backlog;
  summary: SandboxSummary;
  continuation: Continuation | undefined;
}

/** What the agent is asked to do: the file that `OUTERLAYER_PROMPT_FILE` names. */
export function buildPrompt({ item, checks, backlog, summary, continuation }: PromptParts): string {
  const sections = [
    `# Work item ${item.item}\n\nMake the change that this item asks for. ${QUOTING_NOTE}`,
    quoted(`${item.title}\n\n${item.body}`),
    (item.batch ?? item.schedule) ? MAY_NEED_NOTHING : '',
    criteriaSection(item),
    attachmentsSection(item),
    continuationSection(continuation, backlog),
    threadSection(backlog, continuation),
    backlogSection(backlog),
    checksSection(checks),
    item.criteria.some(({ proof }) => proof) ? PROOFS : '',
    earlierWorkSection(summary.earlierWork),
    sandboxSection(summary),
    summary.context ? contextSection(summary.context) : '',
    STEPS,
    summary.canAsk ? ASKING : NOT_ASKING,
    summary.isSteered ? '' : INBOX,
  ];
  return `${sections.filter((section) => section !== '').join('\n\n')}\n`;
}

function criteriaSection({ criteria }: Item): string {
  if (criteria.length === 0) return '';
  const lines = criteria.map(
    ({ id, text, proof }) => `- \`${id}\`${proof ? ` (proof: ${proof})` : ''} ${text}`,
  );
  return `## Acceptance criteria\n\n${quoted(lines.join('\n'))}`;
}

function checksSection(checks: OutlinedCheck[]): string {
  if (checks.length === 0) return '';
  const lines = checks.map(
    ({ id, row, conditional, asks }) =>
      `- ${id}${row ? ` (${row})` : ''}${conditional ? ', where its `when` applies' : ''}: ${asks}`,
  );
  return [
    '## Checks',
    'These judge your pushed commit. They come from `.outerlayer/` on the branch that governs this item, so editing them here changes nothing. A change to that folder, or to a script that a check runs, holds the item until a person accepts it.',
    ...(checks.some(({ id }) => repositoryOf(id)) ? [OTHER_REPOSITORIES] : []),
    quoted(lines.join('\n')),
  ].join('\n\n');
}

function attachmentsSection({ attachments = [] }: Item): string {
  if (attachments.length === 0) return '';
  const lines = attachments.map(
    ({ name, bytes, comment }) => `${name} (${sizeOf(bytes)}${comment ? ', from a comment' : ''})`,
  );
  return `## Attachments\n\nMembers gave you these files, in the folder \`$OUTERLAYER_ATTACHMENTS\`:\n\n${quoted(lines.join('\n'))}`;
}

/** The team's own instructions are not fenced, since they do say how to work. */
function contextSection({ repository, folder, instructions, skills }: ContextSummary): string {
  const paths = skills.map((name) => `- \`${folder}/skills/${name}/SKILL.md\``).join('\n');
  return [
    "## The factory's instructions",
    `These come from ${repository}, and hold in every repository. They are read-only, in \`${folder}\`.`,
    instructions &&
      (instructions.length > MAX_INSTRUCTIONS_LENGTH
        ? `Read \`${folder}/AGENTS.md\` first.`
        : instructions.trim()),
    paths && `Use these skills where they apply:\n\n${paths}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

function sandboxSection({ repositories, network, notes, hasDeferred }: SandboxSummary): string {
  return [
    '## Where to work',
    repositories
      .map(({ name, branch }) => `- ${name} is checked out on the branch \`${branch}\`.`)
      .join('\n'),
    `No other branch can be pushed. ${networkSentence(network)}`,
    ...(notes.length === 0 ? [] : ['Not everything could be set up:', quoted(notes.join('\n'))]),
    ...(hasDeferred
      ? [
          'Before you work in a repository that is not set up, run `outerlayer set-up <owner/repo>`. It prints the variables that its commands need.',
        ]
      : []),
  ].join('\n\n');
}

function networkSentence(network: NetworkAccess): string {
  if (network === 'any host') return "You have the host's network.";
  const hosts = hostRules(network).flatMap(({ host, ports }) =>
    ports.map((port) => `\`${entryFor({ host, port })}\``),
  );
  return hosts.length === 0
    ? 'This sandbox has no network: only `git` and `outerlayer` reach outside it, so use what is installed.'
    : `Besides \`git\` and \`outerlayer\`, this sandbox reaches only these hosts, through the proxy that \`HTTPS_PROXY\` names: ${[...new Set(hosts)].join(', ')}.`;
}
