import type { FastifyInstance, FastifyReply } from 'fastify';
import { scheduleRoutes } from '../../../shared/api/schedule-routes.ts';
import { Refusal } from '../../../shared/errors.ts';
import { factoryPagePath } from '../../page-paths.ts';
import type { Services } from '../../services.ts';
import { html } from '../html.ts';
import { sendPage } from '../layout.ts';
import { redirectWithNotice } from '../notice.ts';
import { form } from '../parts.ts';
import { describeIssues } from '../plain-words.ts';
import { orRefusal, visitorOf } from '../visitor.ts';
import {
  agentFields,
  card,
  line,
  linkedNames,
  NO_REPOSITORY,
  placeFields,
  refactorField,
  textFields,
  turnFields,
  type Shown,
} from './fields.ts';
import { OrderForm, readPlacedOrder, type Problems } from './input.ts';

const ROUTE = '/factories/:factory/new-schedule';
const Timing = scheduleRoutes['POST /v1/schedules'].body;

/** The field that a refusal is about. */
const FIELDS: Record<string, keyof OrderForm> = {
  bad_cron: 'cron',
  schedule_exists: 'name',
  no_match: 'each',
};

export function addNewSchedulePage(pages: FastifyInstance, services: Services): void {
  pages.get(ROUTE, async (request, reply) =>
    show(reply, {
      visitor: await visitorOf(services, request),
      typed: OrderForm.parse({ timeZone: 'UTC' }),
      problems: {},
    }),
  );

  pages.post(ROUTE, async (request, reply) => {
    const visitor = await visitorOf(services, request);
    const typed = { ...OrderForm.parse(request.body), build: 'on' };
    const refuse = (
      status: number,
      problems: Problems,
      why = 'Correct the marked fields.',
    ): Promise<FastifyReply> => show(reply.status(status), { visitor, typed, problems }, why);
    const read = readPlacedOrder(typed);
    const timing = Timing.safeParse({ name: typed.name.trim(), cron: typed.cron, timeZone: typed.timeZone });
    if ('problems' in read || !timing.success) {
      const own = timing.error?.issues.map((issue) => [issue.path[0], describeIssues([issue], typed)]) ?? [];
      return refuse(400, {
        ...('problems' in read && read.problems),
        ...(Object.fromEntries(own) as Problems),
      });
    }
    const body = { ...timing.data, ['each' in read.value ? 'batch' : 'item']: read.value };
    const made = await orRefusal(visitor.call('POST /v1/schedules', { body }));
    if (!(made instanceof Refusal))
      return redirectWithNotice(
        reply,
        `${factoryPagePath(visitor.factory.slug)}/schedules`,
        `Made the schedule ${made.name}.`,
      );
    const name = FIELDS[made.code];
    return name ? refuse(made.status, { [name]: made.message }) : refuse(made.status, {}, made.message);
  });
}

async function show(reply: FastifyReply, shown: Shown, refusal?: string): Promise<FastifyReply> {
  const { visitor } = shown;
  const repositories = await linkedNames(visitor);
  const timing = html`<div class="side-by-side">
    ${line(shown, { name: 'name', label: 'Name', hint: 'One word, such as nightly-update.' })}
    ${line(shown, { name: 'cron', label: 'Cron line', hint: html`<code>0 3 * * 1-5</code> is 03:00 on weekdays.` })}
    ${line(shown, { name: 'timeZone', label: 'Time zone', hint: 'Such as Europe/Paris.' })}
  </div>`;
  const fields = [
    card(timing),
    card(placeFields(shown, repositories), await textFields(shown), refactorField(shown)),
    card(turnFields(shown), agentFields(shown)),
    html`<button class="primary">Create schedule</button>`,
  ];
  const main = [
    html`<h1>New schedule</h1>`,
    refusal && html`<p role="alert">No schedule was made. ${refusal}</p>`,
    repositories.length === 0
      ? NO_REPOSITORY
      : form(visitor, `${factoryPagePath(visitor.factory.slug)}/new-schedule`, fields),
  ];
  return sendPage(reply, { title: 'New schedule', section: 'Schedules', visitor, main, keepsDrafts: true });
}
