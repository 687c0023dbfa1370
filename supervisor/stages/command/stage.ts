import { failed } from '../../../shared/claims/failed.ts';
import { ORIGIN_PATIENCE_MINUTES } from '../../../shared/git/passing-failures.ts';
import { STAGES, titleOf } from '../../../shared/stages.ts';
import type { Failed, StepOutcome } from '../../../shared/temporal/contracts.ts';
import { NOT_RESUMED, type BuildRun } from '../../agents/agent.ts';
import type { ClaimContext } from '../../claim/context.ts';
import { runLimited } from '../../sandboxes/run-limited.ts';
import { timeLimit } from '../../time-limit.ts';
import type { HostStage, StageContext } from '../stage.ts';
import { Listener, UNANSWERED } from './listener.ts';

type Agent = NonNullable<StageContext['agent']>;

const MIN_PUSH_MINUTES = ORIGIN_PATIENCE_MINUTES + 10;

/** The agent's one run, and the saving of what it made. It never runs twice, whatever went wrong around it. */
export const open: HostStage<'command'> = (context) => {
  let run: Promise<StepOutcome> | undefined;
  return { runCommand: () => (run ??= runCommand(context)) };
};

/** Pushes are closed by the time this resolves, so the heads that the forge shows next are final. */
async function runCommand({ claim, agent, checkSandboxes }: StageContext): Promise<StepOutcome> {
  if (!agent) throw new Error('This claim runs no agent.');
  const { job, settings, agents } = claim;
  const { sessions, gateway } = agent.build;
  const problem = agents.builder.credentialProblem();
  if (settings.command === undefined && problem !== undefined) return failed('no_credential', problem);
  job.beginStage(titleOf('runCommand'));
  sessions.follow(settings.checkpointSeconds * 1000);
  agent.work.follow();
  const working = listenAndRun(claim, agent).then((ended) => pushIfDone(claim, agent, ended));
  // However the command ended, what is not on its branch goes into a checkpoint.
  const saving = Promise.allSettled([working]).then(async ([ended]) => {
    await gateway.closePushes();
    if (ended.status === 'fulfilled' && ended.value.status === 'succeeded')
      checkSandboxes.followPushes(gateway);
    return agent.work.save();
  });
  const upload = async (): Promise<unknown> => (await saving.catch(() => undefined))?.uploaded;
  // Tear-down waits for it, so that the agent adds no turn after the last reading and no work after the checkpoint.
  job.unfinished.set('command', { finish: () => Promise.allSettled([saving]), upload });
  await saving;
  await sessions.finishReading(job.stopping);
  await Promise.all([upload(), sessions.upload()]);
  return working;
}

/** A command that ends while its question is open has not finished its work. */
async function listenAndRun(claim: ClaimContext, agent: Agent): Promise<StepOutcome> {
  const listener = new Listener(claim.job, agent.attachments, claim.settings);
  const ended = await runAgent(claim, agent, listener).finally(() => listener.stop());
  const mayBeAsking = ended.status === 'succeeded' || ['exit_status', 'time_limit'].includes(ended.code);
  return listener.unanswered.aborted || (mayBeAsking && (await listener.hasQuestion())) ? UNANSWERED : ended;
}

async function runAgent(claim: ClaimContext, agent: Agent, listener: Listener): Promise<StepOutcome> {
  const { job, settings, environment, agents, models } = claim;
  const { sandbox } = agent.build;
  const { buildFailed } = models;
  const limit = timeLimit(settings.timeLimitMinutes, 'timeLimitMinutes');
  const stops = [job.commandTime.signal, job.stopping, buildFailed, listener.unanswered];
  limit.signal = AbortSignal.any([limit.signal, ...stops]);
  const { cwd, env } = agent.build.stepContext();
  const step = {
    cwd,
    env: Object.assign(
      { ...env },
      ...agents.inBuild.map((one) => one.modelRoute() && one.variables(sandbox)),
    ) as Record<string, string>,
    stdout: job.logs.open(STAGES.command.log()),
  };
  const ended = await (settings.command === undefined
    ? runBuilder(claim, agent, listener, { sandbox, environment, limit, step, redactor: job.redactor })
    : runLimited(sandbox, 'The command', limit, { ...step, argv: ['sh', '-c', settings.command] }));
  models.showWait(undefined);
  return buildFailed.aborted ? (buildFailed.reason as Failed) : ended;
}

/** Goes on with the item's session. If the agent cannot, it has done nothing yet, and starts a new one. */
async function runBuilder(
  { job, settings, agents }: ClaimContext,
  { build, work, session: earlier, prompt }: Agent,
  listener: Listener,
  run: Omit<BuildRun, 'prompt' | 'onSession'>,
): Promise<StepOutcome> {
  const onSession: BuildRun['onSession'] = (session) => {
    const own = {
      id: session.id,
      agent: settings.agent,
      part: earlier?.id === session.id ? earlier.part : undefined,
    };
    build.sessions.markOwn(own);
    work.noteSession(own);
    listener.session = session;
  };
  if (earlier) job.logs.note(`The agent goes on with the session ${earlier.id}.`);
  const ended = await agents.builder.build({ ...run, prompt: prompt(), resumes: earlier?.id, onSession });
  if (ended.status === 'succeeded' || ended.code !== NOT_RESUMED) return ended;
  const notice = `The earlier session cannot be resumed, so the agent starts a new one. ${ended.reason}`;
  job.logs.note(notice);
  run.step.stdout.write(`${notice}\n`);
  const fresh = prompt('the agent could not load it');
  await build.sandbox.put(build.promptFile, fresh);
  return agents.builder.build({ ...run, prompt: fresh, onSession });
}

async function pushIfDone(
  { job, settings }: ClaimContext,
  { build: { gateway }, work }: Agent,
  ended: StepOutcome,
): Promise<StepOutcome> {
  if (ended.status !== 'succeeded') return ended;
  // The push gets as long as the command had, since it waits for a control plane or an origin that is away.
  const pushLimit = timeLimit(Math.max(settings.timeLimitMinutes, MIN_PUSH_MINUTES), 'timeLimitMinutes');
  const agentsFailures = gateway.pushFailures.length;
  const notPushed = await work.push(AbortSignal.any([job.stopping, pushLimit.signal]));
  await gateway.closePushes();
  // The branch then lacks a part of the work, and no check may pass on the rest.
  return gateway.pushFailures[agentsFailures] ?? notPushed ?? ended;
}
