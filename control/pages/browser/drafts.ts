/**
 * On a page with `data-drafts`, keeps what is typed or chosen in each field that has an id. It outlasts a reload,
 * another action and a refusal, until its own form succeeds.
 */
type Field = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;

const FIELDS = '[data-drafts] :is(input, textarea, select)[id]:not([type=file])';
/** Holds the keys of the fields that the last form sent. Its answer may be another page. */
const SENT = 'sent drafts';

const restored = new WeakSet<Field>();

export function keepDrafts(): void {
  if (document.querySelector('.notices [role=status]'))
    for (const key of JSON.parse(sessionStorage.getItem(SENT) ?? '[]') as string[])
      sessionStorage.removeItem(key);
  sessionStorage.removeItem(SENT);

  restore();
  document.addEventListener('page:updated', restore);
  document.addEventListener('input', ({ target }) => {
    const field = target as Field;
    if (field.matches(FIELDS))
      sessionStorage.setItem(keyOf(field), isBox(field) ? String(field.checked) : field.value);
  });
  document.addEventListener('submit', ({ target }) => {
    const keys = [...(target as Element).querySelectorAll<Field>(FIELDS)].map(keyOf);
    sessionStorage.setItem(SENT, JSON.stringify(keys));
  });
}

/** A live update can bring a form back, so each field is filled when it first shows. */
function restore(): void {
  for (const field of document.querySelectorAll<Field>(FIELDS)) {
    if (restored.has(field)) continue;
    restored.add(field);
    const draft = sessionStorage.getItem(keyOf(field));
    if (draft === null) continue;
    if (isBox(field)) field.checked = draft === 'true';
    else if (field instanceof HTMLSelectElement) {
      for (const option of field.options) if (option.value === draft) option.selected = true;
    } else {
      field.value = draft;
      if (draft !== '') unfold(field);
    }
  }
}

export function unfold(element: Element): void {
  for (let fold; (fold = element.closest('details:not([open])'));) fold.setAttribute('open', '');
}

function keyOf({ id }: Field): string {
  return `draft ${location.pathname} ${id}`;
}

function isBox(field: Field): field is HTMLInputElement & { type: 'checkbox' } {
  return field.type === 'checkbox';
}
