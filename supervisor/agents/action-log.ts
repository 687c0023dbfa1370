import {
  MAX_ACTIONS,
  type SessionCommand,
  type SessionDigest,
  type SessionEdit,
} from '../../shared/schemas/sessions.ts';

/** So that a digest passes the gateway, which masks JSON of up to 8 MiB. */
const MAX_MIB = 7;
/** An action's result comes within so many later actions. */
const UNSETTLED = 100;

type Action = SessionCommand | SessionEdit;

/** The commands and edits of one session. Past the limits, repeats go first and then the oldest. */
export class ActionLog {
  readonly #actions = new Map<string, { action: Action; bytes: number }>();
  readonly #size = { commands: 0, edits: 0, bytes: 0 };
  #added = 0;

  /** The `index` of the next action. */
  get nextIndex(): number {
    return this.#added;
  }

  /** The caller may change its `status` and `testsFailed`. */
  get(id: string): Action | undefined {
    return this.#actions.get(id)?.action;
  }

  /** Does nothing for an id that it has. */
  add(id: string, action: Action): void {
    if (this.#actions.has(id)) return;
    const json = JSON.stringify(action);
    // The copy lets go of the longer text that a command was cut from.
    const entry = { action: JSON.parse(json) as Action, bytes: Buffer.byteLength(json) };
    this.#actions.set(id, entry);
    this.#added += 1;
    this.#count(entry, 1);
    if (this.#isOver(1)) this.#makeRoom();
  }

  /** Copies, in the order that they were added. */
  digest(): Pick<SessionDigest, 'commands' | 'edits' | 'incomplete'> {
    const actions = Array.from(this.#actions.values(), ({ action }) => ({ ...action }));
    return {
      commands: actions.filter((action) => 'command' in action),
      edits: actions.filter((action) => 'file' in action),
      ...(actions.length < this.#added && {
        incomplete: `It has more than ${MAX_ACTIONS} commands or edits, or ${MAX_MIB} MiB of them, so some earlier ones are left out.`,
      }),
    };
  }

  #makeRoom(): void {
    const seen = new Set<string>();
    for (const [id, { action }] of [...this.#actions].reverse().slice(UNSETTLED)) {
      const key = JSON.stringify({ ...action, turn: 0, index: 0, at: 0 });
      if (seen.has(key)) this.#drop(id);
      seen.add(key);
    }
    // Some room is left, or each further action would start this again.
    for (const id of this.#actions.keys()) if (this.#isOver(0.9)) this.#drop(id);
  }

  #drop(id: string): void {
    const entry = this.#actions.get(id);
    if (entry) this.#count(entry, -1);
    this.#actions.delete(id);
  }

  #count({ action, bytes }: { action: Action; bytes: number }, sign: 1 | -1): void {
    this.#size['command' in action ? 'commands' : 'edits'] += sign;
    this.#size.bytes += sign * bytes;
  }

  #isOver(share: number): boolean {
    const { commands, edits, bytes } = this.#size;
    return Math.max(commands, edits) > share * MAX_ACTIONS || bytes > share * MAX_MIB * 2 ** 20;
  }
}
