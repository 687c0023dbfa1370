import { Refusal } from '../../../../shared/errors.ts';
import type { Diff } from '../../../../shared/schemas/review.ts';
import { counted } from '../../../../shared/text.ts';
import { html, type Content, type Html } from '../../html.ts';
import { survivorsIn } from '../mutants.ts';
import { notes, prose, time } from '../../parts.ts';
import type { ItemView } from '../view.ts';
import { fileCard, fileId, isFolded, lineCounts, marksOf, pathOf } from './file.ts';
import { isSeen, looksOf, sincePath, type ShownLook } from './looks.ts';
import { filePart, partLink, readFile } from './part.ts';
import { strayDrafts } from './threads.ts';
import { partQuery, searchOf, type DiffView, type FileView } from './view.ts';

/** How much of a diff comes with the page. The browser fetches the rest as it comes into view. */
const AT_FIRST = { files: 25, lines: 1000, bytes: 300_000 };
const OPEN_COMMITS = 5;

/** The commits and the diff, for each repository that the item changes. */
export async function changesSection(view: ItemView): Promise<Content> {
  const { visitor, item, path, query, comments } = view;
  const looks = await looksOf(view);
  if (looks.length === 0) return undefined;
  const params = { item: item.item };
  const repositories: Content[] = [];
  for (const look of looks) {
    const { repository, shown: head } = look;
    const since = query.since === 'last' ? look.earlier : undefined;
    const isProposed = item.pullRequests.some(
      (one) => one.repository === repository && one.state !== 'closed',
    );
    try {
      const diff = await visitor.call('GET /v1/items/:item/diff', {
        params,
        query: { repository, head, since },
      });
      const diffView = { visitor, item: item.item, path, diff, comments, survivors: survivorsIn(item, diff) };
      repositories.push(
        overview(diffView, choices(diffView, look, sincePath(path, looks)), isProposed),
        await fileCards(diffView),
      );
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      repositories.push(
        html`<p role="alert">The changes in ${repository} cannot be shown. ${error.message}</p>`,
      );
    }
  }
  return [strayDrafts(view), repositories];
}

function overview(view: DiffView, links: Content, isProposed: boolean): Html {
  const { path, diff } = view;
  const { repository, head, since, files, fileCount } = diff;
  const count = (role: string): number => files.filter((file) => file.role === role).length;
  const unlisted = fileCount - files.length;
  return html`<div class="card diff-overview" id="changes-in-${repository}">
    <h3>${repository} <code>${(since ?? diff.mergeBase).slice(0, 7)}..${head.slice(0, 7)}</code></h3>
    ${!isProposed && notes('These commits have no pull request.')} ${links}
    <p class="diff-totals">
      ${since && fileCount === 0 ? 'No file has changed since your last look.' : [counted(fileCount, 'file'), ' ', lineCounts(diff)]}
      ${count('policy') > 0 && html`<span class="badge bad">${count('policy')} in .outerlayer</span>`}
      ${count('test') > 0 && html`<span class="badge pending">${count('test')} in tests</span>`}
      <a href="${path}/diff.patch?${searchOf({ repository, head, since }).toString()}">Download the patch</a>
    </p>
    ${diff.tookInBase && notes('The branch has taken in its base since then. What came from the base is left out.')}
    ${unlisted > 0 && html`<p role="alert">This page shows the first ${files.length} files. The patch has the other ${unlisted} too.</p>`}
    ${commitList(diff)} ${files.length > 1 && fileList(view)}
  </div>`;
}

function choices({ path, diff }: DiffView, look: ShownLook, toNewest: string): Content {
  if (!isSeen(look))
    return html`<p class="diff-moved">
      The branch has moved since ${look.shown === look.head ? 'your last look' : 'you opened this page'}.
      <a href="${toNewest}">Show what changed</a>
    </p>`;
  if (look.earlier === undefined) return undefined;
  return html`<p class="diff-choices">
    <a class="button" href="${path}#changes" aria-current="${String(!diff.since)}">All changes</a>
    <a class="button" href="${path}?since=last#changes" aria-current="${String(Boolean(diff.since))}"
      >Since my last look</a
    >
  </p>`;
}

function commitList({ repository, commits, commitCount }: Diff): Html {
  const earlier = commitCount - commits.length;
  const entries = commits.map(
    ({ id, author, at, subject, body }) =>
      html`<li>
        <code>${id.slice(0, 7)}</code> <bdi>${subject}</bdi> ${notes(author, time(at))} ${prose(body)}
      </li>`,
  );
  return html`<details id="commits-in-${repository}" ${commitCount <= OPEN_COMMITS && 'open'}>
    <summary>
      ${counted(commitCount, 'commit')}${earlier > 0 && `, of which the newest ${commits.length} are listed`}
    </summary>
    <ol class="diff-list">
      ${entries}
    </ol>
  </details>`;
}

function fileList(view: DiffView): Html {
  const entries = fileViews(view).map(
    (one) =>
      html`<li>
        <a href="#${fileId(one)}"><code>${pathOf(one.file)}</code></a> ${marksOf(one.file)}
      </li>`,
  );
  return html`<details id="files-in-${view.diff.repository}">
    <summary>Go to a file</summary>
    <ul class="diff-list">
      ${entries}
    </ul>
  </details>`;
}

async function fileCards(view: DiffView): Promise<Content> {
  const room = { ...AT_FIRST };
  const cards: Content[] = [];
  for (const one of fileViews(view)) {
    const isOpen = !isFolded(one);
    let body: Content = partLink(view.path, partQuery(one), 'Show the changes');
    if (isOpen && Math.min(...Object.values(room)) > 0) {
      const content = await readFile(one);
      body = filePart(one, content, partQuery(one));
      room.files -= 1;
      room.lines -= one.file.added + one.file.removed;
      room.bytes -= content.hunks.length > 0 ? content.newBytes : 0;
    }
    cards.push(fileCard(one, body, isOpen));
  }
  return cards;
}

function fileViews(view: DiffView): FileView[] {
  return view.diff.files.map((file, index) => ({ ...view, file, index }));
}
