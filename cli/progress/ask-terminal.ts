import { createInterface } from 'node:readline/promises';
import type { Client } from '../../shared/client/client.ts';
import { hasCode } from '../../shared/errors.ts';
import type { Question } from '../../shared/schemas/conversation.ts';
import { tell } from '../output.ts';

export function hasTerminal(): boolean {
  return process.stdin.isTTY && process.stderr.isTTY;
}

/** Shows an agent's open question to whoever follows its claim. In a terminal, it takes their answer. */
export class TerminalQuestion {
  #shown: { id: string; closed: AbortController } | undefined;

  /** Call it with each reading of the claim. */
  update(api: Client, item: number, question: Question | undefined): void {
    if (question?.id === this.#shown?.id) return;
    this.#shown?.closed.abort();
    this.#shown = question && { id: question.id, closed: new AbortController() };
    if (!question || !this.#shown) return;
    tell(`\nThe agent asks:\n${question.text.replace(/^/gm, '  ')}\n`);
    if (!hasTerminal()) return tell(`Answer with: outerlayer work answer --item ${item} TEXT`);
    sendAnswer(api, item, question, this.#shown.closed.signal).catch((error: Error) => {
      if (!hasCode(error, 'ABORT_ERR')) tell(error.message);
    });
  }
}

async function sendAnswer(api: Client, item: number, { id }: Question, signal: AbortSignal): Promise<void> {
  // The terminal keeps its own line editing, and Ctrl-C stays a signal.
  const lines = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  try {
    let text = '';
    while (text.trim() === '') text = await lines.question('Your answer: ', { signal });
    await api.call('POST /v1/items/:item/answer', { params: { item }, body: { text, question: id } });
  } finally {
    lines.close();
  }
}
