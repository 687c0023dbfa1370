/**
 * A form that makes work keeps its token in the browser's history. Going back loads the page anew, and sending the
 * same form from there must not make a second item.
 */
export function keepFormToken(): void {
  const token = document.querySelector<HTMLInputElement>('form:has(#repository) [name=once]');
  if (!token) return;
  const { once = token.value } = (history.state ?? {}) as { once?: string };
  token.value = once;
  history.replaceState({ once }, '');
}
