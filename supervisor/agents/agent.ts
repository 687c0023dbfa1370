import type { GroupReport } from '../../shared/schemas/judge.ts';
import type { SessionDigest, TokensByModel } from '../../shared/schemas/sessions.ts';
import type { RunnerSettings } from '../../shared/schemas/settings.ts';
import type { StepOutcome } from '../../shared/temporal/contracts.ts';
import type { ModelRoute } from '../gateway/model/route.ts';
import type { AgentProgram, Environment, Sandbox, Step } from '../sandboxes/sandbox.ts';
import type { Redactor } from '../secrets/redactor.ts';
import type { TimeLimit } from '../time-limit.ts';

/** The code of a build whose session could not be gone on with. The model has not replied, so no work was done. */
export const NOT_RESUMED = 'not_resumed';

/** A coding agent as the registry knows it. */
export interface AgentKind {
  transcripts: TranscriptFormat;
  /** The values of the agent's credentials, which no log may show. Never throws. */
  secrets(settings: RunnerSettings): string[];
  /** Why it has no usable credential now, and how to give it one. */
  credentialProblem(settings: RunnerSettings): string | undefined;
  /** Fetches its program into `folder`, unless that is done or is not needed. Throws a `UsageError` if it cannot. */
  install(settings: RunnerSettings, folder: string, tell: (line: string) => void): Promise<void>;
  /** `folder` is the one that `install` got, if it ran. Throws a `UsageError` for a setting that names no program. */
  configure(settings: RunnerSettings, folder?: string): Agent;
}

/**
 * The program that builds or judges, with one runner's settings. Its credential never enters a sandbox: the
 * program gets a placeholder, and the gateway adds the real one.
 */
export interface Agent {
  program: AgentProgram;
  transcripts: TranscriptFormat;
  /** The model that it will ask for. Undefined when the program picks one, and each that it can pick has a list price. */
  model: string | undefined;
  /** Where the agent looks for a user's skills, relative to the home. */
  skillsFolder: string;
  /** Why the agent has no usable credential now, and how to give it one. Undefined when it has one. */
  credentialProblem(): string | undefined;
  /** How the gateway reaches the agent's model. Undefined when there is no usable credential. */
  modelRoute(): ModelRoute | undefined;
  /** The variables that point the program, or any client of its provider's API, at a sandbox's gateway. */
  variables(sandbox: Pick<Sandbox, 'gatewayUrl'>): Record<string, string>;
  /** The message for a program that did not start in this kind of sandbox, with the fix. */
  whyNotStarted(environment: Environment): string;
  /**
   * Works on the prompt, and logs what it does in words for a person. After `NOT_RESUMED`, it can be called again in
   * the same sandbox.
   */
  build(run: BuildRun): Promise<StepOutcome>;
  /** The sentences of a judge's instructions that depend on the agent. `folder` holds the files to judge. */
  judgeWording(folder: string): { tools: string; instructionFile: string; answering: string };
  /** Answers once, with tools that only read. None of the judged files can configure or instruct the agent. */
  judge(run: JudgeRun): Promise<JudgeReply>;
}

interface AgentRun {
  sandbox: Sandbox;
  environment: Environment;
  limit: TimeLimit;
  redactor: Redactor;
}

export interface BuildRun extends AgentRun {
  /** The step's `env` already includes `Agent.variables`, and its `stdout` is the command's log. */
  step: Pick<Step, 'cwd' | 'env' | 'stdout'>;
  /** The first message. */
  prompt: string;
  /** The id of a session to go on with. Its transcript is at `TranscriptFormat.pathOf` already. */
  resumes?: string | undefined;
  /** Called once, as soon as the agent has a session and can take messages. */
  onSession(session: LiveSession): void;
}

export interface LiveSession {
  /** The `traceId` that `TranscriptFormat.identify` gives its transcript. A resumed session keeps its id. */
  id: string;
  /**
   * Gives the agent a message after its current tool call. Resolves to true once the message is in the model's
   * conversation, and to false if the run ends without that. Never rejects.
   */
  steer(text: string): Promise<boolean>;
}

export interface JudgeRun extends AgentRun {
  /** The folder of the files to judge, inside the sandbox. */
  folder: string;
  instructions: string;
  /** The first message. */
  request: string;
  /** The JSON Schema of the answer. */
  schema: object;
  /** Ends the run early. */
  stop: AbortSignal;
}

export interface JudgeReply {
  /** An answer has not been checked against the schema yet. */
  result: { status: 'answered'; output: unknown } | Unanswered;
  tokens: TokensByModel;
  /** What the judge said and did, a line each. */
  activity: string[];
}

export type Unanswered = Extract<GroupReport['outcome'], { status: 'failed' }>;

export interface TranscriptFormat {
  /** Names the transcript at a path below the program's `transcriptFolder`. Undefined for any other file. */
  identify(path: string): TranscriptIdentity | undefined;
  /** Where the agent looks for this session when it is started in the folder `cwd`, relative to its folder of transcripts. */
  pathOf(sessionId: string, cwd: string): string;
  /** That folder of transcripts for this account on this machine. */
  localFolder(): string;
  /** The shell line with which a person goes on with the session. */
  resumeCommand(sessionId: string): string;
  newReader(): DigestReader;
  /**
   * Finds a session of this account by its file or id, or else the newest of the current folder. Its subagents'
   * transcripts follow it. Throws a `UsageError` when there is none.
   */
  findLocal(session: string | undefined): LocalTranscript[];
  /** The agent's name in messages. */
  title: string;
}

/** Sums up one transcript as it grows. A line that is cut off, unknown or repeated changes nothing. */
export interface DigestReader {
  /** For a format whose paths do not show it: whether the lines so far are a subagent's. */
  readonly isSubagent?: boolean;
  add(line: string): void;
  digest(): SessionDigest;
}

export interface TranscriptIdentity {
  traceId: string;
  /** For a subagent, this is its parent's session id. */
  sessionId: string;
  subagent: boolean;
}

export interface LocalTranscript extends TranscriptIdentity {
  file: string;
}
