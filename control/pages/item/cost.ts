import { costText } from '../../../shared/evidence/sessions.ts';
import type { Session } from '../../../shared/schemas/items.ts';
import { counted } from '../../../shared/text.ts';
import { html, type Content } from '../html.ts';
import { notes, table, time } from '../parts.ts';
import { ownerOf } from './transcript/names.ts';
import { transcriptPath, type ItemView } from './view.ts';

const TOKEN_KINDS = ['input', 'output', 'cacheRead', 'cacheWrite'] as const;
const HEADINGS = ['Session', 'Turns', 'Models', 'Input', 'Output', 'Cache read', 'Cache write', 'Cost'];

export function costSection(view: ItemView): Content {
  const { sessions, judging, cost, claims } = view.item;
  const waits = claims.flatMap(({ status, waitingFor }) =>
    status === 'running' && waitingFor
      ? html`<p class="caution">Waiting for the model: ${waitingFor}</p>`
      : [],
  );
  const rows = sessions.map((session) => [nameOf(view, session), session.turns, ...spending(session)]);
  if (judging.runs > 0)
    rows.push([['Judges', notes(counted(judging.runs, 'run'))], '', ...spending(judging)]);
  return [
    waits,
    rows.length > 0 && table(HEADINGS, rows),
    html`<p>
      Total at list prices: <b>${costText(cost)}</b>${rows.length === 0 && '. No agent session is linked.'}
    </p>`,
  ];
}

function nameOf({ item, path }: ItemView, session: Session): Content {
  const { traceId, agent, savedAt, bytes } = session;
  const name = `Of ${ownerOf(item, session)}`;
  return [
    bytes > 0 ? html`<a href="${transcriptPath(path, traceId)}">${name}</a>` : name,
    notes(agent, savedAt && time(savedAt)),
  ];
}

function spending({ tokens, cost }: Pick<Session, 'tokens' | 'cost'>): string[] {
  const sums = TOKEN_KINDS.map((kind) => Object.values(tokens).reduce((sum, usage) => sum + usage[kind], 0));
  return [Object.keys(tokens).join(', '), ...sums.map((sum) => sum.toLocaleString('en')), costText(cost)];
}
