import type { FastifyInstance } from 'fastify';
import type { Services } from '../services.ts';
import { html } from './html.ts';
import { sendPage } from './layout.ts';
import { badge, nextPage, nothing, prose, table, time } from './parts.ts';
import { visitorOf } from './visitor.ts';

export function addRunnersPage(pages: FastifyInstance, services: Services): void {
  pages.get('/factories/:factory/runners', async (request, reply) => {
    const visitor = await visitorOf(services, request);
    const { entries, next } = await visitor.call('GET /v1/hosts', { query: request.query });
    const rows = entries.map(({ name, status, state, blocked, freeSlots, slots, protocol, seenAt }) => [
      name,
      badge(status),
      [state, prose(blocked ?? undefined)],
      `${freeSlots} of ${slots}`,
      protocol,
      time(seenAt),
    ]);
    const list =
      rows.length > 0
        ? table(['Name', 'Status', 'Last reported', 'Free slots', 'Protocol', 'Last seen'], rows)
        : nothing(html`No runner has checked in. Start one with <code>outerlayer runner start</code>.`);
    const main = [html`<h1>Runners</h1>`, list, nextPage(next, 'More runners')];
    return sendPage(reply, { title: 'Runners', section: 'Runners', visitor, main });
  });
}
