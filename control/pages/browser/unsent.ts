/**
 * The browser's half of a form that outlived its login; `../unsent.ts` is the other. The form waits in local storage,
 * since a login link opens in another tab, and is typed into its page at the next visit. It is never sent unasked.
 */
const KEY = 'unsent-form';
const KEEP_MS = 3_600_000;

type Field = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;

interface UnsentForm {
  page: string;
  action: string;
  fields: URLSearchParams;
}

export function keepUnsentForm(): void {
  try {
    const carrier = document.querySelector<HTMLElement>('[data-unsent]');
    if (carrier) store(carrier);
    else resume();
  } catch (error) {
    // Where storage is off or full, the pages carry the form as they do without scripts.
    if (!(error instanceof DOMException)) throw error;
  }
}

function store({ dataset }: HTMLElement): void {
  localStorage.setItem(KEY, `${dataset.unsent}&until=${Date.now() + KEEP_MS}`);
  document.querySelector('input[name=unsent]')?.remove();
  const unsent = stored();
  if (unsent && dataset.then === 'return') location.replace(unsent.page);
}

function stored(): UnsentForm | undefined {
  const { page, action, fields, until } = Object.fromEntries(
    new URLSearchParams(localStorage.getItem(KEY) ?? ''),
  );
  if (page && action && Number(until) > Date.now())
    return { page, action, fields: new URLSearchParams(fields) };
  localStorage.removeItem(KEY);
  return undefined;
}

function resume(): void {
  const unsent = stored();
  if (!unsent) return;
  const login = document.querySelector<HTMLElement>('[data-factory-path]');
  const next = login?.querySelector<HTMLInputElement>('[name=next]');
  if (next?.value === '' && unsent.page.startsWith(`${login?.dataset.factoryPath}/`))
    next.value = unsent.page;
  if (location.pathname !== unsent.page.split('?')[0]) return;

  localStorage.removeItem(KEY);
  const form = [...document.forms].find((one) => isSameForm(one, unsent));
  if (form) fill(form, unsent.fields);
  else showApart(unsent.fields);
  const notice = { role: 'status', className: 'pending' };
  const files = unsent.fields.has('lostFiles') ? ', attach its files again' : '';
  const textContent = `You are logged in again. Your form was not sent: check it${files}, and send it again.`;
  document
    .querySelector('.notices')
    ?.append(Object.assign(document.createElement('p'), notice, { textContent }));
}

function fieldsOf(form: HTMLFormElement): Field[] {
  return [...form.querySelectorAll<Field>('input, textarea, select')].filter(
    ({ name, type }) => !['', 'csrf', 'once'].includes(name) && type !== 'file',
  );
}

/** A hidden field says what a form is about, such as a line or a commit. One with `data-restore` is filled instead. */
function isIdentifying(field: Field): boolean {
  return field.type === 'hidden' && !('restore' in field.dataset);
}

function isSameForm(form: HTMLFormElement, { action, fields }: UnsentForm): boolean {
  return (
    form.getAttribute('action')?.split('#')[0] === action &&
    fieldsOf(form).every((field) => !isIdentifying(field) || fields.getAll(field.name).includes(field.value))
  );
}

function fill(form: HTMLFormElement, values: URLSearchParams): void {
  const fields = fieldsOf(form).filter((field) => !isIdentifying(field));
  for (const field of fields) {
    if (field instanceof HTMLInputElement && ['checkbox', 'radio'].includes(field.type))
      field.checked = values.getAll(field.name).includes(field.value);
    else field.value = values.get(field.name) ?? field.value;
  }
  for (const fold of document.querySelectorAll('details')) fold.open ||= fold.contains(form);
  const first = fields.find(({ type }) => type !== 'hidden');
  first?.focus();
  form.scrollIntoView({ block: 'center' });
}

/** For a form that the page no longer has. It stands outside `main`, where no live update removes it. */
function showApart(values: URLSearchParams): void {
  const texts = ['title', 'body', 'criteria', 'reason']
    .flatMap((name) => values.getAll(name))
    .filter(Boolean);
  if (texts.length === 0) return;
  const text = Object.assign(document.createElement('textarea'), { value: texts.join('\n\n'), rows: 6 });
  const label = document.createElement('label');
  label.append('What you typed', text);
  const box = Object.assign(document.createElement('aside'), {
    className: 'card unsent',
    ariaLabel: 'Not sent',
  });
  box.append(label);
  document.querySelector('main')?.before(box);
}
