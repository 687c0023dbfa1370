import { isDeepStrictEqual } from 'node:util';
import type { FastifyInstance, FastifyReply } from 'fastify';
import { stringify } from 'yaml';
import { z } from 'zod';
import { readCriteria } from '../../../shared/documents/criteria/read-criteria.ts';
import { Refusal } from '../../../shared/errors.ts';
import type { Criterion } from '../../../shared/schemas/evidence.ts';
import type { Item } from '../../../shared/schemas/items.ts';
import { printable } from '../../../shared/text.ts';
import { itemPagePath } from '../../page-paths.ts';
import type { Services } from '../../services.ts';
import { html } from '../html.ts';
import { sendPage } from '../layout.ts';
import { versionOf } from '../live.ts';
import { redirectWithNotice } from '../notice.ts';
import { form } from '../parts.ts';
import { orRefusal, visitorOf } from '../visitor.ts';
import { card, textFields, turnFields, type Shown } from './fields.ts';
import { OrderForm, readOrder } from './input.ts';

const ROUTE = '/factories/:factory/items/:item/edit';
const EDITABLE = ['title', 'body', 'criteria', 'priority', 'after', 'autoMerge'] as const;

/** A digest of each field as the form first showed it. Only what differs is sent, so another member's edit of the rest stands. */
const Digests = z.object({ shown: z.string() });

export function addEditPage(pages: FastifyInstance, services: Services): void {
  pages.get(ROUTE, async (request, reply) => {
    const visitor = await visitorOf(services, request);
    const item = await visitor.call('GET /v1/items/:item', { params: request.params });
    return show(reply, item, { visitor, typed: formOf(item), problems: {} }, digestsOf(formOf(item)));
  });

  pages.post(ROUTE, async (request, reply) => {
    const visitor = await visitorOf(services, request);
    const item = await visitor.call('GET /v1/items/:item', { params: request.params });
    const typed = OrderForm.parse(request.body);
    const before = Digests.parse(request.body).shown.split(' ');
    const [mine, stored] = [digestsOf(typed), digestsOf(formOf(item))];
    const read = readOrder(typed);
    if ('problems' in read)
      return show(reply.status(400), item, { visitor, typed, ...read }, before, 'Correct the marked fields.');
    const changed = EDITABLE.filter((_name, at) => mine[at] !== before[at] && mine[at] !== stored[at]);
    const clashes = changed.filter(
      (name) => stored[EDITABLE.indexOf(name)] !== before[EDITABLE.indexOf(name)],
    );
    if (clashes.length > 0) {
      const problems = Object.fromEntries(
        clashes.map((name) => [name, 'Someone has changed this too. Save again to replace their change.']),
      );
      const seen = before.map((digest, at) =>
        clashes.some((name) => name === EDITABLE[at]) ? (stored[at] ?? '') : digest,
      );
      return show(
        reply.status(409),
        item,
        { visitor, typed, problems },
        seen,
        'The item was edited after you opened the form.',
      );
    }

    const body = Object.fromEntries(changed.map((name) => [name, read.value[name]]));
    const edited = await orRefusal(visitor.call('PATCH /v1/items/:item', { params: request.params, body }));
    if (edited instanceof Refusal)
      return show(
        reply.status(edited.status),
        item,
        { visitor, typed, problems: {} },
        before,
        edited.message,
      );
    const path = itemPagePath({ factory: visitor.factory.slug, item: item.item });
    return redirectWithNotice(reply, path, changed.length > 0 ? 'Saved.' : 'Nothing was changed.');
  });
}

/** As a browser sends it back. */
function formOf({ title, body, criteria, priority, after = [], autoMerge }: Item): OrderForm {
  return OrderForm.parse({
    title: printable(title).replaceAll('\n', ''),
    body: printable(body),
    criteria: printable(criteriaText(criteria)),
    priority,
    after: after.map(({ item }) => item).join(', '),
    autoMerge: autoMerge && 'on',
  });
}

/** A list where that reads back as the same criteria, and otherwise YAML. */
function criteriaText(criteria: Criterion[]): string {
  const list = criteria
    .map(({ id, text, proof }) => `- \`${id}\` ${text}${proof ? ` (proof: ${proof})` : ''}`)
    .join('\n');
  return isDeepStrictEqual(readCriteria(list, 'form'), { value: criteria }) ? list : stringify(criteria);
}

function digestsOf(typed: OrderForm): string[] {
  return EDITABLE.map((name) => versionOf(typed[name] ?? null));
}

async function show(
  reply: FastifyReply,
  { item }: Item,
  shown: Shown,
  digests: string[],
  refusal?: string,
): Promise<FastifyReply> {
  const { visitor } = shown;
  const path = itemPagePath({ factory: visitor.factory.slug, item });
  const fields = html`<input type="hidden" name="shown" value="${digests.join(' ')}" data-restore />
    ${card(await textFields(shown))} ${card(turnFields(shown))}
    <div class="actions">
      <button class="primary">Save</button><a class="button" href="${path}">Back to the item</a>
    </div>`;
  const main = [
    html`<h1>Edit item ${item}</h1>`,
    refusal && html`<p role="alert">Nothing was saved. ${refusal}</p>`,
    html`<p class="notes">
      An edit of the text is recorded in the conversation, and a running agent is told. What rested on the old
      text is checked again.
    </p>`,
    form(visitor, `${path}/edit`, fields),
  ];
  return sendPage(reply, { title: `Edit item ${item}`, section: 'Work', visitor, main, keepsDrafts: true });
}
