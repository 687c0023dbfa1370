/** Items as an agent reads them: short enough for its context. */
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { hasEnded } from '../../shared/claims/status.ts';
import { allPages } from '../../shared/client/all-pages.ts';
import type { Client, Reply } from '../../shared/client/client.ts';
import { standingOf, whyBlocked } from '../../shared/evidence/standing.ts';
import type { Item } from '../../shared/schemas/items.ts';
import { cut } from '../../shared/text.ts';
import { renderTerminal } from '../progress/print-evidence.ts';

const MAX_COMMENTS = 5;
/** In characters. */
const MAX_TEXT = 4000;
const MAX_EVIDENCE = 20_000;

export async function itemResult(api: Client, shown: Item): Promise<CallToolResult> {
  const { item, title, repository, state, verdict, headline, url, question, claims, queued } = shown;
  const comments = await allPages((query) =>
    api.call('GET /v1/items/:item/comments', { params: { item }, query }),
  );
  const isDue = comments.some(({ delivery }) => delivery?.state === 'pending');
  const blocked = state === 'open' ? whyBlocked(shown.after ?? []) : undefined;
  return resultOf({
    item,
    title,
    repository,
    state,
    verdict,
    headline,
    url,
    blocked,
    isUnderWay:
      !question && !blocked && state === 'open' && (isDue || queued !== undefined || !claims.every(hasEnded)),
    question: question?.text,
    body: cut(shown.body, MAX_TEXT),
    criteria: shown.criteria,
    evidence: cut(renderTerminal(shown), MAX_EVIDENCE),
    comments: comments
      .slice(-MAX_COMMENTS)
      .map(({ author, body }) => ({ author, body: cut(body, MAX_TEXT) })),
  });
}

export function listResult({ entries, next }: Reply<'GET /v1/items'>): CallToolResult {
  const items = entries.map((entry) => {
    const { item, title, repository, verdict, priority, question } = entry;
    const { words, cause } = standingOf(entry);
    return {
      item,
      title,
      repository,
      state: words,
      verdict,
      priority,
      cause,
      question: question && cut(question.text, 300),
    };
  });
  return resultOf({ items, next });
}

function resultOf(value: Record<string, unknown>): CallToolResult {
  return { content: [{ type: 'text', text: JSON.stringify(value) }], structuredContent: value };
}
