/**
 * The browser's half of a live page: it changes only the elements that differ in a newer version.
 * An element with `data-keep` is left alone, with all that it holds, until that attribute's value changes.
 * After each change, the document gets the event `page:updated`.
 */
import { Idiomorph } from 'idiomorph';
import { poll } from './poll.ts';

/** What the visitor sets: a fold's state, and a field's content. */
const VISITORS_ATTRIBUTES = new Set(['open', 'value', 'checked', 'selected']);
/** A form that the visitor has opened or typed in stays about the heads, failures or question that they saw then, and so can be refused. */
const SERVERS_VALUES =
  'button, progress, [name=csrf], input[type=hidden]:not([name=once], .ask[open] *, form:has(textarea:valid) *)';

export function followPage(): void {
  const main = document.querySelector('main');
  if (!main?.dataset.version) return;
  void poll(
    () => ({ url: location.href, headers: { 'page-version': main.dataset.version ?? '' } }),
    async (reply) => {
      if (reply.status !== 204)
        update(main, new DOMParser().parseFromString(await reply.text(), 'text/html'));
      return main.dataset.version ? 'wait' : 'stop';
    },
  );
}

function update(main: HTMLElement, page: Document): void {
  const newer = page.querySelector('main');
  if (!newer) throw new Error('The reply is not a page of ours.');
  document.title = page.title;
  main.dataset.version = newer.dataset.version;
  // A notice such as "Cancelling" tells of a state that has then passed.
  if (stateOf(main) !== stateOf(newer)) document.querySelector('.notices .good')?.remove();
  const anchor = scrollAnchor(main);
  const top = anchor?.getBoundingClientRect().top ?? 0;
  void Idiomorph.morph(main, [...newer.childNodes], {
    morphStyle: 'innerHTML',
    callbacks: {
      beforeNodeMorphed: (shown, fresh) => keepOf(shown) === undefined || keepOf(shown) !== keepOf(fresh),
      beforeNodeRemoved: (node) => !holdsTypedText(node),
      beforeAttributeUpdated: (name, element) =>
        !VISITORS_ATTRIBUTES.has(name) || element.matches(SERVERS_VALUES),
    },
  });
  if (anchor?.isConnected) scrollBy(0, anchor.getBoundingClientRect().top - top);
  document.dispatchEvent(new Event('page:updated'));
}

/** The element that must not move on the screen: the field in use, or else what is being read. */
function scrollAnchor(main: HTMLElement): Element | undefined {
  if (scrollY === 0) return undefined;
  const field = main.querySelector('textarea:focus, input:focus');
  const box = field?.getBoundingClientRect();
  if (field && box && box.bottom > 0 && box.top < innerHeight) return field;
  const read = document.elementFromPoint(innerWidth / 2, innerHeight / 3)?.closest('[id]');
  return read && read !== main ? read : undefined;
}

function stateOf(main: Element): string | undefined {
  return main.querySelector<HTMLElement>('#verdict')?.dataset.state;
}

function keepOf(node: Node): string | undefined {
  return node instanceof HTMLElement ? node.dataset.keep : undefined;
}

function holdsTypedText(node: Node): boolean {
  if (!(node instanceof Element)) return false;
  const fields = node.querySelectorAll<HTMLTextAreaElement | HTMLInputElement>(
    'textarea, input:is([type=text], [type=file])',
  );
  return [...fields].some(({ value, defaultValue }) => value !== defaultValue);
}
