import type { IncomingHttpHeaders } from 'node:http';
import { StringDecoder } from 'node:string_decoder';
import type { ReplyUsage, UsageReader } from './route.ts';

/** No event or whole reply of a model comes near this. */
export const MAX_EVENT_LENGTH = 32 * 1024 * 1024;

/** Takes the JSON events of one reply, or the reply itself where it is not streamed. */
export interface EventCounter {
  add(event: unknown): void;
  usage(): ReplyUsage | undefined;
  error: UsageReader['error'];
  /** Matches the events with which a stream starts before the model has taken the request. */
  opening?: RegExp;
}

/** Reads a reply that is one JSON document, or server-sent events with one on each `data:` line. */
export function jsonUsageReader(headers: IncomingHttpHeaders, counter: EventCounter): UsageReader {
  const isStream = headers['content-type']?.includes('event-stream') === true;
  const decoder = new StringDecoder();
  let held = '';
  let isOpening = isStream && counter.opening !== undefined;
  const take = (text: string): void => {
    if (isOpening && text.startsWith('data:')) isOpening = counter.opening?.test(text) === true;
    // Most events hold a few words of text, and are not worth parsing.
    if (!/"(usage|error)"/.test(text)) return;
    try {
      counter.add(JSON.parse(text.replace(/^data:/, '')));
    } catch {
      // What is not JSON has no figure.
    }
  };
  return {
    add(chunk) {
      const [first = '', ...others] = isStream ? decoder.write(chunk).split('\n') : [decoder.write(chunk)];
      if (held.length < MAX_EVENT_LENGTH) held += first;
      for (const line of others) {
        take(held);
        held = line;
      }
    },
    isOpening: () => isOpening,
    error: () => counter.error(),
    end() {
      take(held);
      return counter.usage();
    },
  };
}
