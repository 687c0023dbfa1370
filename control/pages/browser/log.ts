/** Opens a log at its end, and appends what a live one gains. */
import { Idiomorph } from 'idiomorph';
import { poll } from './poll.ts';

/** While the reader follows, older lines are dropped past this many bytes, so that the page stays quick. */
const MAX_SHOWN_BYTES = 512 * 1024;
const NEAR_END_PX = 80;

interface Growth {
  isLive: boolean;
  start: number;
  end: number;
  /** Markup, which the server has escaped. */
  lines: string;
  unfinished: string;
  hasMore: boolean;
  isHeldBack: boolean;
  /** The address of the log to move on to. */
  next?: string;
  around: [id: string, markup: string][];
}

export function followLog(): void {
  const log = document.getElementById('log');
  if (!log) return;
  if (log.dataset.opensAtEnd !== undefined) scrollToEnd();
  if (log.dataset.live === undefined) return;
  const mark = document.getElementById('following');
  mark?.removeAttribute('hidden');
  const follows = new URLSearchParams(location.search).has('follow') ? '&follow' : '';
  void poll(
    () => ({ url: `?after=${log.dataset.end}${follows}`, headers: {} }),
    async (reply) => {
      const growth = (await reply.json()) as Growth;
      const isAtEnd = scrollY + innerHeight >= document.documentElement.scrollHeight - NEAR_END_PX;
      if (growth.next !== undefined && isAtEnd) {
        location.replace(growth.next);
        return 'stop';
      }
      // The lines that a reader has scrolled back to must stay, so the log waits for their return.
      const waits = !isAtEnd && (hasGap(log, growth) || shownBytes(log) > 2 * MAX_SHOWN_BYTES);
      mark?.replaceChildren(waits ? 'scroll to the end for more' : stateOf(growth));
      mark?.classList.toggle('active', mark.textContent === 'following');
      for (const [id, markup] of growth.around) showAround(id, markup);
      if (waits) return 'wait';
      append(log, growth);
      if (isAtEnd) dropOldLines(log);
      if (isAtEnd) scrollToEnd();
      if (growth.hasMore) return 'again';
      return growth.isLive ? 'wait' : 'stop';
    },
  );
}

function stateOf({ isLive, isHeldBack, hasMore }: Growth): string {
  if (hasMore) return 'following';
  if (!isLive) return 'ended';
  return isHeldBack ? 'waiting for the end' : 'following';
}

/** A link that has the focus keeps it. */
function showAround(id: string, markup: string): void {
  const element = document.getElementById(id);
  if (element) void Idiomorph.morph(element, markup, { morphStyle: 'innerHTML' });
}

function append(log: HTMLElement, growth: Growth): void {
  const last = log.lastElementChild;
  if (!last) return;
  if (hasGap(log, growth)) log.replaceChildren(last);
  if (growth.lines !== '') {
    const lines = Object.assign(document.createElement('span'), { innerHTML: growth.lines });
    lines.dataset.start = String(growth.start);
    last.before(lines);
  }
  last.innerHTML = growth.unfinished;
  log.dataset.end = String(growth.end);
}

function dropOldLines(log: HTMLElement): void {
  while (shownBytes(log) > MAX_SHOWN_BYTES && log.children.length > 2) log.firstElementChild?.remove();
  const start = shownStart(log);
  const earlier = document.getElementById('earlier');
  earlier?.toggleAttribute('hidden', start === 0);
  earlier
    ?.querySelector('a')
    ?.setAttribute('href', `?from=${Math.max(0, start - Number(log.dataset.partBytes))}`);
}

function hasGap(log: HTMLElement, { start }: Growth): boolean {
  return start !== Number(log.dataset.end);
}

function shownStart(log: HTMLElement): number {
  return Number(log.querySelector<HTMLElement>('[data-start]')?.dataset.start ?? log.dataset.end);
}

function shownBytes(log: HTMLElement): number {
  return Number(log.dataset.end) - shownStart(log);
}

function scrollToEnd(): void {
  scrollTo(0, document.documentElement.scrollHeight);
}
