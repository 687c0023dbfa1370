import type { Order } from '../schemas/claims.ts';
import type { Item } from '../schemas/items.ts';

/** What the agent is asked to do: the file that `OUTERLAYER_PROMPT_FILE` names. */
export function buildPrompt(item: Item, order: Order): string {
  const sections = [
    `# Work item ${item.item}: ${item.title}`,
    item.body.trim(),
    criteria(item),
    branches(order),
  ];
  return `${sections.filter((section) => section !== '').join('\n\n')}\n`;
}

function criteria(item: Item): string {
  if (item.criteria.length === 0) return '';
  const lines = item.criteria.map(
    ({ id, text, proof }) => `- \`${id}\`${proof ? ` (proof: ${proof})` : ''} ${text}`,
  );
  return ['## Acceptance criteria', '', ...lines].join('\n');
}

function branches(order: Order): string {
  return [
    '## Where to work',
    '',
    ...order.repositories.map(({ name, branch }) => `- ${name} is checked out on the branch \`${branch}\`.`),
    '',
    'Commit your work and run `git push`. Only what you push counts, and no other branch can be pushed.',
  ].join('\n');
}
