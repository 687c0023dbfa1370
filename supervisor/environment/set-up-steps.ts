import type { Writable } from 'node:stream';
import { CapturedOutput } from '../logs/captured-output.ts';
import type { JobLogs } from '../logs/job-logs.ts';
import { runLimited } from '../sandboxes/run-limited.ts';
import type { Sandbox, Step } from '../sandboxes/sandbox.ts';
import { timeLimit, type TimeLimit } from '../time-limit.ts';

const MAX_OUTPUT_BYTES = 1024 * 1024;

/** A time limit whose clock has not started yet. */
export type TimeBudget = Omit<TimeLimit, 'signal'>;
type Command = Pick<Step, 'argv' | 'cwd' | 'env'>;

/** The folder and the variables that a step runs with. */
export interface StepContext {
  cwd: string;
  env: Record<string, string>;
}

/** Ends a set-up. Its message is the reason. */
export class SetUpFailed extends Error {}

export interface SetUpSecrets {
  /** For the steps that `run` starts, and for no later one. */
  variables: Record<string, string>;
  /** Set when the runner has secrets that this set-up does not get. */
  withheld?: { why: string; onFailure(): Promise<void> };
}

export interface SetUpOptions {
  stepMinutes: number;
  whole: TimeBudget | undefined;
  secrets: SetUpSecrets;
  jobLogs: JobLogs;
  /** Sentences on the hosts that have been refused so far. */
  refusals: () => string[];
}

/** Runs the steps of one set-up, each within its time, and throws `SetUpFailed` for one that fails. */
export class SetUpSteps {
  readonly sandbox: Sandbox;
  readonly log: Writable;
  /** Sentences on what the set-up left undone, for the agent's prompt. */
  readonly undone: string[] = [];
  readonly #jobLogs: JobLogs;
  readonly #stepMinutes: number;
  readonly #startedAt = performance.now();
  readonly #suspects: string[] = [];
  readonly #refusals: () => string[];
  #secrets: SetUpSecrets;
  #whole: TimeLimit | undefined;

  constructor(
    sandbox: Sandbox,
    log: Writable,
    { stepMinutes, whole, secrets, jobLogs, refusals }: SetUpOptions,
  ) {
    this.#refusals = refusals;
    this.#jobLogs = jobLogs;
    this.#secrets = secrets;
    this.sandbox = sandbox;
    this.log = log;
    this.#stepMinutes = stepMinutes;
    this.#whole = whole && timeLimit(whole.minutes, whole.setting);
  }

  get lacksSecrets(): boolean {
    return this.#secrets.withheld !== undefined;
  }

  /** For a step that starts now: its own limit, or that of the whole set-up if that ends first. */
  limit(): TimeLimit {
    const spentMinutes = (performance.now() - this.#startedAt) / 60_000;
    return this.#whole && this.#whole.minutes - spentMinutes <= this.#stepMinutes
      ? this.#whole
      : timeLimit(this.#stepMinutes, 'build.setupMinutes');
  }

  /** Later steps get no secrets, since other code may run beside them. Nor do they fail for time that earlier ones used. */
  finish(): void {
    this.#secrets = { variables: {} };
    this.#whole = undefined;
  }

  note(line: string): void {
    if (this.log.writable) this.log.write(`${line}\n`);
  }

  /** Tells the agent and the logs of something that is left undone. */
  report(note: string): void {
    this.undone.push(note);
    this.note(note);
    this.#jobLogs.note(note);
  }

  /** Reports what may make a later step fail, and adds it to such a failure's reason. */
  suspect(note: string): void {
    this.report(note);
    this.#suspects.push(note);
  }

  async run(subject: string, command: Command): Promise<void> {
    const { variables, withheld } = this.#secrets;
    this.note(`--- ${subject}`);
    if (withheld) this.note(withheld.why);
    try {
      await this.#run(subject, { ...command, env: { ...command.env, ...variables }, stdout: this.log });
    } catch (error) {
      if (!withheld || !(error instanceof SetUpFailed)) throw error;
      await withheld.onFailure();
      throw new SetUpFailed(`${error.message} ${withheld.why}`);
    }
  }

  /** Returns standard output, which stays out of the log. */
  async read(subject: string, command: Command): Promise<string> {
    const stdout = new CapturedOutput(MAX_OUTPUT_BYTES);
    await this.#run(subject, { ...command, stdout, stderr: this.log });
    if (stdout.isCut) throw new SetUpFailed(`${subject} printed more than 1 MB.`);
    return stdout.text();
  }

  async #run(subject: string, step: Omit<Step, 'signal'>): Promise<void> {
    const before = this.#refusals().length;
    const outcome = await runLimited(this.sandbox, subject, this.limit(), step);
    if (outcome.status !== 'failed') return;
    // A tool's own words on a refused host are seldom plain, and seldom at the end of its output.
    const refused = this.#refusals().slice(before).slice(-1);
    throw new SetUpFailed([outcome.reason, ...this.#suspects, ...refused].join(' '));
  }
}
