import { showNotice } from './notices.ts';

/** Opens the artifact that a report's link names. A report's script can ask for that too, but only after a click. */
export function openReportLinks(): void {
  const frame = document.querySelector<HTMLIFrameElement>('iframe.report');
  if (!frame) return;
  addEventListener('message', ({ source, data }: MessageEvent<{ link?: unknown } | null>) => {
    if (source !== frame.contentWindow || typeof data?.link !== 'string') return;
    if (!navigator.userActivation.isActive) return;
    const name = data.link
      .replace(/[?#].*/s, '')
      .split('/')
      .at(-1);
    const link = [...document.querySelectorAll<HTMLAnchorElement>('[data-file]')].find(
      ({ dataset: { file = '' } }) => [file, encodeURI(file), encodeURIComponent(file)].includes(name ?? ''),
    );
    if (link) location.assign(link.href);
    else showNotice('The file that this link names is no artifact of the item.', 'bad');
  });
}
