import { html, type Content } from '../html.ts';
import { markdown } from '../markdown.ts';
import { hidden, notes, time } from '../parts.ts';
import { composer } from './composer.ts';
import { may } from './forms.ts';
import { claimNumber, type ItemView } from './view.ts';

/** The agent's open question, and the form that answers it. */
export function questionBox(view: ItemView): Content {
  const { item } = view;
  const { question } = item;
  if (!question) return undefined;
  const answer = composer(view, {
    action: 'answer',
    id: 'answer',
    label: 'Your answer',
    rows: 3,
    lead: [hidden('question', question.id), hidden('top', 'on')],
    controls: html`<button class="primary">Answer</button>`,
  });
  // The form stands apart, since an update leaves in place whatever holds typed text.
  return [
    html`<section id="question" class="card verdict is-pending">
      <h2>The agent asks</h2>
      ${markdown(question.text)}
      ${notes(`In claim ${claimNumber(item, question.claim)}`, time(question.askedAt))}
    </section>`,
    may(view, 'comments.write') && answer,
  ];
}
