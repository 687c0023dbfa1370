import { buffer } from 'node:stream/consumers';
import { Refusal } from '../../../shared/errors.ts';
import { sizeOf } from '../../../shared/evidence/outline.ts';
import type { Artifact } from '../../../shared/schemas/items.ts';
import { html, type Content, type Html } from '../html.ts';
import { badge, details, notes, prose } from '../parts.ts';
import { END_BYTES, lastLines } from './log/terminal.ts';
import { evidenceByCriterion } from './rulings.ts';
import type { ItemView } from './view.ts';

/** The preview of a text is a read, where a browser fetches a picture or a video only when it needs it. */
const MAX_READ = 12;
const PREVIEW_LINES = 8;

/** The artifacts that are not shown beside a criterion. */
export async function artifactsSection(view: ItemView): Promise<Content> {
  const shown = new Set(evidenceByCriterion(view.item).flatMap(({ artifacts }) => artifacts));
  const others = view.item.artifacts.filter((artifact) => !shown.has(artifact));
  const gallery = async (artifacts: Artifact[], read: number): Promise<Html> => {
    const figures = artifacts.map((artifact, at) => artifactFigure(view, artifact, at < read));
    return html`<div class="gallery">${await Promise.all(figures)}</div>`;
  };
  const current = others.filter((artifact) => artifact.current);
  const stale = others.filter((artifact) => !artifact.current);
  return (
    others.length > 0 && [
      await gallery(current, MAX_READ),
      stale.length > 0 && details('stale-artifacts', `${stale.length} out of date`, await gallery(stale, 0)),
    ]
  );
}

/** Without `isRead`, nothing of it is fetched before it is in view, or played. */
export async function artifactFigure(view: ItemView, artifact: Artifact, isRead: boolean): Promise<Html> {
  const { id, name, kind, bytes, commit, current, recorder, caption } = artifact;
  const url = `${view.path}/artifacts/${id}`;
  return html`<figure id="artifact-${id}" class="artifact">
    ${await preview(view, url, artifact, isRead)}
    <figcaption>
      <a href="${url}">${name}</a> ${!current && badge('out of date')} ${prose(caption)}
      ${notes(
        kind,
        sizeOf(bytes),
        commit && html`<code>${commit.slice(0, 7)}</code>`,
        recorder === 'item' && 'reported by the build',
        html`<a href="${url}?download">Download<span class="unseen"> ${name}</span></a>`,
      )}
    </figcaption>
  </figure>`;
}

async function preview(view: ItemView, url: string, artifact: Artifact, isRead: boolean): Promise<Content> {
  const { name, mediaType, kind } = artifact;
  if (mediaType.startsWith('image/'))
    return html`<a href="${url}"><img src="${url}" alt="The picture ${name}" loading="lazy" /></a>`;
  if (mediaType.startsWith('video/'))
    return html`<video
      src="${url}"
      controls
      preload="${isRead ? 'metadata' : 'none'}"
      aria-label="${name}"
    ></video>`;
  return (
    isRead &&
    (kind === 'test' || kind === 'log') &&
    mediaType.startsWith('text/') &&
    textPreview(view, artifact)
  );
}

async function textPreview({ visitor, item }: ItemView, { id, bytes }: Artifact): Promise<Html> {
  const offset = Math.max(0, bytes - END_BYTES);
  try {
    const end = await visitor.call('GET /v1/items/:item/artifacts/:id', {
      params: { item: item.item, id },
      query: { offset },
    });
    return html`<pre class="output">${lastLines(await buffer(end), PREVIEW_LINES)}</pre>`;
  } catch (error) {
    if (error instanceof Refusal && error.code === 'removed') return notes(error.message);
    throw error;
  }
}
