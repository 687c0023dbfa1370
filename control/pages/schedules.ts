import type { FastifyInstance } from 'fastify';
import { Refusal } from '../../shared/errors.ts';
import { runText } from '../../shared/evidence/schedules.ts';
import type { Schedule, ScheduleRun } from '../../shared/schemas/schedules.ts';
import { batchPagePath, factoryPagePath, itemPagePath } from '../page-paths.ts';
import type { Services } from '../services.ts';
import { html, type Content, type Html } from './html.ts';
import { sendPage } from './layout.ts';
import { isShown, versionOf } from './live.ts';
import { redirectWithNotice } from './notice.ts';
import { badge, form, notes, nothing, prose, time } from './parts.ts';
import { orRefusal, visitorOf, type Visitor } from './visitor.ts';

const ROUTE = '/factories/:factory/schedules';

const ACTIONS: Record<string, (visitor: Visitor, params: unknown) => Promise<string>> = {
  run: (visitor, params) => visitor.call('POST /v1/schedules/:name/runs', { params }).then(runText),
  pause: (visitor, params) =>
    visitor.call('POST /v1/schedules/:name/pause', { params }).then(() => 'Paused.'),
  resume: (visitor, params) =>
    visitor
      .call('POST /v1/schedules/:name/resume', { params })
      .then(({ by }) => `Resumed, with the rights of ${by}.`),
  remove: (visitor, params) =>
    visitor.call('DELETE /v1/schedules/:name', { params }).then(() => 'Removed. Its items stay.'),
};

export function addSchedulesPage(pages: FastifyInstance, services: Services): void {
  pages.get(ROUTE, async (request, reply) => {
    const visitor = await visitorOf(services, request);
    const { entries } = await visitor.call('GET /v1/schedules');
    const version = versionOf([entries, visitor.csrfToken]);
    if (isShown(request, version)) return reply.status(204).send();
    const create = html`<a class="button primary" href="${factoryPagePath(visitor.factory.slug)}/new-schedule"
      >New schedule</a
    >`;
    const main = html`<div class="title">
        <h1>Schedules</h1>
        ${mayChange(visitor) && create}
      </div>
      <p class="notes">A schedule makes and builds an item, or a batch, at set times.</p>
      ${entries.length > 0 ? entries.map((schedule) => entry(visitor, schedule)) : nothing('No schedules yet.')}`;
    return sendPage(reply, { title: 'Schedules', section: 'Schedules', visitor, main, version });
  });

  for (const [name, act] of Object.entries(ACTIONS)) {
    pages.post(`${ROUTE}/:name/${name}`, async (request, reply) => {
      const visitor = await visitorOf(services, request);
      const done = await orRefusal(act(visitor, request.params));
      const path = `${factoryPagePath(visitor.factory.slug)}/schedules`;
      return done instanceof Refusal
        ? redirectWithNotice(reply, path, done.message, 'bad')
        : redirectWithNotice(reply, path, done);
    });
  }
}

function mayChange({ permissions }: Visitor): boolean {
  return permissions.includes('items.write');
}

function entry(visitor: Visitor, schedule: Schedule): Html {
  const { name, title, cron, timeZone, repository, each, autoMerge, by, state, reason, nextRunAt, lastRun } =
    schedule;
  return html`<section id="schedule-${name}" class="card">
    <h2>${name} ${badge(state)}</h2>
    ${prose(title)}
    ${notes(
      html`<code>${cron}</code> in ${timeZone}`,
      repository ?? html`each of <code>${each}</code>`,
      autoMerge && 'merges by itself',
      `for ${by}`,
      nextRunAt && ['next at ', time(nextRunAt)],
    )}
    ${reason && html`<p class="caution">${reason}</p>`}
    ${lastRun && lastRun.problem !== (reason ?? '') && notes(['Last run at ', time(lastRun.at), ': ', runLink(visitor, lastRun)])}
    ${mayChange(visitor) && buttons(visitor, schedule)}
  </section>`;
}

function runLink({ factory: { slug: factory } }: Visitor, run: ScheduleRun): Content {
  const [item] = run.items;
  const path = run.batch ? batchPagePath(factory, run.batch) : item && itemPagePath({ factory, item });
  return path ? html`<a href="${path}">${runText(run)}</a>` : runText(run);
}

function buttons(visitor: Visitor, { name, state }: Schedule): Html {
  const post = (action: string, text: string, kind?: string): Html =>
    form(
      visitor,
      `${factoryPagePath(visitor.factory.slug)}/schedules/${name}/${action}`,
      html`<button class="${kind}">${text}</button>`,
      `${action}-${name}`,
    );
  return html`<div class="actions">
    ${state !== 'stopped' && post('run', 'Run now')}
    ${state === 'active' ? post('pause', 'Pause') : post('resume', state === 'stopped' ? 'Take it over' : 'Resume')}
    <details id="removing-${name}" class="ask">
      <summary class="button">Remove…</summary>
      ${post('remove', 'Remove the schedule', 'danger')}
    </details>
  </div>`;
}
