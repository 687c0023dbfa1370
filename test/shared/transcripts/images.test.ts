import { describe, expect, test } from 'vitest';
import { readEntries } from '../../../shared/transcripts/read.ts';

const text = { type: 'text', text: 'Look.' };

const claudeImage = (type: string, data: string) => ({ type: 'image', source: { media_type: type, data } });
const ROWS = {
  "Claude Code's prompt": (type: string, data: string) => ({
    type: 'user',
    message: { content: [text, claudeImage(type, data)] },
  }),
  "Claude Code's message during a turn": (type: string, data: string) => ({
    type: 'attachment',
    attachment: { type: 'queued_command', commandMode: 'prompt', prompt: [text, claudeImage(type, data)] },
  }),
  "Codex's prompt": (type: string, data: string) => ({
    type: 'event_msg',
    payload: {
      type: 'item_completed',
      item: {
        type: 'UserMessage',
        content: [text, { type: 'image', image_url: `data:${type};base64,${data}` }],
      },
    },
  }),
};

describe.for(Object.entries(ROWS))('%s', ([, row]) => {
  test('has its picture', () => {
    expect(readEntries(JSON.stringify(row('image/webp', 'AAA=')))).toEqual([
      { kind: 'user', text: 'Look.', images: [{ mediaType: 'image/webp', data: 'AAA=' }] },
    ]);
  });

  test.for([
    ['image/svg+xml', 'AAA='],
    ['image/png', 'AA[REDACTED]A='],
    ['image/png', ''],
  ] as const)('keeps only its text beside %s with the data "%s"', ([type, data]) => {
    expect(readEntries(JSON.stringify(row(type, data)))).toEqual([{ kind: 'user', text: 'Look.' }]);
  });
});
