import { statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import type { Client } from '../../shared/client/client.ts';
import { Failure } from '../../shared/errors.ts';
import type { Answer, Message } from '../../shared/schemas/conversation.ts';
import { replaceFile } from '../../shared/system/replace-file.ts';
import type { Connect } from '../connection/connect.ts';
import { itemCommand, type ItemOptions } from '../options.ts';
import { print, tell } from '../output.ts';

const POLL_MS = 500;

/** The commands with which a build talks to the members. */
export function addAsk(program: Command, connect: Connect): void {
  itemCommand(program, 'ask <question>', 'inside a build, ask the members, and print their answer').action(
    (text: string, { item, ...options }: ItemOptions) =>
      connect(async (api) => {
        await api.call('POST /v1/items/:item/question', { params: { item }, body: { text } });
        tell('Asked. Waiting for an answer.');
        const { message, ...answer } = await answerTo(api, item);
        await takeMessages(api, item, [message], () => print(options, answer, answer.text));
      }),
  );

  itemCommand(program, 'inbox', 'inside a build, print the unread comments, and mark them as read').action(
    ({ item, ...options }: ItemOptions) =>
      connect((api) =>
        takeMessages(api, item, undefined, (messages) => {
          const paragraphs = messages.map(
            ({ kind, author, text }) => `${author}${kind === 'note' ? ' (background)' : ''}:\n${text}`,
          );
          print(options, { messages }, paragraphs.join('\n\n'));
        }),
      ),
  );
}

/** With no answer in time, the supervisor ends the command, and this with it. */
async function answerTo(api: Client, item: number): Promise<Answer> {
  for (;;) {
    await sleep(POLL_MS);
    const { question, answer } = await api.call('GET /v1/items/:item/question', { params: { item } });
    if (answer) return answer;
    if (!question) throw new Failure('The question was withdrawn without an answer.');
  }
}

/** They count as read, so they are shown before anything can fail. The supervisor brings attachments too, but may not have yet. */
async function takeMessages(
  api: Client,
  item: number,
  only: string[] | undefined,
  show: (messages: Message[]) => void,
): Promise<void> {
  const { messages, attachments } = await api.call('POST /v1/items/:item/inbox', {
    params: { item },
    body: { only },
  });
  show(messages);
  const folder = process.env.OUTERLAYER_ATTACHMENTS;
  if (!folder) return;
  for (const { id, name, bytes } of attachments) {
    const file = join(folder, name);
    if (statSync(file, { throwIfNoEntry: false })?.size === bytes) continue;
    await replaceFile(file, await api.call('GET /v1/items/:item/attachments/:id', { params: { item, id } }));
  }
}
