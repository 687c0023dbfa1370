import { Failure } from '../../../shared/errors.ts';
import type { OutlinedCheck } from '../../../shared/schemas/policy-outline.ts';
import type { Failed } from '../../../shared/temporal/contracts.ts';
import type { BuildSandbox } from '../../build/build-sandbox.ts';
import type { ClaimContext } from '../../claim/context.ts';
import { CapturedOutput } from '../../logs/captured-output.ts';
import { AttachmentFolder } from './attachments.ts';
import { BuildWork } from './build-work.ts';
import { placeEarlierSession, type EarlierSession } from './earlier-session.ts';
import type { Continuation } from './earlier-sections.ts';
import { buildPrompt } from './prompt.ts';

/** What the command starts with. */
export interface Prepared {
  work: BuildWork;
  attachments: AttachmentFolder;
  session: EarlierSession | undefined;
  /** The prompt. With `whyFresh`, the one for a new session in place of `session`. */
  prompt(whyFresh?: string): string;
}

/** Sets up, and restores what earlier claims left: their unpushed work and their session. */
export async function prepareCommand(
  claim: ClaimContext,
  build: BuildSandbox,
  checks: OutlinedCheck[],
): Promise<Prepared | Failed> {
  const { job, sources, settings, backEnd, details } = claim;
  const { sandbox } = build;
  const request = { params: job.params, signal: job.stopping };
  const [ready] = await Promise.all([
    build.setUp(),
    sandbox.run({ argv: ['mkdir', '-p', build.attachmentFolder], stdout: new CapturedOutput(0) }),
  ]);
  if (ready.status === 'failed') return ready;
  const checkedOut = sources.filter(({ repository }) => ready.checkedOut.includes(repository.name));
  const work = new BuildWork(claim, build, checkedOut, ready.variables);
  // Read after set-up, by when the host of the claim before has had time to deliver its last checkpoint.
  const [item, backlog, context] = await Promise.all([
    job.api.call('GET /v1/claims/:claim/item', request),
    job.api.call('GET /v1/claims/:claim/backlog', request),
    build.context?.install(sandbox),
    work.markBaseline(),
  ]);
  // Once unpushed work is restored in a checkout, it could no longer be set up.
  const withWork = (item.patches ?? []).flatMap(({ current, repository }) => (current ? repository : []));
  if (await build.catchUp(withWork)) await work.markBaseline();
  const attachments = new AttachmentFolder(job, build);
  let whyNone = 'it is not stored, or it was of another agent';
  const [earlierWork, session] = await Promise.all([
    work.restore(item.patches ?? []),
    placeEarlierSession(claim, build, item).catch((error: unknown) => {
      if (!(error instanceof Failure)) throw error;
      whyNone = `it could not be read (${error.message})`;
      return undefined;
    }),
    attachments.add(item.attachments ?? []),
  ]);
  const summary = {
    repositories: checkedOut.map(({ repository }) => repository),
    network: backEnd.isolates ? settings.allowHosts : ('any host' as const),
    notes: ready.notes,
    hasDeferred: ready.deferred.length > 0,
    earlierWork,
    context,
    canAsk: !details.unattended,
    isSteered: settings.command === undefined,
  };
  const own = item.claims.find(({ id }) => id === details.claim);
  const continuationOf = (whyFresh: string | undefined): Continuation | undefined => {
    if (session && whyFresh === undefined) return { session };
    if (!item.claims.some(({ ranAgent }) => ranAgent)) return undefined;
    if (settings.command !== undefined) return {};
    return { whyFresh: whyFresh ?? (own?.fresh ? 'a member asked for a new one' : whyNone) };
  };
  const prompt = (whyFresh?: string): string =>
    buildPrompt({ item, checks, backlog, summary, continuation: continuationOf(whyFresh) });
  await sandbox.put(build.promptFile, prompt());
  const whyFresh = continuationOf(undefined)?.whyFresh;
  if (whyFresh)
    job.logs.note(`The agent starts a new session, since the earlier one is not resumed: ${whyFresh}.`);
  return { work, attachments, session, prompt };
}
