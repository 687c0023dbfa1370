/** A transcript's entries as a conversation. */
import { counted, cut, oneLine } from '../../../../shared/text.ts';
import type { CallEntry, Image, ResultEntry } from '../../../../shared/transcripts/entries.ts';
import { html, type Content, type Html } from '../../html.ts';
import { markdown } from '../../markdown.ts';
import { badge, notes } from '../../parts.ts';
import { coloured } from '../log/terminal.ts';
import type { Keyed } from './read.ts';

const MAX_PICTURES = 20;
const MAX_MESSAGE_LENGTH = 20_000;
const MAX_OUTPUT_LENGTH = 6000;
/** The fields that best say what a call did. The first that it has is its summary. */
const TELLING_FIELDS = ['command', 'cmd', 'file_path', 'pattern', 'description', 'path', 'url', 'query'];

interface Setting {
  /** That of the transcript's page. */
  url: string;
  /** A feed folds the prompts, since it shows the comments that they quote. */
  place: 'page' | 'feed';
  /** Whether a call without a result may still get one. */
  isRunning: boolean;
}

/** Returns what shows one of `entries`. A result shows with its call, where that is among them. */
export function entryRenderer(entries: Keyed[], setting: Setting): (entry: Keyed) => Content {
  const { url, place } = setting;
  const results = new Map(entries.flatMap((entry) => (entry.kind === 'result' ? [[entry.id, entry]] : [])));
  const calls = new Set(entries.flatMap((entry) => (entry.kind === 'call' ? entry.id : [])));
  return (entry) => {
    const id = `entry-${entry.key}`;
    switch (entry.kind) {
      case 'user': {
        const content = [said(entry), pictures(url, entry)];
        return place === 'feed' ? fold(id, 'Prompt', content) : message(id, 'user', content);
      }
      case 'agent':
        return message(id, 'agent', said(entry));
      case 'thinking':
      case 'context':
        return entry.text && fold(id, entry.kind === 'thinking' ? 'Thinking' : 'Context', said(entry));
      case 'call':
        return callFold(id, entry, results.get(entry.id), setting);
      case 'result':
        return (
          !calls.has(entry.id) &&
          fold(id, 'The result of an earlier call', [output(entry.text), pictures(url, entry)])
        );
    }
  };
}

function message(id: string, from: 'user' | 'agent', content: Content): Html {
  return html`<div id="${id}" class="message from-${from}">
    <h2>${from === 'user' ? 'Prompt' : 'Agent'}</h2>
    ${content}
  </div>`;
}

function said({ text }: { text: string }): Content {
  return markdown(shortened(text, MAX_MESSAGE_LENGTH));
}

function pictures(url: string, { key, images = [] }: { key: string; images?: Image[] }): Content {
  return images.slice(0, MAX_PICTURES).map((_, at) => {
    const source = `${url}/pictures/${key}-${at}`;
    return html`<a class="picture" href="${source}"
      ><img src="${source}" alt="Picture ${at + 1}" loading="lazy"
    /></a>`;
  });
}

function callFold(
  id: string,
  { tool, input }: CallEntry,
  result: Keyed<ResultEntry> | undefined,
  { url, isRunning }: Setting,
): Html {
  const fields =
    typeof input === 'object' && input !== null ? Object.entries(input) : [['input', input] as const];
  const texts = new Map(
    fields.map(([name, value]) => [name, typeof value === 'string' ? value : (JSON.stringify(value) ?? '')]),
  );
  const [telling = ''] = [...TELLING_FIELDS.flatMap((name) => texts.get(name) ?? []), ...texts.values()];
  const state = result ? result.failed && badge('failed') : badge(isRunning ? 'running' : 'no result');
  const summary = html`<b>${cut(tool, 100)}</b> <code>${oneLine(cut(telling, 160))}</code> ${state}
    ${result?.images && badge(counted(result.images.length, 'picture'))}`;
  return fold(id, summary, [
    [...texts].slice(0, 20).map(([name, text]) => [notes(cut(name, 100)), output(text)]),
    result && [notes('Result'), output(result.text), pictures(url, result)],
  ]);
}

function fold(id: string, summary: Content, content: Content): Html {
  return html`<details id="${id}" class="call">
    <summary>${summary}</summary>
    ${content}
  </details>`;
}

function output(text: string): Html {
  return html`<pre class="output">${coloured(shortened(text, MAX_OUTPUT_LENGTH))}</pre>`;
}

/** Keeps both ends, since a command's output tends to end with what matters. */
function shortened(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const gap = `\n\n[${text.length - limit} characters are left out here. The download has them.]\n\n`;
  return text.slice(0, limit / 2) + gap + text.slice(-limit / 2);
}
