import type { FastifyInstance, FastifyReply } from 'fastify';
import { z } from 'zod';
import { hasCode } from '../../shared/errors.ts';
import { Automation, Automations, type Switches } from '../../shared/schemas/automations.ts';
import { factoryPagePath } from '../page-paths.ts';
import type { Services } from '../services.ts';
import { dollarsField, dollarsText, readDollars } from './fields.ts';
import { html, type Html } from './html.ts';
import { sendPage } from './layout.ts';
import { redirectWithNotice } from './notice.ts';
import { form, notes } from './parts.ts';
import { visitorOf, type Visitor } from './visitor.ts';

const PURPOSES: Record<Automation, string> = {
  'answer-comments': "An agent answers a member's comment or fail.",
  'fix-failed-checks': 'An agent tries to fix a failed check, twice at most.',
  'resolve-conflicts': 'An agent tries to resolve a merge conflict, twice at most.',
  'update-branches':
    'Where a check fails on the base too, the base is merged in once it has moved, with no agent.',
  'record-proofs-again': 'The proofs, the judge and the host checks run again at a new head, with no agent.',
  'outside-requests': "An agent acts on a signal, or on a request by a key that is no member's.",
  'code-review': 'Each claim that runs an agent also gets a review of the whole change.',
};

/** A box that is not ticked is not sent. */
const Fields = z.looseObject({
  costCapUsd: z.string(),
  /** The settings that the form showed.  */
  shown: z
    .string()
    .transform((text, context): unknown => {
      try {
        return JSON.parse(text);
      } catch {
        context.addIssue('expected the settings that the page showed');
        return z.NEVER;
      }
    })
    .pipe(Automations),
});

/** The form's content. `stored` is what saving it would replace. */
interface Draft {
  stored: Automations;
  switches: Switches;
  cap: string;
  capProblem?: string;
  alert?: string;
}

export function addAutomationsPage(pages: FastifyInstance, services: Services): void {
  pages.get('/factories/:factory/automations', async (request, reply) => {
    const visitor = await visitorOf(services, request);
    const stored = await visitor.call('GET /v1/automations');
    return show(reply, visitor, { stored, switches: stored.switches, cap: dollarsText(stored.costCapUsd) });
  });

  pages.post('/factories/:factory/automations', async (request, reply) => {
    const visitor = await visitorOf(services, request);
    const { costCapUsd: cap, shown: stored, ...ticked } = Fields.parse(request.body);
    const draft = { stored, switches: switchesOf((name) => name in ticked), cap };
    const { usd, problem } = readDollars(cap);
    if (problem !== undefined)
      return show(reply.status(400), visitor, {
        ...draft,
        capProblem: problem,
        alert: 'Nothing was saved. Correct the cost cap.',
      });
    try {
      const costCapUsd = hasNewCap(draft) ? usd : undefined;
      await visitor.call('PATCH /v1/automations', {
        body: { switches: draft.switches, costCapUsd, expected: stored },
      });
    } catch (error) {
      if (!hasCode(error, 'automations_changed')) throw error;
      return show(reply.status(409), visitor, rebase(draft, await visitor.call('GET /v1/automations')));
    }
    return redirectWithNotice(reply, pathFor(visitor), 'Saved.');
  });
}

function pathFor({ factory }: Visitor): string {
  return `${factoryPagePath(factory.slug)}/automations`;
}

function switchesOf(isOn: (name: Automation) => boolean): Switches {
  return Object.fromEntries(Automation.options.map((name) => [name, isOn(name)])) as Switches;
}

function hasNewCap({ stored, cap }: Draft): boolean {
  return cap !== dollarsText(stored.costCapUsd);
}

/** The visitor's own changes, on top of what someone else has saved meanwhile. */
function rebase(draft: Draft, now: Automations): Draft {
  const { stored: before, switches } = draft;
  const theirs = Automation.options
    .filter((name) => now.switches[name] !== before.switches[name])
    .map((name) => `${name} is ${now.switches[name] ? 'on' : 'off'}`);
  if (now.costCapUsd !== before.costCapUsd)
    theirs.push(
      now.costCapUsd === null ? 'there is no cost cap' : `the cost cap is $${dollarsText(now.costCapUsd)}`,
    );
  return {
    stored: now,
    switches: switchesOf(
      (name) => (switches[name] === before.switches[name] ? now.switches : switches)[name],
    ),
    cap: hasNewCap(draft) ? draft.cap : dollarsText(now.costCapUsd),
    alert: `Nothing was saved, since the settings were changed after you opened them: ${theirs.join(', ')}. The form has your changes on top of those. Check it, and save again.`,
  };
}

function show(
  reply: FastifyReply,
  visitor: Visitor,
  { stored, switches, cap, capProblem, alert }: Draft,
): FastifyReply {
  const boxes = Automation.options.map(
    (name) =>
      html`<div class="entry">
        <input type="checkbox" id="${name}" name="${name}" ${switches[name] && 'checked'} />
        <div><label for="${name}">${name}</label>${notes(PURPOSES[name])}</div>
      </div>`,
  );
  const capField = {
    name: 'costCapUsd',
    label: 'Cost cap per item, in US dollars',
    hint: 'Past it, a person has to ask again. Leave it empty for no cap.',
    problem: capProblem,
  };
  const fields = html`<input type="hidden" name="shown" value="${JSON.stringify(stored)}" data-restore />
    <div class="card flush">${boxes}</div>
    <div class="card">${dollarsField(capField, cap)}</div>
    <button class="primary">Save</button>`;
  const main = [
    html`<h1>Automations</h1>`,
    alert && html`<p role="alert">${alert}</p>`,
    visitor.permissions.includes('factory.admin') ? form(visitor, pathFor(visitor), fields) : inWords(stored),
  ];
  return sendPage(reply, { title: 'Automations', section: 'Automations', visitor, main });
}

/** For a member who cannot change them. */
function inWords({ switches, costCapUsd }: Automations): Html {
  const rows = Automation.options.map(
    (name) =>
      html`<li>
        <div><b>${name}</b>${notes(PURPOSES[name])}</div>
        <span class="badge ${switches[name] && 'good'}">${switches[name] ? 'on' : 'off'}</span>
      </li>`,
  );
  const cap =
    costCapUsd === null
      ? 'There is no cost cap per item.'
      : `The cost cap per item is $${dollarsText(costCapUsd)}.`;
  return html`<ul class="card flush rows">
      ${rows}
    </ul>
    <p class="card">${cap}</p>
    ${notes('Only an administrator can change these.')}`;
}
