/** Shows the criteria as they will be read, while they are typed. `../order/preview.ts` renders them. */
const PAUSE_MS = 300;

export function previewCriteria(): void {
  const box = document.querySelector<HTMLElement>('#criteria-preview');
  const field = document.querySelector<HTMLTextAreaElement>('textarea#criteria');
  const csrf = field?.form?.querySelector<HTMLInputElement>('[name=csrf]')?.value;
  if (!box?.dataset.url || !field || !csrf) return;
  const { url } = box.dataset;

  const refresh = async (): Promise<void> => {
    const criteria = field.value;
    const reply = await fetch(url, { method: 'POST', body: new URLSearchParams({ csrf, criteria }) }).catch(
      () => undefined,
    );
    const markup = reply?.ok ? await reply.text() : '';
    if (field.value === criteria) box.innerHTML = markup;
  };
  let timer: number | undefined;
  field.addEventListener('input', () => {
    clearTimeout(timer);
    timer = window.setTimeout(() => void refresh(), PAUSE_MS);
  });
  // A draft, or the browser's history, may have filled the field.
  addEventListener('pageshow', () => field.value !== field.defaultValue && void refresh());
}
