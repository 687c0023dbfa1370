import { setTimeout as sleep } from 'node:timers/promises';
import { failed } from '../../../shared/claims/failed.ts';
import { ASKED_REASON, AWAITING_ANSWER } from '../../../shared/claims/reason.ts';
import { messageOf } from '../../../shared/errors.ts';
import type { Message } from '../../../shared/schemas/conversation.ts';
import type { Failed } from '../../../shared/temporal/contracts.ts';
import { counted } from '../../../shared/text.ts';
import type { LiveSession } from '../../agents/agent.ts';
import type { ClaimJob } from '../../claim/claim-job.ts';
import type { ClaimContext } from '../../claim/context.ts';
import type { AttachmentFolder } from './attachments.ts';
import { steeringMessage } from './backlog-section.ts';

const INTERVAL_MS = 1000;

export const UNANSWERED: Failed = failed(AWAITING_ANSWER, ASKED_REASON);

/** While the command runs, brings it what members send, and ends it when its question has waited too long. */
export class Listener {
  /** The agent to give comments to. Any other command reads them itself. */
  session: LiveSession | undefined;
  readonly #job: ClaimJob;
  readonly #attachments: AttachmentFolder;
  readonly #askMs: number;
  readonly #hasAgent: boolean;
  readonly #unanswered = new AbortController();
  readonly #ended = new AbortController();
  /** The messages that the agent has, or gets after its current tool call. */
  readonly #given = new Set<string>();
  readonly #deliveries: Promise<void>[] = [];
  #askedAt: number | undefined;
  /** Whether a comment is still on its way to the agent, which may only be starting. */
  #isDelivering = false;

  constructor(
    job: ClaimJob,
    attachments: AttachmentFolder,
    { askMinutes, command }: ClaimContext['settings'],
  ) {
    this.#job = job;
    this.#attachments = attachments;
    this.#askMs = askMinutes * 60_000;
    this.#hasAgent = command === undefined;
    void this.#listen(this.#ended.signal);
  }

  /** Aborts when the question's time is up. */
  get unanswered(): AbortSignal {
    return this.#unanswered.signal;
  }

  /** Resolves when the control plane knows which comments the agent got, so that the others start an amend. */
  async stop(): Promise<void> {
    this.#ended.abort();
    await Promise.all(this.#deliveries);
  }

  async hasQuestion(): Promise<boolean> {
    const { api, params, stopping: signal } = this.#job;
    const inbox = await api.call('GET /v1/claims/:claim/inbox', { params, signal }).catch(() => undefined);
    return inbox?.hasQuestion ?? false;
  }

  async #listen(signal: AbortSignal): Promise<void> {
    let lastProblem = '';
    const { watch } = this.#job;
    for (let seen = 0; ;) {
      // A question and a delivery go on with no change to the item, and a failed read must be made again.
      const isDue = this.#askedAt !== undefined || this.#isDelivering || lastProblem !== '';
      await (isDue ? sleep(INTERVAL_MS, undefined, { signal }) : watch.changeAfter(seen, signal)).catch(
        () => {},
      );
      if (signal.aborted) return;
      seen = watch.changes;
      lastProblem = await this.#look(signal).then(
        () => '',
        (error: unknown) => {
          const problem = `The item's comments could not be read: ${messageOf(error)}`;
          if (!signal.aborted && problem !== lastProblem) this.#job.logs.note(problem);
          return problem;
        },
      );
    }
  }

  /** The question's time is checked only on a reply, since nobody can answer while the control plane is away. */
  async #look(signal: AbortSignal): Promise<void> {
    const { api, params, logs } = this.#job;
    const { messages, attachments, hasQuestion, isAskersTurn } = await api.call(
      'GET /v1/claims/:claim/inbox',
      {
        params,
        signal,
      },
    );
    this.#isDelivering = this.#hasAgent && (isAskersTurn || messages.some(({ kind }) => kind !== 'note'));
    if (hasQuestion !== (this.#askedAt !== undefined))
      logs.note(hasQuestion ? 'The agent waits for an answer.' : 'The question is no longer open.');
    this.#askedAt = hasQuestion ? (this.#askedAt ?? Date.now()) : undefined;
    if (Date.now() - (this.#askedAt ?? Infinity) >= this.#askMs) this.#unanswered.abort();
    await this.#attachments.add(attachments);
    const unread = messages.filter(({ id }) => !this.#given.has(id));
    if (this.session && !signal.aborted && unread.some(({ kind }) => kind !== 'note'))
      this.#deliveries.push(this.#steer(this.session, unread));
  }

  async #steer(session: LiveSession, messages: Message[]): Promise<void> {
    const { api, params, logs, stopping: signal } = this.#job;
    const read = messages.map(({ id }) => id);
    for (const id of read) this.#given.add(id);
    logs.note(`Sent the agent ${counted(read.length, 'comment')}.`);
    if (!(await session.steer(steeringMessage(messages))))
      return read.forEach((id) => this.#given.delete(id));
    await api
      .call('POST /v1/claims/:claim/inbox', { params, body: { read }, signal })
      .catch((error: unknown) =>
        logs.note(`The item was not told that the agent has them: ${messageOf(error)}`),
      );
  }
}
